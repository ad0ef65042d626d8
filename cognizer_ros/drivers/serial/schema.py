"""The keys of `driver: serial` in a rig file."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.commands import Template
from cognizer_ros.drivers.serial.driver import Command, Habits, Query, SerialDriver
from cognizer_ros.drivers.serial.framing import Dialect
from cognizer_ros.drivers.serial.line import Greeting, SerialLine
from cognizer_ros.drivers.serial.port_schema import PortObserve, PortSection
from cognizer_ros.drivers.serial.replies import ReplyFormat, layout
from cognizer_ros.drivers.serial.setpoints import is_setpoint, repeats_read_back
from cognizer_ros.files.device_schema import ActSection, Identifier, UnitSymbol
from cognizer_ros.files.schema import (
    ONE_OR_MORE,
    Label,
    PositiveSeconds,
    Seconds,
    Section,
    reporting,
    short_for,
)


def _one_line(text: str) -> str:
    if not (text.strip() and text.isascii() and text.isprintable()):
        raise InputError(f"{text!r} should be one line of ASCII. Retype it, with plain quotes.")
    return text


def _parsed_by(parse: Any) -> AfterValidator:
    return AfterValidator(reporting(lambda text: parse(_one_line(text)) and text))


def _characters(text: str) -> str:
    if not text.isascii() or "\\" in text or text.isalpha():
        raise InputError(r'should be the characters themselves, in double quotes like "\r\n".')
    return text


_Line = Annotated[str, AfterValidator(reporting(_one_line))]
_Lines = Annotated[list[_Line], ONE_OR_MORE]
_Characters = Annotated[str, AfterValidator(reporting(_characters))]
_Bit = Annotated[int, Field(ge=0, le=63)]


class _Identify(Section):
    query: _Line
    """Such as "*IDN?"."""
    expect: _Lines = Field(min_length=1)
    """The answer must hold one of these."""
    wake: _Lines = Field(default_factory=list)
    """Commands without which it would not answer."""


class _Reply(Section):
    reply: Annotated[str, _parsed_by(layout)] | None = None
    """Its layout, such as "S S {value} {unit}". It may have {status} and {skip} too."""
    length: int = Field(0, ge=0, le=1000)
    """Of the reply, in bytes."""
    stray: int = Field(0, ge=0, le=100)
    """How many bytes of junk may follow its length."""
    binary: bool = False
    """The reply is a big-endian number of that length."""
    bit: _Bit | None = None
    """The one bit of the reply that is the value."""
    bits_set: dict[_Bit, Label] = Field(default_factory=dict)
    """Bits of {status} that must be set, each with what it means if it is not."""
    bits_clear: dict[_Bit, Label] = Field(default_factory=dict)
    """Bits of {status} that must be clear, each with what it means if it is not."""

    def place(self) -> tuple[int, int | None]:
        """Return which field of the reply holds the value, and which bit of that field."""
        return (self.reply or "").partition("{value}")[0].count("{"), self.bit


class _Observe(PortObserve, _Reply):
    query: _Line | None = None
    """The line to send."""


class _ReadBack(_Reply):
    query: _Line
    """The line that reads the setting back."""
    choices: dict[Label, str] = Field(default_factory=dict)
    """The reply for each choice."""
    within: str | None = None
    """How far the reply may be from the setting. By default, 0.1 %."""


class _Act(ActSection):
    command: Annotated[str, _parsed_by(Template.parse)] | None = None
    """Such as "VOLT {value}", with {value:.3f} or {value:d} for a format."""
    choices: dict[Label, _Line] = Field(default_factory=dict)
    read_back: Annotated[_ReadBack, short_for("query")] | None = None
    """Unless this query gives the setting, the command has failed."""

    def resolution(self) -> Decimal:
        return Template.parse(self.command).resolution if self.command else Decimal(0)

    def is_read_back(self) -> bool:
        return self.read_back is not None


class SerialSection(PortSection):
    write_end: _Characters = "\n"
    """What ends a command. Write it in double quotes."""
    read_end: _Characters = "\n"
    """What ends a reply. If empty, silence does."""
    silence: PositiveSeconds = 0.03
    """That ends a reply which has no read_end."""
    echo: bool = False
    """It repeats each command."""
    prompt: _Line | None = None
    """What it prints when it is ready."""
    padding: _Characters = ""
    """Characters between replies."""
    ignore: _Lines = Field(default_factory=list)
    """Lines that mean nothing, such as OK."""
    boot: Seconds = 0.0
    """How long it is deaf after the port opens."""
    banner: _Line | None = None
    """Text that it prints only as it starts."""
    prints: bool = False
    """It prints its readings unasked."""
    identify: _Identify | None = None
    """How to tell that it is the right instrument. Needed for act and start."""
    start: _Lines = Field(default_factory=list)
    """Commands for the start of each run. They must not energise anything."""
    errors: _Line | None = None
    """The query of its error queue."""
    refusals: dict[_Line, Label] = Field(default_factory=dict)
    """How its own error replies begin, each with its meaning."""
    units: dict[Label, UnitSymbol] = Field(default_factory=dict)
    """Its own spellings of units, each with ours."""
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)
    act: Mapping[Identifier, _Act] = Field(default_factory=dict)

    def reads_setpoint(self, quantity: str) -> bool:
        keys, acts = self.observe[quantity], self.act.values()
        if not (query := keys.query):
            return False
        commands = (text for act in acts for text in (act.command, *act.choices.values()) if text)
        read_backs = (act.read_back for act in acts if act.read_back)
        return is_setpoint(query, commands) or any(
            each.place() == keys.place() and repeats_read_back(query, each.query)
            for each in read_backs
        )

    def link_keys(self) -> set[str]:
        return super().link_keys() | {"boot", "banner"}

    def make_driver(self, description: Description) -> Driver:
        queries, commands = {}, {}
        for name, observe in self.observe.items():
            with about(f"quantity '{name}'"):
                queries[name] = self._query(observe)
        for control in description.controls:
            with about(f"control '{control.name}'"):
                commands[control.name] = self._command(self.act[control.name], control.safe)
        asked = (*queries.values(), *(each.read_back for each in commands.values()))
        line = self.make_line(binary=any(query and query.reply.binary for query in asked))
        habits = Habits(tuple(self.start), self.errors, self.refusals, self.conversion)
        return SerialDriver(line, queries, commands, habits)

    def make_line(self, *, binary: bool = False) -> SerialLine:
        if self.act or self.start:
            self.require_identified(bool(self.identify), '{query: "*IDN?", expect: MODEL}')
        if not self.write_end and not self.gap:
            raise InputError("without a 'write_end', only a pause parts two commands. Add 'gap'.")
        if not self.read_end and (self.echo or self.prompt or self.prints):
            raise InputError("'echo', 'prompt' and 'prints' need a 'read_end'. Give it one.")
        if binary and (self.echo or self.prompt):
            raise InputError("a binary reply cannot be told from an 'echo' or a 'prompt'.")
        if self.prints and (self.errors or any(act.read_back for act in self.act.values())):
            raise InputError("a printed line could pass for a reply. Remove 'errors', 'read_back'.")
        greeting = None
        if keys := self.identify:
            if self.banner and any(self.banner in e or e in self.banner for e in keys.expect):
                raise InputError("its identity would pass for its 'banner'. Tell them apart.")
            greeting = Greeting(keys.query, tuple(keys.expect), tuple(keys.wake))
        dialect = Dialect(
            write_end=self.write_end.encode(),
            read_end=self.read_end.encode(),
            silence_s=self.silence,
            echo=self.echo,
            prompt=(self.prompt or "").strip().encode(),
            padding=self.padding.encode(),
            ignored=frozenset(line.strip().encode() for line in self.ignore),
            banner=(self.banner or "").encode(),
            boot_s=self.boot,
            prints=self.prints,
        )
        check = self.make_serial_number_check(is_given=bool(greeting))
        return SerialLine(self.make_port(binary=binary), dialect, greeting, check)

    def _query(self, observe: _Observe) -> Query:
        if not observe.query and not self.prints:
            raise InputError("has no 'query'. Add one, or 'prints: true' to its device.")
        if observe.query and self.prints:
            raise InputError("a printed line could pass for its reply. Remove 'query'.")
        reply = self._format(observe, observe.bounds(), observe.choices)
        return Query(observe.query, reply, observe.samples)

    def _command(self, act: _Act, safe: Value | None) -> Command:
        if bool(act.command) == bool(act.choices):
            raise InputError("should have either 'command' or 'choices'.")
        text = Template.parse(act.command) if act.command else act.choices
        if not (keys := act.read_back):
            return Command(text, safe)
        if keys.choices.keys() != act.choices.keys():
            raise InputError("its 'read_back' should give the reply for each of its choices.")
        query = Query(keys.query, self._format(keys, Bounds(act.unit), keys.choices))
        within = parse_amount(keys.within, act.unit) if keys.within else None
        return Command(text, safe, query, within)

    def _format(self, keys: _Reply, bounds: Bounds, choices: Mapping[str, str]) -> ReplyFormat:
        status = {(bit, False): meaning for bit, meaning in keys.bits_set.items()}
        status |= {(bit, True): meaning for bit, meaning in keys.bits_clear.items()}
        if status and "{status}" not in (keys.reply or ""):
            raise InputError("has status bits, but no {status} in its 'reply'. Add it.")
        if (keys.binary or keys.stray) and not keys.length:
            raise InputError("'binary' and 'stray' need a 'length'. Add it.")
        if keys.binary and (keys.bit or 0) >= 8 * keys.length:
            raise InputError(f"its reply has no bit {keys.bit}. Count them from 0.")
        return ReplyFormat(
            bounds=bounds,
            choices=choices,
            layout=layout(keys.reply) if keys.reply else None,
            length=keys.length,
            stray=keys.stray,
            binary=keys.binary,
            bit=keys.bit,
            status=status,
            spellings=self.units,
            refusals=self.refusals,
            lead=(keys.reply or "").partition("{")[0],
        )
