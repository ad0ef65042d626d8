"""Standard output and error that cannot end a command, however writing to them fails.

An exception from `print` could cut a run short, and click, rich and Python itself would each turn
it into an exit status of their own.
"""

import io
import os
import sys
from typing import Any, TextIO

from cognizer_ros.core.exit_status import ExitStatus


class _Descriptor(io.FileIO):
    """Keeps the first error, and drops whatever is written after it."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def guard_streams() -> None:
    """Replace the process's own streams. Those that a caller has put in their place stay."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _guarded(sys.stdout, 1, "replace")
    if sys.stderr is sys.__stderr__:
        sys.stderr = _guarded(sys.stderr, 2, "backslashreplace")


def lost_output() -> str:
    """Return why standard output could not be written, or nothing if it could.

    A reader that has left, as `head` does, wanted no more, so a closed pipe is no loss.
    """
    sys.stdout.flush()
    descriptor = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    failure = descriptor.failure if isinstance(descriptor, _Descriptor) else None
    if failure is None or isinstance(failure, BrokenPipeError):
        return ""
    return f"standard output cannot be written: {failure.strerror}."


def allowing_for_lost_output(status: int) -> int:
    """Return the status to end with. A result that nobody could read is no verdict."""
    is_graver = status in (ExitStatus.UNSAFE, ExitStatus.FAULT)
    return ExitStatus.BAD_INPUT if lost_output() and not is_graver else status


def _guarded(stream: TextIO | None, number: int, errors: str) -> TextIO:
    if stream is None:
        # It was closed. Writing must still fail, and no port or ledger may be given its number.
        os.dup2(os.open(os.devnull, os.O_RDONLY), number)
        os.set_inheritable(number, True)
    is_buffered = stream and not (stream.line_buffering or getattr(stream, "write_through", False))
    return io.TextIOWrapper(
        io.BufferedWriter(_Descriptor(number, "w", closefd=False)),
        encoding=stream.encoding if stream else None,
        errors=errors,
        line_buffering=not is_buffered,
    )
