"""Two processes that each make safe if the other dies.

The worker holds the ports, and tells the guardian which controls it may have moved. If the worker
dies, the guardian starts another with that list. If the guardian dies, the worker sees their
socket close, and shuts down.
"""

import json
import os
import select
import socket
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress

from cognizer_ros.core.exit_status import ExitStatus

_POLL_S = 0.05
_RESTARTS, _RESTART_WINDOW_S = 5, 60.0


class Tether:
    """The worker's end."""

    def __init__(self, link: socket.socket, stop_requested: Callable[[], bool]) -> None:
        self._link, self._stop_requested = link, stop_requested

    def journal(self, controls: Sequence[str]) -> None:
        with suppress(OSError):  # a dead guardian is noticed by should_stop
            self._link.sendall(json.dumps(list(controls)).encode() + b"\n")

    def should_stop(self, wait_s: float = 0.0) -> bool:
        return self._stop_requested() or bool(select.select([self._link], [], [], wait_s)[0])


Worker = Callable[[Tether, Sequence[str]], int]
"""Gets the controls that the one before it left, and returns an exit status."""


def guard(worker: Worker, stop_requested: Callable[[], bool], *, lifeline: bool) -> int:
    """With `lifeline`, the end of standard input, as when the parent dies, also means stop."""
    exposed: list[str] = []
    deaths: list[float] = []
    watched = [sys.stdin.fileno()] if lifeline else []

    def stopping() -> bool:
        return stop_requested() or bool(select.select(watched, [], [], 0)[0])

    while True:
        ours, theirs = socket.socketpair()
        if not (pid := os.fork()):
            ours.close()
            _work(worker, Tether(theirs, stop_requested), exposed)
        theirs.close()
        with ours:
            exposed = _follow(ours, exposed, stopping, watched)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status in (ExitStatus.OK, ExitStatus.UNSAFE):
            return status
        now = time.monotonic()
        deaths = [*(death for death in deaths if now - death < _RESTART_WINDOW_S), now]
        if len(deaths) > _RESTARTS or (stopping() and not exposed):
            if exposed:
                print(f"SAFE STATE NOT CONFIRMED: {', '.join(exposed)}", file=sys.stderr)
            return ExitStatus.UNSAFE if exposed else ExitStatus.FAULT


def _work(worker: Worker, tether: Tether, exposed: Sequence[str]) -> None:
    status: int = ExitStatus.FAULT
    try:
        status = worker(tether, exposed)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)  # never return into the guardian's loop


def _follow(
    link: socket.socket, exposed: list[str], stopping: Callable[[], bool], watched: list[int]
) -> list[str]:
    """Read the journal until the worker ends, and return its last entry."""
    pending, told = b"", False
    while True:
        if not told and (told := stopping()):
            link.shutdown(socket.SHUT_WR)
        readable, _, _ = select.select([link.fileno(), *([] if told else watched)], [], [], _POLL_S)
        if link.fileno() in readable:
            if not (data := link.recv(65536)):
                return exposed
            *lines, pending = (pending + data).split(b"\n")
            exposed = json.loads(lines[-1]) if lines else exposed
