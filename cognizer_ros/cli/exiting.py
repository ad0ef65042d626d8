"""From a command's work to its exit status."""

import io
import sys
import traceback
from collections.abc import Callable

from cognizer_ros.cli.complaints import complain
from cognizer_ros.core.errors import CognizerError, SolverLostError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.prerequisites import explaining_imports


def exit_with(work: Callable[[], int | None], *, as_json: bool = False) -> None:
    """Nothing that goes wrong may end with the status of a verdict that was not reached."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with explaining_imports():
            sys.exit(work())
    except CognizerError as error:
        message = str(error)
        status = ExitStatus.UNSAFE if isinstance(error, SolverLostError) else ExitStatus.BAD_INPUT
    except KeyboardInterrupt:
        message, status = "interrupted before anything was run", ExitStatus.INCONCLUSIVE
    except Exception as error:
        traceback.print_exc()
        message, status = f"internal error: {error!r}", ExitStatus.FAULT
    complain(message, as_json=as_json)
    sys.exit(status)
