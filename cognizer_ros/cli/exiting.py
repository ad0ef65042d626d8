"""From a command's work to its exit status. Status 1 is a verdict, so no failure may end in it."""

import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

import click

from cognizer_ros.cli.complaints import complain
from cognizer_ros.cli.native_exit import overriding_native_exit
from cognizer_ros.cli.streams import allowing_for_lost_output, guard_streams, lost_output
from cognizer_ros.core.errors import CognizerError, SolverLostError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.prerequisites import economise_memory, explaining_imports, memory_advice


class StatusGroup(click.Group):
    """Ends with one of our statuses, where click would end with one of its own."""

    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        guard_streams()
        options["standalone_mode"] = False
        try:
            status: int = super().main(*arguments, **options) or 0
        except click.ClickException as error:
            error.show()
            status = ExitStatus.BAD_INPUT
        except SystemExit as ending:  # of shell completion
            status = ExitStatus.BAD_INPUT if ending.code else ExitStatus.OK
        except BaseException as error:
            status = _told(error, as_json=False)
        if loss := lost_output():
            complain(loss, as_json=False)
        sys.exit(allowing_for_lost_output(status))


def exit_with(work: Callable[[], int | None], *, as_json: bool = False) -> NoReturn:
    """Nothing that goes wrong may end with the status of a verdict that was not reached."""

    def ended_by_a_library() -> int:
        message = "ROS or another library ended the process. Its own message, if any, is above."
        complain(message + memory_advice(), as_json=as_json)
        return ExitStatus.FAULT

    economise_memory()
    try:
        with overriding_native_exit(ended_by_a_library), explaining_imports():
            status = work() or ExitStatus.OK
    except BaseException as error:
        status = _told(error, as_json=as_json)
    raise click.exceptions.Exit(status)


def _told(error: BaseException, *, as_json: bool) -> ExitStatus:
    """Say what ended the command, and return the status for it."""
    if isinstance(error, CognizerError):
        message = str(error)
        status = ExitStatus.UNSAFE if isinstance(error, SolverLostError) else ExitStatus.BAD_INPUT
    elif isinstance(error, KeyboardInterrupt | click.Abort):
        message, status = "interrupted before anything was run", ExitStatus.INCONCLUSIVE
    else:
        traceback.print_exception(error)
        message, status = f"internal error: {error!r}{memory_advice()}", ExitStatus.FAULT
    complain(message, as_json=as_json)
    return status
