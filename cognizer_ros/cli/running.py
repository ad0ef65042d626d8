"""`cognizer run`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cognizer_ros.api import Session
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.report import Progress, Report, Verdict, Watcher
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.nodes.signals import stop_requests

_STATUS = {
    Verdict.VERIFIED: ExitStatus.OK,
    Verdict.REFUTED: ExitStatus.REFUTED,
    Verdict.INCONCLUSIVE: ExitStatus.INCONCLUSIVE,
}


def run_and_show(
    request: SolveRequest,
    rig: Path | None,
    namespace: str,
    *,
    as_json: bool,
    sim_time: bool = False,
    why: bool = False,
) -> int:
    with stop_requests() as stop_requested:
        with _live_tree(shown=sys.stderr.isatty() and not as_json) as on_progress:
            watcher = Watcher(on_progress, stop_requested)
            with closing(Session(rig, namespace=namespace, sim_time=sim_time)) as session:
                report = session.submit(request, watcher)
        try:
            print(
                json.dumps(report.as_json) if as_json else _for_people(report, why=why), flush=True
            )
        except BrokenPipeError:  # as under `| head`: the status must still be the verdict's
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return _STATUS[report.verdict] if report.safe else ExitStatus.UNSAFE


def _for_people(report: Report, *, why: bool) -> str:
    from rich.console import Console

    from cognizer_ros.reports.terminal import render

    # In a log, a line that is not wrapped can be searched for.
    console = Console(width=None if sys.stdout.isatty() else 240)
    with console.capture() as capture:
        console.print(render(report, why=why))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


@contextmanager
def _live_tree(*, shown: bool) -> Iterator[Callable[[Progress], None] | None]:
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.live import Live

    from cognizer_ros.reports.terminal import LiveTree

    # Drawn on rich's own thread, so that a stalled terminal cannot stall the run.
    with Live(
        tree := LiveTree(), console=Console(stderr=True), transient=True, refresh_per_second=10
    ):
        yield tree.update
