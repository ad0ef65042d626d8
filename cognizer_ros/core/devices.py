"""What a device says about itself: its channels and its controls."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.settings import Setting, Settings, Value, show_value
from cognizer_ros.core.si import parse_amount, parse_unit, show_amount
from cognizer_ros.core.standing import Standing

CANCEL = "cancel"
"""The safe value of a control that sends a goal."""


@dataclass(frozen=True)
class Channel:
    """One way to read one quantity."""

    device: str
    quantity: str
    unit: str = ""
    choices: tuple[str, ...] = ()
    accuracy_relative: Decimal = Decimal(0)
    accuracy_absolute: Decimal = Decimal(0)
    via: Settings = ()
    standing: Standing = Standing.MEASURED
    setpoint: bool = False
    relative: bool = False
    """It reads a change since a mark."""
    price_s: float = 0.0
    priced: bool = False
    keeps_s: float = 0.0
    """How long a reading serves later runs on the same subject."""
    role: str = ""
    """What its quantity is in the system, for patterns."""
    group: str = ""
    """The part of the system that it has that role in."""
    fed_by: str = ""
    """The quantity one stage upstream."""
    definition: str = ""
    """A digest of the rig's keys that say how it is read. A kept reading needs the same one."""

    @cached_property
    def name(self) -> str:
        return f"{self.device}.{self.quantity}"

    def error(self, value: Value, noise: Decimal = Decimal(0)) -> Decimal:
        """How far a reading of `value` may be from the truth, both in this channel's unit."""
        if isinstance(value, str):
            return Decimal(0)
        return self.accuracy_relative * abs(value) + self.accuracy_absolute + noise

    def coarseness(self, near: Decimal = Decimal(1)) -> Decimal:
        """The error around `near`, both in SI, so that channels can be compared."""
        absolute = self.accuracy_absolute * parse_unit(self.unit).factor
        return self.accuracy_relative * abs(near) + absolute

    def counts(self, required: Standing) -> bool:
        """Whether its readings may verify or refute."""
        return self.standing >= required and not self.setpoint


@dataclass(frozen=True)
class Control:
    """One thing that can be set."""

    device: str
    name: str
    unit: str = ""
    choices: tuple[str, ...] = ()
    low: Decimal = Decimal(0)
    high: Decimal = Decimal(0)
    resolution: Decimal = Decimal(0)
    safe: Value | None = None
    """`None` for `safe: hold`."""
    settle_s: float = 0.0
    max_time_s: float = 0.0
    """The longest that it may be away from safe. A control that has one is a motion."""
    affects: tuple[str, ...] = ()
    price_s: float = 0.0
    role: str = ""
    group: str = ""
    open_to_models: bool = False
    read_back: bool = False
    """Its device can be asked whether the setting still stands, by observing the control's name."""

    def parse(self, text: str) -> Setting:
        is_word = self.choices or text == self.safe
        return self.setting(text if is_word else parse_amount(text, self.unit))

    def setting(self, value: Value) -> Setting:
        """`value` as a setting, if this control can take it."""
        shown = show_value(value, self.unit)
        if isinstance(value, str) and value == self.safe:
            pass  # as CANCEL is for a goal that is a number
        elif ANY_TEXT in self.choices:
            if not isinstance(value, str) or not value:
                raise InputError(f"{self.name} takes text. Give it some.")
        elif self.choices:
            if value not in self.choices:
                raise InputError(f"{self.name} cannot be '{shown}'. {suggest(shown, self.choices)}")
        elif isinstance(value, str) or not value.is_finite() or not self.low <= value <= self.high:
            low, high = (show_amount(end, self.unit) for end in (self.low, self.high))
            raise InputError(f"{shown} is out of range for {self.name}. Use {low} to {high}.")
        elif self.resolution and (steps := value / self.resolution) != steps.to_integral_value():
            step = show_amount(self.resolution, self.unit)
            raise InputError(f"{self.name} cannot be set to {shown}. Use a multiple of {step}.")
        return Setting(self.name, value, self.unit)

    @cached_property
    def channel(self) -> Channel:
        """How its setting is read back."""
        price_s = max(0.0, self.price_s - self.settle_s)
        return Channel(self.device, self.name, self.unit, setpoint=True, price_s=price_s)

    @property
    def is_goal(self) -> bool:
        return self.safe == CANCEL and bool(self.max_time_s)

    @property
    def safe_setting(self) -> Setting | None:
        return None if self.safe is None else Setting(self.name, self.safe, self.unit)


@dataclass(frozen=True)
class Interlock:
    """A check over controls that must hold after every command."""

    name: str
    check: str


@dataclass(frozen=True)
class Description:
    name: str
    rig: str = ""
    peers: tuple[str, ...] = ()
    instance: str = ""
    identity: str = ""
    fault: str = ""
    timeout_s: float = 1.0
    reads_at_once: int = 1
    is_robot: bool = False
    """Its controls are independent, so those that a task does not name are left alone."""
    channels: tuple[Channel, ...] = ()
    controls: tuple[Control, ...] = ()
    interlocks: tuple[Interlock, ...] = ()
    unmeasured: tuple[Channel, ...] = ()
    """Quantities of the rig that no device reads."""
    revision: str = ""
    """Changes when anything here does, prices aside."""
