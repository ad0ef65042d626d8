"""The keys of `driver: modbus` in a rig file."""

from collections.abc import Mapping
from decimal import ROUND_DOWN, Decimal
from typing import Annotated

from pydantic import BeforeValidator, Field

from cognizer_ros.core.devices import Control, Description
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.modbus.driver import ModbusDriver, Model, Source, Target
from cognizer_ros.drivers.modbus.registers import Kind, Place, Table
from cognizer_ros.drivers.serial.port import BITS_PER_BYTE
from cognizer_ros.drivers.serial.port_schema import PortObserve, PortSection
from cognizer_ros.files.device_schema import ActSection, Identifier
from cognizer_ros.files.schema import ONE_OR_MORE, Section, reporting

_SILENT_BYTES, _LEAST_SILENCE_S = 3.5, 0.00175
"""Only silence parts two RTU frames, and pymodbus leaves it to its caller."""


def _whole(text: object) -> int:
    try:
        return int(str(text), 16 if str(text).lower().startswith("0x") else 10)
    except ValueError:
        raise InputError("should be a whole number, like 18 or 0x12.") from None


def _scale(text: object) -> Decimal:
    if (scale := parse_amount(str(text), "")) <= 0:
        raise InputError("should be more than 0, like 0.01.")
    return scale


_Word = Annotated[int, Field(ge=0, le=0xFFFF), BeforeValidator(reporting(_whole))]


class _Addressed(Section):
    number: _Word = Field(alias="register")
    """Counted from 0."""
    table: Table = "holding"
    """The kind of register."""


class _Identify(_Addressed):
    expect: Annotated[list[_Word], ONE_OR_MORE]
    """The register must hold one of these."""
    serial_register: _Word | None = None
    """The first of two registers that hold its serial number."""


class _Placed(_Addressed):
    type: Kind = "u16"
    """How the value is encoded."""
    low_word_first: bool = False
    """Of a value in two registers."""
    scale: Annotated[Decimal, BeforeValidator(reporting(_scale))] = Decimal(1)
    """One count, in its unit."""

    def place(self) -> Place:
        place = Place(self.number, self.table, self.type, self.low_word_first)
        if place.is_bit and self.type != "u16":
            raise InputError(f"a {self.table} is one bit. Remove 'type'.")
        return place

    def registers(self) -> set[tuple[Table, int]]:
        count = Place(self.number, self.table, self.type).words
        return {(self.table, self.number + offset) for offset in range(count)}


class _Observe(PortObserve, _Placed):
    bit: Annotated[int, Field(ge=0, le=31)] | None = None
    """The one bit that is its value, counted from 0."""


class _Act(ActSection, _Placed):
    read_back: bool = True
    """It is read back after each write, and after readings. False for one that clears itself."""

    def resolution(self) -> Decimal:
        return Decimal(0) if self.type == "f32" else self.scale

    def is_read_back(self) -> bool:
        return self.read_back


class ModbusSection(PortSection):
    device_id: int = Field(1, ge=1, le=247, alias="address")
    """On the bus."""
    identify: _Identify | None = None
    """How to tell that it is the right instrument. Needed for act."""
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)
    act: Mapping[Identifier, _Act] = Field(default_factory=dict)

    def reads_setpoint(self, quantity: str) -> bool:
        read = self.observe[quantity].registers()
        return any(not read.isdisjoint(act.registers()) for act in self.act.values())

    def make_driver(self, description: Description) -> ModbusDriver:
        try:
            from cognizer_ros.drivers.modbus.link import ModbusLink
        except ImportError:
            raise InputError("Modbus needs pymodbus 3.11 or later. Install it with pip.") from None
        if self.act:
            self.require_identified(bool(self.identify), "{register: 0, expect: MODEL}")
        sources, targets = {}, {}
        for name, keys in self.observe.items():
            with about(f"quantity '{name}'"):
                if keys.bit is not None and keys.bit >= keys.place().bits:
                    raise InputError(f"has no bit {keys.bit}. Check 'type', and count from 0.")
                codes, bounds = _codes(keys.choices), keys.bounds()
                sources[name] = Source(
                    keys.place(), keys.scale, keys.bit, codes, bounds, keys.samples
                )
        for control in description.controls:
            with about(f"control '{control.name}'"):
                targets[control.name] = _target(self.act[control.name], control)
        model = None
        if identify := self.identify:
            at, table = identify.serial_register, identify.table
            serial_number = None if at is None else Place(at, table, "u32")
            model = Model(Place(identify.number, table), tuple(identify.expect), serial_number)
        check = self.make_serial_number_check(is_given=bool(model and model.serial_number))
        silence_s = max(_SILENT_BYTES * BITS_PER_BYTE / self.baud, _LEAST_SILENCE_S)
        link = ModbusLink(self.make_port(binary=True, least_gap_s=silence_s))
        return ModbusDriver(link, self.device_id, model, check, sources, targets, self.conversion)


def _codes(choices: Mapping[str, str]) -> dict[str, Decimal]:
    with about("each choice"):
        return {word: Decimal(_whole(code)) for word, code in choices.items()}


def _target(keys: _Act, control: Control) -> Target:
    if keys.table not in ("holding", "coil") or keys.type == "sign_and_u16":
        raise InputError("only a coil, or a plain number in a holding register, can be written.")
    target = Target(keys.place(), keys.scale, _codes(keys.choices), keys.read_back, control.safe)
    ends = ((end / keys.scale).to_integral_value(ROUND_DOWN) for end in (control.low, control.high))
    for value in control.choices or ends:
        target.words(value if isinstance(value, str) else value * keys.scale)
    return target
