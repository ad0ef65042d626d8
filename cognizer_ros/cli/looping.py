"""`cognizer run --loop`: one task on unit after unit."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from cognizer_ros.cli.complaints import complain
from cognizer_ros.cli.streams import lost_output
from cognizer_ros.core.errors import CognizerError, SolverLostError, StoreError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.reports.keyboard import Keyboard

_WORST_FIRST = {
    ExitStatus.UNSAFE: "not confirmed safe",
    ExitStatus.REFUTED: "refuted",
    ExitStatus.BAD_INPUT: "not tested",
    ExitStatus.INCONCLUSIVE: "inconclusive",
    ExitStatus.OK: "verified",
}


def run_each_unit(
    request: SolveRequest,
    run: Callable[[SolveRequest], ExitStatus],
    keyboard: Keyboard,
    stop_requested: Callable[[], bool],
    *,
    as_json: bool,
) -> ExitStatus:
    """Nobody is asked to fit another unit to an unsafe bench, or once a result was lost."""
    tally: Counter[ExitStatus] = Counter()
    while not (tally[ExitStatus.UNSAFE] or stop_requested() or lost_output()):
        if not (subject := keyboard.line("Serial number (Ctrl-D ends):", stop_requested)):
            break
        try:
            tally[run(replace(request, subject=subject))] += 1
        except (SolverLostError, StoreError):
            raise
        except CognizerError as error:  # such as an instrument that is off
            complain(str(error), as_json=as_json, subject=subject)
            tally[ExitStatus.BAD_INPUT] += 1
    counts = (f"{tally[status]} {word}" for status, word in _WORST_FIRST.items() if tally[status])
    print(", ".join(counts) or "nothing was tested", file=sys.stderr)
    return next((status for status in _WORST_FIRST if tally[status]), ExitStatus.INCONCLUSIVE)
