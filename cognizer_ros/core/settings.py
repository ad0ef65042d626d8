"""What controls are commanded to be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from cognizer_ros.core.si import from_float, show_amount, show_error

Value = Decimal | str
"""A number in the unit of its channel or control, or one of its choices."""


def value_of(plain: str | float) -> Value:
    """From what JSON, SQLite or a ROS message holds."""
    return plain if isinstance(plain, str) else from_float(plain)


def show_value(value: Value, unit: str) -> str:
    return value if isinstance(value, str) else show_amount(value, unit)


def show_estimate(value: Value, error: Decimal, unit: str) -> str:
    """To no more digits than its error leaves meaning in."""
    if error and not isinstance(value, str):
        value = Decimal(f"{value:.{min(10, max(1, value.adjusted() - error.adjusted() + 2))}g}")
    return show_value(value, unit) + show_error(error, unit)


@dataclass(frozen=True)
class Setting:
    control: str
    value: Value
    unit: str = ""

    @cached_property
    def shown(self) -> str:
        return show_value(self.value, self.unit)

    def __str__(self) -> str:
        return f"{self.control} = {self.shown}"


Settings = tuple[Setting, ...]
"""In the order written, which is the order in which they are set."""


def show_settings(settings: Iterable[Setting]) -> str:
    return ", ".join(map(str, settings))


def overlay(base: Settings, top: Settings) -> Settings:
    """`top` over `base`, keeping both written orders, and that of `top` where they conflict."""
    if not base or not top:
        return base or top
    order = [setting.control for setting in base]
    successor = len(order)
    for setting in reversed(top):
        if setting.control in order[:successor]:
            successor = order.index(setting.control)
            continue
        if setting.control in order:
            order.remove(setting.control)
        order.insert(successor, setting.control)
    latest = {setting.control: setting for setting in base + top}
    return tuple(latest[control] for control in order)


def joined(first: Settings, second: Settings, within: Settings) -> Settings:
    """`second` over `first`. Nobody wrote one ahead of the other, so `within` decides that."""
    if not first or not second:
        return first or second
    controls = {setting.control for setting in first + second}
    return tuple(s for s in overlay(overlay(within, first), second) if s.control in controls)


def without(settings: Settings, others: Settings) -> Settings:
    controls = {other.control for other in others}
    return tuple(setting for setting in settings if setting.control not in controls)


@dataclass(frozen=True)
class Point:
    """One point of a sweep. A claim without a sweep has one point, with no settings."""

    settings: Settings = ()
    repeat: int = 0
    """How often the sweep has had these settings before."""


NO_SWEEP = Point()


@dataclass(frozen=True)
class State:
    """A setting for every control that the task names. Order does not tell two states apart."""

    settings: Settings = field(compare=False)
    _identity: frozenset[Setting] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_identity", frozenset(self.settings))

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def values(self) -> Mapping[str, Value]:
        return {setting.control: setting.value for setting in self.settings}
