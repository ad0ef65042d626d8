"""Instruments that take commands as text, and answer or print text."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from cognizer_ros.core.settings import Setting, Value, show_value
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import (
    Deadline,
    ExpiredError,
    Identity,
    RefusedError,
    Sample,
    UnreachableError,
    before_sending,
    keeping,
    not_at,
)
from cognizer_ros.drivers.serial.commands import Template
from cognizer_ros.drivers.serial.line import SerialLine
from cognizer_ros.drivers.serial.port import show
from cognizer_ros.drivers.serial.printout import Printout
from cognizer_ros.drivers.serial.replies import ReplyFormat, complaint
from cognizer_ros.drivers.serial.sampling import sampled

SIMULATED_MARK = "SIMULATED"
"""An instrument with this in its identity is a mock, whatever its rig says."""
_NO_ERROR = re.compile(rb"[-+]?0+( *,.*)?")
_LONGEST_QUEUE = 32
_READ_BACK_SHARE = Decimal("0.001")


@dataclass(frozen=True)
class Query:
    text: str | None
    """`None` where the instrument prints the value by itself."""
    reply: ReplyFormat
    samples: int = 1


@dataclass(frozen=True)
class Command:
    text: Template | Mapping[str, str]
    safe: Value | None
    read_back: Query | None = None
    within: Decimal | None = None

    def render(self, value: Value) -> str:
        if isinstance(self.text, Template):
            assert not isinstance(value, str)
            return self.text.render(value)
        return self.text[str(value)]

    def agrees(self, value: Value, read: Value) -> bool:
        if isinstance(value, str) or isinstance(read, str):
            assert self.read_back
            replies = self.read_back.reply.choices  # two choices may share one
            return replies[str(value)] == replies[str(read)]
        allowed = abs(value) * _READ_BACK_SHARE if self.within is None else self.within
        return abs(read - value) <= allowed


@dataclass(frozen=True)
class Habits:
    start: tuple[str, ...]
    error_query: str | None
    refusals: Mapping[str, str]
    conversion_s: float


class SerialDriver:
    opens_on_write = True

    def __init__(
        self,
        line: SerialLine,
        queries: Mapping[str, Query],
        commands: Mapping[str, Command],
        habits: Habits,
    ) -> None:
        self._line, self._port, self._habits = line, line.port, habits
        self._queries, self._commands = queries, commands
        self._identified_after: int | None = None
        """The port's count of losses when that was last done."""
        self._started_after: int | None = None
        printed = {name: query.reply for name, query in queries.items() if not query.text}
        self._printout = Printout(line, printed) if printed else None

    def open(self, deadline: Deadline) -> Identity:
        self._line.serial_number.begin_run()
        if self._printout:
            self._printout.forget()
        return self._start(deadline)

    def _start(self, deadline: Deadline) -> Identity:
        """The start-up commands go out each time, since the power may have been off meanwhile."""
        self._started_after = None
        text = self._identify(deadline)
        self._errors(deadline)  # those of whoever came before
        for command in self._habits.start:
            self._tell(command, deadline)
        self._started_after = self._port.losses
        standing = Standing.SIMULATED if SIMULATED_MARK in text.upper() else Standing.MEASURED
        return Identity(text, standing, recognition=self._line.recognition(text))

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        self._require_started(deadline)
        query = self._queries[quantity]
        once = partial(self._ask if query.text else self._overhear, query, deadline)
        return sampled(once, query.samples, self._habits.conversion_s, deadline)

    def watch(self, quantity: str, name: str, deadline: Deadline) -> Sample:
        self._require_started(deadline)
        if self._printout:
            return self._printout.sample(quantity, name, deadline)
        query = self._queries[quantity]
        once = partial(self._ask, query, deadline)
        return sampled(once, query.samples, self._habits.conversion_s, deadline, watched=True)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        command = self._commands[setting.control]
        with before_sending():
            self._require_identity(deadline, is_safe=setting.value == command.safe)
            self._port.await_gap(deadline)
        # During a gap, whatever the command draws comes in, and cannot pass for the read-back.
        fenced = not (command.read_back and self._port.wiring.gap_s)
        raw = self._tell(command.render(setting.value), deadline, fenced=fenced)
        return self._confirm(setting, deadline, raw) if command.read_back else raw

    def read_back(self, setting: Setting, deadline: Deadline) -> bytes:
        self._require_started(deadline)
        return self._confirm(setting, deadline)

    def losses(self, deadline: Deadline) -> int:
        if self._port.is_open:
            with suppress(UnreachableError):
                self._line.poll(deadline)
        return self._port.losses

    def close(self) -> None:
        self._port.close()

    def _require_started(self, deadline: Deadline) -> None:
        if self._started_after != self._port.losses:
            if self._printout:
                self._printout.interrupt("it restarted or was unplugged", deadline.clock.now())
            self._start(deadline)

    def _require_identity(self, deadline: Deadline, *, is_safe: bool) -> None:
        """Make sure that a command will reach the right instrument, since cables get swapped.

        An instrument that no longer answers may still obey. So a safe value waits for no answer,
        unless the port was lost or another instrument has been heard on it.
        """
        if self._identified_after != self._port.losses:
            self._identify(deadline)
        elif not is_safe or self._line.has_other_instrument:
            try:
                self._line.confirm_identity(deadline)
            except UnreachableError:
                is_lost = self._identified_after != self._port.losses
                if not is_safe or is_lost or self._line.has_other_instrument:
                    raise

    def _confirm(self, setting: Setting, deadline: Deadline, earlier: bytes = b"") -> bytes:
        """Ask for a control's value, and return the bytes heard, behind those heard `earlier`."""
        command = self._commands[setting.control]
        assert command.read_back
        read, heard = self._ask(command.read_back, deadline)
        if not command.agrees(setting.value, read):
            raise not_at(setting, show_value(read, setting.unit), earlier + heard)
        return earlier + heard

    def _identify(self, deadline: Deadline) -> str:
        if self._port.is_open and self._identified_after != self._port.losses:
            self._line.await_boot(deadline)
        text = printable(self._line.open(deadline))
        self._identified_after = self._port.losses
        return text

    def _ask(self, query: Query, deadline: Deadline) -> tuple[Value, bytes]:
        assert query.text
        with self._with_its_errors(query.text, deadline):
            line = self._line.ask(
                query.text, deadline, query.reply.length, binary=query.reply.binary
            )
            raw = self._port.heard
            try:
                return query.reply.parse(line), raw
            except RefusedError as error:
                self._line.distrust()
                raise RefusedError(str(error), raw) from None

    def _overhear(self, query: Query, deadline: Deadline) -> tuple[Value, bytes]:
        for line in self._line.listen(deadline):
            if query.reply.is_meant(line):
                with keeping(line):
                    return query.reply.parse(line), line
        raise self._line.nothing_fits()

    def _tell(self, command: str, deadline: Deadline, *, fenced: bool = True) -> bytes:
        with self._with_its_errors(command, deadline):
            for line in self._line.tell(command, deadline, fenced=fenced):
                if reason := complaint(line, self._habits.refusals):
                    raise RefusedError(f"after {command}, {reason}", self._port.heard)
            return self._port.heard

    @contextmanager
    def _with_its_errors(self, sent: str, deadline: Deadline) -> Iterator[None]:
        """An entry in the error queue spoils what came before it, or says what did."""
        try:
            yield
        except (UnreachableError, ExpiredError):
            raise
        except RefusedError as error:
            errors = None
            if not deadline.interrupted():
                with suppress(RefusedError):
                    errors = self._errors(deadline)
            raise RefusedError(f"{error}; {errors}" if errors else str(error), error.raw) from None
        raw = self._port.heard
        if errors := self._errors(deadline):
            raise RefusedError(f"after {sent}, {errors}", raw)

    def _errors(self, deadline: Deadline) -> str | None:
        """Empties the error queue, and says what was first in it."""
        entries: list[bytes] = []
        while (query := self._habits.error_query) and len(entries) < _LONGEST_QUEUE:
            if _NO_ERROR.fullmatch(entry := self._line.ask(query, deadline)):
                break
            self._line.suspect([entry])
            entries.append(entry)
        return f"its error queue has {show(entries[0])}" if entries else None
