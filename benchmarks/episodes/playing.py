"""Episodes one after another on one store, as on a production line."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from cognizer_ros.files.request import SolveRequest
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.store.ledger import Ledger
from episodes.bench import Bench
from episodes.variants import DEFAULTS, FLOOR, NO_MEMORY, VARIANTS, told


def play(episodes, variant):
    """Yields each episode with its report."""
    with tempfile.TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger:
        for episode in episodes:
            bench, scenario = Bench(episode), episode.scenario
            task = scenario.default_task if variant == DEFAULTS else scenario.free_task
            if variant == FLOOR:
                patches = told(_attempt(Bench(episode), task, ledger, (), learns=False))
            else:
                patches = VARIANTS[variant](bench)
            yield (
                episode,
                _attempt(bench, task, ledger, patches, learns=variant not in (NO_MEMORY, FLOOR)),
            )


def _attempt(bench, task, ledger, patches, *, learns):
    """As the solver node makes one."""
    scenario = bench.episode.scenario
    request = SolveRequest(task, repair=scenario.repair)
    with ExitStack() as in_force:
        for patch in patches:
            in_force.enter_context(patch)
        attempt = Attempt(ledger, request, request.bind(scenario.rig), bench.virtual.describe())
        report = bench.virtual.drive(attempt.run)
    if learns:
        ledger.write(report.run, ((0.0, entry) for entry in bench.virtual.entries))
        ledger.finish(report.run, report)
        attempt.learn(report)
    ledger.leave(report.run)
    return report
