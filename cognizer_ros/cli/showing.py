"""A run on the terminal: as it goes, and its result."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cognizer_ros.core.report import Progress, Report
from cognizer_ros.reports.keyboard import Keyboard


def for_people(report: Report, *, why: bool) -> str:
    from rich.console import Console

    from cognizer_ros.reports.terminal import render

    # In a log, a line that is not wrapped can be searched for.
    console = Console(width=None if sys.stdout.isatty() else 240, highlight=False)
    with console.capture() as capture:
        console.print(render(report, why=why))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


@contextmanager
def live_tree(keyboard: Keyboard, *, shown: bool) -> Iterator[Callable[[Progress], None] | None]:
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.live import Live

    from cognizer_ros.reports.terminal import LiveTree

    # Drawn on rich's own thread, so that a stalled terminal cannot stall the run.
    live = Live(
        tree := LiveTree(), console=Console(stderr=True), transient=True, refresh_per_second=10
    )
    is_running = True

    @contextmanager
    def stepping_aside() -> Iterator[None]:
        live.stop()
        yield
        if is_running:
            live.start()

    keyboard.screen = stepping_aside
    with live:
        try:
            yield tree.update
        finally:
            is_running = False
