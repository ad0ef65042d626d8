"""Episodes one after another on one store, as on a production line."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from cognizer_ros.files.request import SolveRequest
from cognizer_ros.proposers.library import Library
from cognizer_ros.runtime.run import Run
from cognizer_ros.store.ledger import Ledger
from episodes.bench import Bench
from episodes.variants import FLOOR, NO_MEMORY, VARIANTS, told


def play(episodes, variant):
    """Yields each episode with its report."""
    with tempfile.TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger:
        for episode in episodes:
            bench = Bench(episode)
            patches = told(_solve(Bench(episode))) if variant == FLOOR else VARIANTS[variant](bench)
            with ExitStack() as in_force:
                for each in patches:
                    in_force.enter_context(each)
                report = _solve(bench, None if variant in (NO_MEMORY, FLOOR) else ledger)
            yield episode, report


def _solve(bench, ledger=None):
    scenario, rig = bench.episode.scenario, bench.virtual.describe()
    request = SolveRequest(scenario.task, repair=scenario.repair)
    task = request.bind(scenario.rig)
    experience = ledger and ledger.recall(rig, "t")
    run = Run(
        bench.episode.seed,
        task,
        rig,
        request.policy,
        [Library(request.library(), task, rig)],
        experience=experience,
    )
    report = bench.virtual.drive(run)
    if ledger:
        ledger.remember(rig, "t", run.experience())
    return report
