"""Cuts what an instrument sends into replies."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NoReturn

from cognizer_ros.drivers.base import Deadline, UnreachableError
from cognizer_ros.drivers.serial.banner import may_be
from cognizer_ros.drivers.serial.port import KEPT_BYTES, Port, show

PROMPT = b""
"""Stands among the replies for the instrument's prompt. No reply is empty."""
_BLANKS = b" \t\r\n"
_CUT = b"..."
"""In place of the start of a line that was dropped, so that the rest is no value."""
_BACKLOG_BYTES, _BACKLOG_S = 1024, 0.01


class RestartedError(UnreachableError):
    """The instrument has printed its banner, whole or damaged."""


@dataclass(frozen=True)
class Dialect:
    write_end: bytes
    read_end: bytes
    """If empty, a reply ends by silence."""
    silence_s: float
    echo: bool
    prompt: bytes
    padding: bytes
    ignored: frozenset[bytes]
    banner: bytes
    boot_s: float
    prints: bool


class Framer:
    def __init__(self, port: Port, dialect: Dialect) -> None:
        self._port, self._dialect = port, dialect
        self._between = _BLANKS + dialect.padding
        self._pending = b""
        self._tail = b""
        """The last few bytes, since a banner may come in pieces."""
        self.tap: Callable[[bytes, float], None] = lambda data, now: None
        """It is given all that arrives, with the time, whatever becomes of it here."""
        self.read_at = float("-inf")
        """All that had arrived by this time has been taken in."""

    @property
    def fragment(self) -> bytes:
        """What has come of a reply that has yet to end."""
        return self._pending.lstrip(self._between) if self._dialect.read_end else self._pending

    def forget(self) -> None:
        self._pending = self._tail = b""

    def lines_of(self, data: bytes) -> list[bytes]:
        """Take in bytes that were read elsewhere, and return the lines that they complete."""
        self._take_in(data)
        return [line for line in iter(self._cut, None) if line]

    def has_strays(self, deadline: Deadline, until: float = float("-inf")) -> bool:
        """Return whether anything that matters has come unasked. Only with `until` does it wait."""
        self._take_in(self._receive(deadline, until))
        if not self.fragment:
            return False
        strays = [*filter(None, iter(self._cut, None))] if self._dialect.read_end else []
        if not self._dialect.prints:
            self.suspect([*strays, self.fragment])
        return bool(strays or self.fragment)

    def suspect(self, unexplained: Iterable[bytes]) -> None:
        """Raises if one of these may be a damaged banner."""
        for piece in unexplained:
            if may_be(self._dialect.banner, piece):
                self._restarted(f"may have restarted: {show(piece)} is like its 'banner'")

    def _restarted(self, what: str) -> NoReturn:
        self.forget()
        self._port.losses += 1
        raise RestartedError(f"{self._port.wiring.port} {what}", self._port.heard)

    def drop_backlog(self, deadline: Deadline) -> None:
        """Of an instrument that prints by itself: all that is queued, and the line under way."""
        give_up_at = deadline.clock.now() + self._port.wiring.timeout_s
        data = self._receive(deadline)
        self._take_in(data)
        while len(data) >= _BACKLOG_BYTES and (now := deadline.clock.now()) < give_up_at:
            self._pending = b""
            self._take_in(data := self._receive(deadline, now + _BACKLOG_S))
        self._pending = _CUT

    def replies(
        self, deadline: Deadline, give_up_at: float, length: int = 0, *, binary: bool = False
    ) -> Iterator[bytes]:
        """Whole ones, until `give_up_at`. Silence ends none that is shorter than `length`."""
        port, dialect = self._port, self._dialect
        while True:
            now, until = deadline.clock.now(), give_up_at
            if dialect.read_end and (reply := self._cut(length * binary)) is not None:
                yield reply
                continue
            if not dialect.read_end and len(self._pending) >= max(1, length):
                until = min(until, quiet_at := port.active_at + dialect.silence_s)
                if now >= quiet_at and not self._take_in(self._receive(deadline)):
                    reply, self._pending = self._pending, b""
                    if reply not in dialect.ignored:
                        yield reply
                    continue
            if now >= give_up_at:
                return
            self._take_in(self._receive(deadline, until))

    def _cut(self, verbatim: int = 0) -> bytes | None:
        """The first `verbatim` bytes are data, whatever they look like."""
        dialect = self._dialect
        if verbatim:
            if (at := self._pending.find(dialect.read_end, verbatim)) < 0:
                return None
            line, self._pending = self._pending[:at], self._pending[at + len(dialect.read_end) :]
            return line[:verbatim] + line[verbatim:].rstrip()
        while True:
            if dialect.prompt and self.fragment.startswith(dialect.prompt):
                self._pending = self.fragment.removeprefix(dialect.prompt)
                return PROMPT
            line, end, rest = self._pending.partition(dialect.read_end)
            if not end:
                return None
            self._pending, line = rest, line.lstrip(self._between).rstrip()
            if line and line not in dialect.ignored:
                return line

    def _receive(self, deadline: Deadline, until: float = float("-inf")) -> bytes:
        self.read_at = deadline.clock.now()
        if data := self._port.receive(deadline, until):
            self.tap(data, deadline.clock.now())
        return data

    def _take_in(self, data: bytes) -> bool:
        if not data:
            return False
        end, banner = self._dialect.read_end, self._dialect.banner
        if banner:
            if banner in (recent := self._tail + data):
                self._restarted("has restarted")
            self._tail = recent[-len(banner) :]
        self._pending += data
        if len(self._pending) > KEPT_BYTES and not (end and end in self._pending):
            self._pending = _CUT
        return True
