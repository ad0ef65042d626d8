"""A serial line on which each reply is known to belong to its query.

A reply that misses its timeout would answer the next query, and flushing cannot prevent that. So
after any doubt the line is out of step until the instrument has given its identity again: that
reply cannot be mistaken for a reading, and all that came before it is discarded.
"""

import os
import re
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from errno import EACCES, EAGAIN, ENOENT

import serial

from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError, UnreachableError
from cognizer_ros.drivers.serial_text import is_number, show

_KEPT_BYTES = 4096
_COMPLAINT = re.compile(rb"(?i)\W*(err|nak\b|unknown|invalid)|-[0-9]+, *\"")
_ADVICE = {
    ENOENT: "does not exist. Is the instrument plugged in, and is that its port?",
    EACCES: "may not be opened by this user. Is the user in the 'dialout' group?",
    EAGAIN: "is in use by another program. If that is `cognizer up`, run without --rig.",
}


@dataclass(frozen=True)
class Wiring:
    port: str
    baud: int
    framing: str
    write_end: bytes
    read_end: bytes
    timeout_s: float


@dataclass(frozen=True)
class Greeting:
    query: str
    expect: str

    def is_answer(self, line: bytes) -> bool:
        return self.expect.encode() in line and not is_number(line.decode("latin-1"))


class SerialLine:
    def __init__(self, wiring: Wiring, greeting: Greeting | None) -> None:
        self._wiring, self._greeting = wiring, greeting
        self._port: serial.Serial | None = None
        self._pending = b""
        self._heard = b""
        """What has arrived during the present exchange, as it came."""
        self._in_step = True
        self._identities_owed = 0

    def open(self, deadline: Deadline) -> str:
        """Connect if need be, and return the instrument's identity."""
        wiring = self._wiring
        if self._port is not None:
            try:
                return self._identify(deadline)
            except UnreachableError:
                if self._port is not None:
                    self.close()
                    raise
                # The port itself failed. It may have been unplugged and plugged in again.
        bits, parity, stop_bits = tuple(wiring.framing)
        try:
            self._port = serial.Serial(
                wiring.port,
                wiring.baud,
                int(bits),
                parity,
                int(stop_bits),
                timeout=POLL_S,
                write_timeout=wiring.timeout_s,
                exclusive=True,
            )
        except (OSError, ValueError, termios.error) as error:
            advice = _ADVICE.get(getattr(error, "errno", 0), f"cannot be opened: {error}")
            raise UnreachableError(f"{wiring.port} {advice}") from None
        try:
            return self._identify(deadline)
        except RefusedError:
            self.close()  # so that nothing can be written to an instrument that is not identified
            raise

    def close(self) -> None:
        if self._port is not None:
            port, self._port = self._port, None
            port.close()
        self._pending, self._identities_owed = b"", 0

    def ask(self, query: str, deadline: Deadline) -> tuple[bytes, bytes]:
        """The one line that answers `query`, and the bytes as they came."""
        with self._exchange(deadline):
            self._receive(wait=False)
            if not self._in_step or self._pending.strip():
                self._synchronise(deadline)
            self._heard, self._in_step = b"", False
            self._send(query)
            line = next(
                (line for line in self._lines(deadline) if not self._is_identity(line)), None
            )
            if line is None:
                what = (
                    f"cut-off reply {show(self._pending)}" if self._pending.strip() else "no reply"
                )
                raise RefusedError(f"{what} to {query} within {self._timeout}", self._heard)
            self._receive(wait=False)
            if self._pending.strip():
                raise RefusedError(f"more than one reply to {query}", self._heard)
            self._in_step = True
            return line, self._heard

    def distrust(self) -> None:
        """The last reply made no sense, so the real one may be still to come."""
        self._in_step = False

    def tell(self, command: str, deadline: Deadline) -> bytes:
        """Send a command. It gets no acknowledgement, so the identity is asked behind it."""
        with self._exchange(deadline):
            self._send(command)
            for line in self._synchronise(deadline)[:-1]:
                if _COMPLAINT.match(line):
                    raise RefusedError(f"it answered {show(line)} to {command}", self._heard)
            return self._heard

    @contextmanager
    def _exchange(self, deadline: Deadline) -> Iterator[None]:
        if self._port is None:
            self.open(deadline)
        self._heard = b""
        try:
            yield
        except (OSError, termios.error) as error:  # pyserial's own errors are OSErrors
            self.close()
            cause = os.strerror(error.args[0]) if isinstance(error.args[0], int) else error
            message = f"{self._wiring.port} failed ({cause}). Was it unplugged?"
            raise UnreachableError(message, self._heard) from None

    def _identify(self, deadline: Deadline) -> str:
        with self._exchange(deadline):
            if self._greeting is None:
                if not self._in_step:
                    list(self._lines(deadline))  # with no identity to ask, wait out any late reply
                self._pending, self._in_step = b"", True
                return ""
            return self._synchronise(deadline)[-1].decode("ascii", errors="replace")

    def _synchronise(self, deadline: Deadline) -> list[bytes]:
        """Ask for the identity, and return the lines up to and including it."""
        port, greeting = self._wiring.port, self._greeting
        self._in_step = False
        if greeting is None:
            raise UnreachableError(f"{port} is out of step, and has no 'identify' to recover with")
        self._identities_owed += 1
        self._send(greeting.query)
        lines: list[bytes] = []
        for line in self._lines(deadline):
            lines = [*lines[-100:], line]
            self._identities_owed -= self._is_identity(line)
            if not self._identities_owed:
                break
        if lines and self._is_identity(lines[-1]):
            # If some are still owed after a whole timeout, the instrument dropped those queries.
            self._identities_owed, self._in_step = 0, True
            return lines
        if lines:
            problem = (
                f"answered {show(lines[-1])}, not '{greeting.expect}'. Are two cables swapped?"
            )
        elif self._pending.strip():
            problem = f"sent {show(self._pending)} with no line end. Check 'read_end' and 'baud'."
        else:
            problem = (
                f"did not answer {greeting.query} within {self._timeout}. "
                "Is it on, and are 'baud' and 'write_end' right?"
            )
        raise UnreachableError(f"{port} {problem}", self._heard)

    def _lines(self, deadline: Deadline) -> Iterator[bytes]:
        """Whole lines that are not blank, until the timeout."""
        give_up_at = deadline.clock.now() + self._wiring.timeout_s
        while True:
            line, end, rest = self._pending.partition(self._wiring.read_end)
            if end:
                self._pending = rest
                if line.strip():
                    yield line.strip()
            elif deadline.clock.now() >= give_up_at:
                return
            else:
                deadline.check(self._heard)
                self._receive(wait=True)

    def _receive(self, *, wait: bool) -> None:
        assert self._port is not None
        if count := self._port.in_waiting or wait:
            data = self._port.read(count)
            self._heard = (self._heard + data)[:_KEPT_BYTES]
            self._pending += data
            if len(self._pending) > _KEPT_BYTES and self._wiring.read_end not in self._pending:
                self._pending = b"..."  # whatever follows is the rest of a line, and no value

    def _send(self, text: str) -> None:
        assert self._port is not None
        self._port.write(text.encode("ascii") + self._wiring.write_end)

    def _is_identity(self, line: bytes) -> bool:
        return self._greeting is not None and self._greeting.is_answer(line)

    @property
    def _timeout(self) -> str:
        return f"{self._wiring.timeout_s:g} s"
