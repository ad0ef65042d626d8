"""A serial line on which each reply is known to belong to its query.

A reply that misses its timeout would answer the next query, and flushing cannot prevent that. So
after any doubt the line is out of step until the instrument has given its identity again: that
reply cannot be mistaken for a reading, and all that came before it is discarded.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import Deadline, Recognition, RefusedError, UnreachableError
from cognizer_ros.drivers.serial.framing import PROMPT, Dialect, Framer, RestartedError
from cognizer_ros.drivers.serial.port import Port, show
from cognizer_ros.drivers.serial.replies import complaint, is_number
from cognizer_ros.drivers.serial.serial_number import SerialNumberCheck

_KEPT_LINES = 100
_FULL_BUFFER = 4000
"""The kernel queues 4,095 bytes for a reader. Once that is full, further bytes may be lost."""
_LIKE_AN_IDENTITY = re.compile(rb"[A-Za-z][\x20-\x7e]{4,}")


@dataclass(frozen=True)
class Greeting:
    query: str
    expect: tuple[str, ...]
    """Its answer holds one of these."""
    wake: tuple[str, ...] = ()
    """Commands without which it would not answer."""

    def is_answer(self, line: bytes) -> bool:
        text = line.decode("latin-1")
        is_named = any(expected in text for expected in self.expect)
        return is_named and not is_number(text) and text != self.query


class SerialLine:
    def __init__(
        self,
        port: Port,
        dialect: Dialect,
        greeting: Greeting | None,
        serial_number: SerialNumberCheck,
    ) -> None:
        self.port, self._dialect, self._greeting = port, dialect, greeting
        self.serial_number = serial_number
        self.has_other_instrument = False
        """The last answer to the query for its identity seemed to be another instrument's."""
        self._framer = Framer(port, dialect)
        self._in_step = True
        self._identities_owed = 0
        self._identity = b""
        """As it was given on opening."""
        self._sent: list[bytes] = []
        """The last few commands, whose echoes may be still to come."""

    @property
    def read_at(self) -> float:
        return self._framer.read_at

    def recognition(self, identity: str) -> Recognition | None:
        if not self._greeting:
            return None
        return self.serial_number.recognition(identity, lambda t: self._is_identity(t.encode()))

    def confirm_identity(self, deadline: Deadline) -> None:
        """Raise `UnreachableError` unless the instrument that was identified is still there."""
        self.port.heard = b""
        self._synchronise(deadline)

    def overhear(
        self, on_line: Callable[[bytes, float], None], on_overrun: Callable[[float], None]
    ) -> None:
        """Report each line that it prints by itself, with its time, whoever reads the port."""
        splitter = Framer(self.port, replace(self._dialect, banner=b""))

        def tap(data: bytes, now: float) -> None:
            if len(data) >= _FULL_BUFFER:
                on_overrun(now)
            for line in splitter.lines_of(data):
                if not (self._is_identity(line) or (self._dialect.echo and line in self._sent)):
                    on_line(line, now)

        self._framer.tap = tap

    def open(self, deadline: Deadline) -> str:
        """Connect if need be, and return the instrument's identity."""
        port = self.port
        try:
            if port.is_open:
                try:
                    self.poll(deadline)
                    return self._identify(deadline)
                except RestartedError:
                    pass
                except UnreachableError:
                    if port.is_open:
                        raise
                    # The port itself failed. It may have been unplugged and plugged in again.
            if not port.is_open:
                port.open()
            self.await_boot(deadline)
            return self._identify(deadline)
        except RefusedError:
            port.close()  # so that nothing can be written to an instrument that is not identified
            raise

    def await_boot(self, deadline: Deadline) -> None:
        booted_at = deadline.clock.now() + self._dialect.boot_s
        while deadline.clock.now() < booted_at:
            self.port.receive(deadline, booted_at)
        self._framer.forget()
        self._identities_owed = 0

    def poll(self, deadline: Deadline, until: float = float("-inf")) -> None:
        """Notice a banner, an unplugged port, or a stray line. With `until`, wait a moment."""
        if self._framer.has_strays(deadline, until):
            self._in_step = False

    def ask(
        self, query: str, deadline: Deadline, length: int = 0, *, binary: bool = False
    ) -> bytes:
        """The one reply to `query`. `port.heard` then has the bytes as they came."""
        port = self.port
        port.heard = b""
        port.await_gap(deadline)
        self.poll(deadline)
        if not self._in_step:
            self._synchronise(deadline)
        port.heard, self._in_step = b"", False
        try:
            reply = self._only_reply(query, deadline, length, binary=binary)
        except RestartedError:
            raise
        except RefusedError:
            self.distrust()
            raise
        self._in_step = True
        return reply

    def _only_reply(self, query: str, deadline: Deadline, length: int, *, binary: bool) -> bytes:
        port = self.port
        replies = self._turn(query, deadline, length, binary=binary)
        replies = (reply for reply in replies if not self._is_identity(reply))
        if self._dialect.echo:
            self._require_echo(query, islice(filter(None, replies), 1))
        if not (reply := next(replies, None)):
            fragment = self._framer.fragment
            what = f"cut-off reply {show(fragment)}" if fragment else "no reply"
            raise RefusedError(f"{what} to {query} within {port.timeout}", port.heard)
        after = next(replies, None) if self._dialect.prompt else PROMPT
        if after is None:
            raise RefusedError(f"no prompt after the reply to {query}", port.heard)
        if after or self._framer.has_strays(deadline):
            raise RefusedError(f"more than one reply to {query}", port.heard)
        return reply

    def listen(self, deadline: Deadline) -> Iterator[bytes]:
        """The lines that it begins to print from now on, until the timeout."""
        give_up_at = deadline.clock.now() + self.port.wiring.timeout_s
        self.drop_backlog(deadline)
        return islice(self._framer.replies(deadline, give_up_at), 1, None)

    def drop_backlog(self, deadline: Deadline) -> None:
        self._framer.drop_backlog(deadline)
        self.port.heard = b""

    def nothing_fits(self) -> RefusedError:
        """Return the refusal for a wait in which no line of the wanted quantity was printed."""
        heard = self.port.heard
        what = f"no line that fits, only {show(heard)}," if heard else "nothing"
        return RefusedError(f"it printed {what} within {self.port.timeout}", heard)

    def distrust(self) -> None:
        """What was heard made no sense, so the real reply may be still to come."""
        self._in_step = False
        self.suspect(self.port.heard.splitlines())

    def suspect(self, unexplained: Iterable[bytes]) -> None:
        """Raises if one of these lines may be a damaged banner, or has one before the identity."""
        self._framer.suspect(line.removesuffix(self._identity) for line in unexplained)

    def tell(self, command: str, deadline: Deadline, *, fenced: bool = True) -> list[bytes]:
        """Send a command, and return what it drew. With `fenced`, the identity acknowledges it."""
        self.port.heard = b""
        was_in_step, self._in_step = self._in_step, False
        replies = self._turn(command, deadline)
        if self._dialect.echo:
            self._require_echo(command, replies)
        said = [*islice(takewhile(bool, replies), _KEPT_LINES)] if self._dialect.prompt else []
        self.suspect(said)
        if fenced or not was_in_step:
            said += self._synchronise(deadline)[:-1]
        self._in_step = True
        return said

    def _turn(
        self, text: str, deadline: Deadline, length: int = 0, *, binary: bool = False
    ) -> Iterator[bytes]:
        self.port.await_gap(deadline)
        self._sent = [*self._sent[-3:], text.strip().encode()]
        give_up_at = self.port.send(text.encode("ascii") + self._dialect.write_end, deadline)
        return self._framer.replies(deadline, give_up_at, length, binary=binary)

    def _require_echo(self, text: str, replies: Iterator[bytes]) -> None:
        for reply in replies:
            if reply == text.strip().encode():
                return
            self.suspect([reply])
        raise RefusedError(f"the echo of {text} is missing or altered", self.port.heard)

    def _identify(self, deadline: Deadline) -> str:
        self.port.heard = b""
        if self._greeting is None:
            if not (self._in_step or self._dialect.prints):  # wait out any late reply
                give_up_at = deadline.clock.now() + self.port.wiring.timeout_s
                for _ in self._framer.replies(deadline, give_up_at):
                    pass
            self._framer.forget()
            self._in_step = True
            return ""
        for command in self._greeting.wake:
            self._turn(command, deadline)
        self._identity = self._synchronise(deadline, is_opening=True)[-1]
        return self._identity.decode("ascii", errors="replace")

    def _synchronise(self, deadline: Deadline, *, is_opening: bool = False) -> list[bytes]:
        """Ask for the identity, and return the lines up to and including it."""
        port, greeting = self.port, self._greeting
        self._in_step = False
        if greeting is None:
            problem = "is out of step, and has no 'identify' to recover with"
            raise UnreachableError(f"{port.wiring.port} {problem}")
        replies = self._turn(greeting.query, deadline)
        self._identities_owed += 1
        lines: list[bytes] = []
        for line in filter(None, replies):
            lines = [*lines[-_KEPT_LINES:], line]
            # An identity that varies, as with an uptime in it, may well be like the banner.
            if not is_opening and (line.endswith(self._identity) or not self._is_identity(line)):
                self.suspect([line])
            self._identities_owed -= self._is_identity(line)
            self.has_other_instrument |= self._may_be_another_identity(line)
            if not self._identities_owed:
                break
        if not (lines and self._is_identity(lines[-1])):
            self.has_other_instrument = any(map(self._may_be_another_identity, lines))
            problem = self._why_unidentified(greeting, lines)
            raise UnreachableError(f"{port.wiring.port} {problem}", port.heard)
        if self._dialect.prompt and PROMPT not in replies:
            problem = "gave no prompt after its identity. Check 'prompt'."
            raise UnreachableError(f"{port.wiring.port} {problem}", port.heard)
        # If some are still owed after a whole timeout, the instrument dropped those queries.
        self._identities_owed, self.has_other_instrument = 0, True
        identity = printable(lines[-1].decode("ascii", errors="replace"))
        self.serial_number.require(identity, port.heard)
        self._in_step, self.has_other_instrument = True, False
        return lines

    def _may_be_another_identity(self, line: bytes) -> bool:
        is_explained = self._dialect.prints or line in self._sent or self._is_identity(line)
        return bool(_LIKE_AN_IDENTITY.fullmatch(line)) and not (is_explained or complaint(line, {}))

    def _why_unidentified(self, greeting: Greeting, lines: list[bytes]) -> str:
        if lines:
            expected = "' or '".join(greeting.expect)
            return f"answered {show(lines[-1])}, not '{expected}'. Are two cables swapped?"
        if fragment := self._framer.fragment:
            return f"sent {show(fragment)} with no line end. Check 'read_end' and 'baud'."
        return (
            f"did not answer {greeting.query} within {self.port.timeout}. "
            "Is it on, and are 'baud' and 'write_end' right?"
        )

    def _is_identity(self, line: bytes) -> bool:
        return self._greeting is not None and self._greeting.is_answer(line)
