"""The keys that all devices on a serial port have in a rig file."""

import os
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.port import Port, Wiring
from cognizer_ros.drivers.serial.serial_number import SerialNumberCheck
from cognizer_ros.files.device_schema import DeviceSection, ObserveSection, parse_range
from cognizer_ros.files.schema import Label, Names, Seconds, reporting

MAX_SAMPLES = 1000


def _framing(text: str) -> str:
    if not re.fullmatch("[5-8][NEOMS][12]", text.upper()):
        raise InputError("should be data bits, parity and stop bits, like 8N1 or 7E2.")
    return text.upper()


class PortObserve(ObserveSection):
    range: tuple[str, str] | None = None
    """[low, high]. A reply outside it gives no value."""
    overload: Names = Field(default_factory=list)
    """Numbers by which the instrument says so."""
    samples: int = Field(1, ge=1, le=MAX_SAMPLES)
    """How many conversions to take the mean of. In a watch, each is judged."""

    def bounds(self) -> Bounds:
        if len(set(self.choices.values())) < len(self.choices):
            raise InputError("two choices have the same reply. Give each its own.")
        limits = parse_range(self.range, self.unit) if self.range else None
        return Bounds(self.unit, limits, tuple(parse_amount(text, "") for text in self.overload))


class PortSection(DeviceSection):
    port: Label
    """Such as /dev/ttyUSB0, or a link in /dev/serial/by-id."""
    baud: int = Field(9600, gt=0, le=100_000_000)
    """Bits a second."""
    framing: Annotated[str, AfterValidator(reporting(_framing))] = "8N1"
    """Data bits, parity and stop bits, such as 8N1."""
    flow: Literal["none", "rtscts", "xonxoff"] = "none"
    """Flow control."""
    gap: Seconds = 0.0
    """The quiet that it needs before each command."""
    conversion: Seconds = 0.0
    """The period of a meter that answers with its last conversion."""
    serial_number: Label | None = None
    """Its identity must hold this too, which tells it from others of its model."""

    def link_keys(self) -> set[str]:
        return super().link_keys() | {"port", "baud", "framing", "flow", "gap", "serial_number"}

    def address(self) -> tuple[str, str]:
        return "port", os.path.realpath(self.port)

    def make_port(self, *, binary: bool, least_gap_s: float = 0.0) -> Port:
        if binary and self.flow == "xonxoff":
            raise InputError("XON/XOFF would drop bytes from its binary replies. Remove 'flow'.")
        gap_s = max(self.gap, least_gap_s)
        return Port(
            Wiring(self.port, self.baud, self.framing, self.flow, self.timeout, gap_s, binary)
        )

    def make_serial_number_check(self, *, is_given: bool) -> SerialNumberCheck:
        """`is_given` tells whether the rig says how to ask for a serial number."""
        if self.serial_number and not is_given:
            raise InputError("has a 'serial_number', but no 'identify' that gives one. Add it.")
        return SerialNumberCheck(self.port, self.serial_number)

    def require_identified(self, is_identified: bool, example: str) -> None:
        if not is_identified:
            raise InputError(
                "nothing is written to an instrument that has not been identified. "
                f"Add 'identify: {example}'."
            )
