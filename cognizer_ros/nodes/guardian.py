"""Two processes that each make safe if the other dies.

The worker holds the ports, and tells the guardian which controls it may have moved. If the worker
dies or freezes, the guardian gives that list to another. If the guardian dies, the worker sees
their socket close, and shuts down. A standby worker then takes the guardian's place, in case the
worker does not get that far.
"""

import json
import mmap
import os
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cognizer_ros.core.exit_status import ExitStatus

_POLL_S, _BEAT_S = 0.05, 0.1
_FROZEN_POLLS, _HUNG_POLLS = 30, 200
"""With and without a control at stake. Counted, since a pause of the whole machine is no freeze."""
_RESTARTS, _RESTART_WINDOW_S = 5, 60.0
_NEXT_STANDBY_S = 5.0
_START, _DISMISS = b"!", b"."
_REPLACE_ME = 75
"""The exit status of a worker that asks for a successor, which does not count as a crash."""


class _Slate:
    """Memory that outlives a worker. Writing it waits for nobody, and a kill cannot tear it."""

    _BEAT, _SIDE, _SIDE_BYTES = 0, 1, 1 << 23

    def __init__(self, controls: Sequence[str]) -> None:
        self._memory = mmap.mmap(-1, 2 + 2 * self._SIDE_BYTES)
        self.write(controls)

    @property
    def beat(self) -> int:
        return self._memory[self._BEAT]

    @beat.setter
    def beat(self, count: int) -> None:
        self._memory[self._BEAT] = count

    def write(self, controls: Sequence[str]) -> None:
        side, line = 1 - self._memory[self._SIDE], json.dumps([*controls]).encode() + b"\n"
        start = 2 + side * self._SIDE_BYTES
        self._memory[start : start + len(line)] = line
        self._memory[self._SIDE] = side

    def read(self) -> list[str]:
        """Only while no worker writes."""
        self._memory.seek(2 + self._memory[self._SIDE] * self._SIDE_BYTES)
        return list(json.loads(self._memory.readline()))

    @property
    def is_blank(self) -> bool:
        return self._memory[3 + self._memory[self._SIDE] * self._SIDE_BYTES] == ord("]")


@dataclass(frozen=True)
class _Child:
    pid: int
    link: socket.socket
    """Readable once the child has ended."""
    ended: int
    """A pipe that says the same, and that a standby can hold without keeping `link` open."""

    def reap(self) -> int:
        self.link.close()
        os.close(self.ended)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class _FreezeWatch:
    """Kills a worker whose beat has stopped."""

    def __init__(self, worker: _Child, slate: _Slate) -> None:
        self._worker, self._slate = worker, slate
        self._beat, self._silent_polls = 0, 0

    def poll(self, *, is_stopping: bool) -> None:
        self._beat, earlier = self._slate.beat, self._beat
        self._silent_polls = self._silent_polls + 1 if self._beat == earlier else 0
        is_at_stake = not self._slate.is_blank
        limit = _FROZEN_POLLS if is_at_stake else _HUNG_POLLS
        if (is_at_stake or is_stopping) and self._silent_polls >= limit:
            with suppress(ProcessLookupError):
                os.kill(self._worker.pid, signal.SIGKILL)


class Tether:
    """The worker's end."""

    def __init__(
        self,
        link: socket.socket,
        slate: _Slate,
        stop_requested: Callable[[], bool],
        guardian: int,
        predecessor: _Child | None,
    ) -> None:
        """`predecessor` is the worker that this one stands by for."""
        self._link, self._slate, self._stop_requested = link, slate, stop_requested
        self._guardian, self._predecessor = guardian, predecessor
        self.journal = slate.write

    @property
    def is_guarded(self) -> bool:
        return os.getppid() == self._guardian

    def restart(self, reason: str) -> None:
        """End this worker at once, so that a new one makes safe. With no guardian, just return."""
        if self.is_guarded:
            with suppress(OSError):  # the terminal may have gone
                print(f"Restarting the devices to make safe: {reason}", file=sys.stderr, flush=True)
            os._exit(_REPLACE_ME)

    def await_turn(self, get_ready: Callable[[], object]) -> list[str] | None:
        """The controls that were left to this worker, or `None` if it is not needed after all."""
        if not select.select([self._link], [], [], 0)[0]:
            get_ready()
        if (word := self._link.recv(1)) == _DISMISS or not (word or self._is_left_to_us()):
            return None
        threading.Thread(target=self._beat, name="beat", daemon=True).start()
        return self._slate.read()

    def should_stop(self, wait_s: float = 0.0) -> bool:
        return self._stop_requested() or bool(select.select([self._link], [], [], wait_s)[0])

    def _is_left_to_us(self) -> bool:
        """With the guardian dead, wait for the worker to end. Return whether it left a control."""
        assert self._predecessor
        watch = _FreezeWatch(self._predecessor, self._slate)
        while not select.select([self._predecessor.ended], [], [], _POLL_S)[0]:
            watch.poll(is_stopping=True)
        return not self._slate.is_blank

    def _beat(self) -> None:
        while True:
            self._slate.beat = (self._slate.beat + 1) % 256
            time.sleep(_BEAT_S)


Worker = Callable[[Tether], int]
"""Returns an exit status."""


class Guardian:
    def __init__(
        self,
        worker: Worker,
        stop_requested: Callable[[], bool],
        left: Sequence[str],
        *,
        lifeline: bool,
        standby: bool,
    ) -> None:
        """`left` are for the first worker to make safe.

        With `lifeline`, the end of standard input, as when the parent dies, also means stop. With
        `standby`, each worker's successor is started beforehand.
        """
        self._worker, self._stop_requested, self._slate = worker, stop_requested, _Slate(left)
        self._watched = [sys.stdin.fileno()] if lifeline else []
        self._standby: _Child | None = None
        self._standby_due_at = 0.0 if standby else float("inf")

    def guard(self) -> int:
        deaths: list[float] = []
        try:
            while (status := self._follow(self._next_worker())) not in (
                ExitStatus.OK,
                ExitStatus.UNSAFE,
            ):
                now, exposed = time.monotonic(), self._slate.read()
                deaths = [death for death in deaths if now - death < _RESTART_WINDOW_S]
                deaths += [now] if status != _REPLACE_ME else []
                if len(deaths) > _RESTARTS or (self._is_stopping() and not exposed):
                    if exposed:
                        print(f"SAFE STATE NOT CONFIRMED: {', '.join(exposed)}", file=sys.stderr)
                    return ExitStatus.UNSAFE if exposed else ExitStatus.FAULT
            return status
        finally:
            if self._standby:  # only now, since two processes must not leave ROS together
                with suppress(OSError):
                    self._standby.link.send(_DISMISS)
                if not select.select([self._standby.link], [], [], _HUNG_POLLS * _POLL_S)[0]:
                    os.kill(self._standby.pid, signal.SIGKILL)
                self._standby.reap()

    def _is_stopping(self) -> bool:
        return self._stop_requested() or bool(select.select(self._watched, [], [], 0)[0])

    def _next_worker(self) -> _Child:
        standby, self._standby = self._standby, None
        if standby is None:
            return self._fork(beside=None)
        with suppress(OSError):  # if it has died too, that is found next
            standby.link.send(_START)
        return standby

    def _fork(self, beside: _Child | None) -> _Child:
        """With no worker to stand by for, its turn has come."""
        ours, theirs = socket.socketpair()
        guardian, (ended, alive) = os.getpid(), os.pipe()
        if not beside:
            ours.send(_START)
        if pid := os.fork():
            theirs.close()
            os.close(alive)
            return _Child(pid, ours, ended)
        status: int = ExitStatus.FAULT
        try:
            ours.close()
            if beside:
                beside.link.close()
            status = self._worker(
                Tether(theirs, self._slate, self._stop_requested, guardian, beside)
            )
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)  # never return into the guardian's loop

    def _follow(self, worker: _Child) -> int:
        """Until it ends. Returns its status."""
        told, watch = False, _FreezeWatch(worker, self._slate)
        while True:
            if not told and (told := self._is_stopping()):
                worker.link.shutdown(socket.SHUT_WR)
            if not (told or self._standby) and time.monotonic() >= self._standby_due_at:
                self._standby = self._fork(beside=worker)
                self._standby_due_at = time.monotonic() + _NEXT_STANDBY_S
            links = [child.link.fileno() for child in (worker, self._standby) if child]
            ended, _, _ = select.select(links if told else links + self._watched, [], [], _POLL_S)
            if self._standby and self._standby.link.fileno() in ended:
                self._standby.reap()
                self._standby = None
            if worker.link.fileno() in ended:
                return worker.reap()
            watch.poll(is_stopping=told)
