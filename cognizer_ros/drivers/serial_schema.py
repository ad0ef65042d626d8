"""The keys of `driver: serial` in a rig file."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.serial_driver import Query, SerialDriver
from cognizer_ros.drivers.serial_line import Greeting, SerialLine, Wiring
from cognizer_ros.drivers.serial_text import ReplyFormat, Template
from cognizer_ros.files.device_schema import (
    ActSection,
    DeviceSection,
    Identifier,
    ObserveSection,
    parse_range,
)
from cognizer_ros.files.schema import Label, Names, Section, reporting


def _one_line(text: str) -> str:
    if not (text.strip() and text.isascii() and text.isprintable()):
        raise InputError(f"{text!r} should be one line of ASCII. Retype it, with plain quotes.")
    return text


def _command(text: str) -> str:
    Template.parse(_one_line(text))
    return text


def _ending(text: str) -> str:
    if not text or not text.isascii() or "\\" in text or text.isalpha():
        raise InputError(r'should be the characters that end a line, in double quotes like "\r\n".')
    return text


def _framing(text: str) -> str:
    if not re.fullmatch("[5-8][NEOMS][12]", text.upper()):
        raise InputError("should be data bits, parity and stop bits, like 8N1 or 7E2.")
    return text.upper()


_Line = Annotated[str, AfterValidator(reporting(_one_line))]
_Ending = Annotated[str, AfterValidator(reporting(_ending))]


class _Identify(Section):
    query: _Line
    expect: _Line


class _Observe(ObserveSection):
    query: _Line
    range: tuple[str, str] | None = None
    overload: Names = Field(default_factory=list)


class _Act(ActSection):
    command: Annotated[str, AfterValidator(reporting(_command))] | None = None
    choices: dict[Label, _Line] = Field(default_factory=dict)

    def resolution(self) -> Decimal:
        return Template.parse(self.command).resolution if self.command else Decimal(0)


class SerialSection(DeviceSection):
    port: Label
    baud: int = Field(9600, gt=0, le=100_000_000)
    framing: Annotated[str, AfterValidator(reporting(_framing))] = "8N1"
    write_end: _Ending = "\n"
    read_end: _Ending = "\n"
    identify: _Identify | None = None
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)
    act: Mapping[Identifier, _Act] = Field(default_factory=dict)

    def address(self) -> tuple[str, str]:
        return "port", self.port

    def reads_setpoint(self, quantity: str) -> bool:
        """In SCPI, `VOLT?` returns what `VOLT 5` set, and not what the output did."""
        commands = (c for act in self.act.values() for c in (act.command, *act.choices.values()))
        return _header(self.observe[quantity].query) in {f"{_header(c)}?" for c in commands if c}

    def make_driver(self, description: Description) -> Driver:
        if self.act and not self.identify:
            raise InputError(
                "nothing is written to an instrument that has not been identified. "
                "Add 'identify: {query: \"*IDN?\", expect: MODEL}'."
            )
        commands: dict[str, Template | Mapping[str, str]] = {}
        for name, act in self.act.items():
            if bool(act.command) == bool(act.choices):
                raise InputError(f"control '{name}' should have either 'command' or 'choices'.")
            commands[name] = Template.parse(act.command) if act.command else act.choices
        queries = {name: _query(name, observe) for name, observe in self.observe.items()}
        ends = self.write_end.encode(), self.read_end.encode()
        wiring = Wiring(self.port, self.baud, self.framing, *ends, self.timeout)
        greeting = Greeting(self.identify.query, self.identify.expect) if self.identify else None
        return SerialDriver(SerialLine(wiring, greeting), queries, commands)


def _header(command: str) -> str:
    return re.split(r"[ {]", command.strip())[0].strip(":").upper()


def _query(name: str, observe: _Observe) -> Query:
    try:
        if len(set(observe.choices.values())) < len(observe.choices):
            raise InputError("two choices have the same reply. Give each its own.")
        limits = parse_range(observe.range, observe.unit) if observe.range else None
        overloads = tuple(parse_amount(text, "") for text in observe.overload)
    except InputError as error:
        raise InputError(f"quantity '{name}': {error}") from None
    return Query(observe.query, ReplyFormat(observe.unit, observe.choices, limits, overloads))
