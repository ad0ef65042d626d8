"""Starts a node's process so that it cannot outlive its parent, or be cut short with it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_EXIT_S = 60.0


@contextmanager
def child(
    command: list[str], stdout: int = subprocess.DEVNULL
) -> Iterator["subprocess.Popen[bytes]"]:
    # In a session of its own, a signal to our group misses it. It stops when its input closes,
    # which happens however we end.
    process = subprocess.Popen(
        [*command, "--lifeline"],
        stdin=subprocess.PIPE,
        stdout=stdout,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        assert process.stdin
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):  # never killed: it may still be making safe
            process.wait(_EXIT_S)
