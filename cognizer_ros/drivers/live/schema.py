"""The rig keys of a quantity that comes from a running source. Each kind takes only some."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.si import parse_amount, parse_unit
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.files.device_schema import ObserveSection, parse_range
from cognizer_ros.files.schema import PositiveSeconds, Seconds, reporting

READS_AT_ONCE = 8
"""Below the ten requests that a ROS service queues."""
USUAL_WAIT_S = 0.05
"""The first estimate of a price: half the period of a 10 Hz sensor."""
YES_OR_NO = ("true", "false")
_ALWAYS = frozenset({*ObserveSection.model_fields, "range"})


@dataclass(frozen=True)
class Kind:
    """One way to read, and the keys that go with it."""

    name: str
    needs: str = ""
    takes: str = ""
    unit: str | None = None
    """What it gives, if that is fixed. The rig may ask for another unit of the same dimension."""
    choices: tuple[str, ...] = ()


def _number(text: object) -> Decimal:
    return parse_amount(str(text), "")


class LiveObserve(ObserveSection):
    read: str | None = None
    """What to work out from the messages or frames."""
    field: str | None = None
    """Which part of it, such as pose.position.x."""
    range: tuple[str, str] | None = None
    """[low, high]. A value outside it is refused."""
    scale: Annotated[Decimal, BeforeValidator(reporting(_number))] = Decimal(1)
    """Multiplies what the source sends."""
    text: bool = False
    """It gives any text."""
    latency: Seconds | None = None
    """How long after the fact the source may stamp a message."""
    period: PositiveSeconds | None = None
    """The usual time between messages, for a source that is too irregular for it to be learned."""
    steady: bool = False
    """The source repeats itself exactly at rest, and is not frozen then."""

    @classmethod
    @abstractmethod
    def kind_of(cls, keys: Mapping[str, Any]) -> Kind:
        """May raise `InputError`."""

    @property
    def kind(self) -> Kind:
        return self.kind_of(self.model_dump(exclude_unset=True, by_alias=True))

    def gauge(self) -> Gauge:
        limits = parse_range(self.range, self.unit) if self.range else None
        return Gauge(self.unit, self.choices, self.scale, limits)

    def vet(self) -> None:
        """Raises `InputError` for values that do not go together."""
        kind = self.kind
        fixed = None if kind.unit is None else parse_unit(kind.unit).dimension
        if fixed is not None and (self.choices or parse_unit(self.unit).dimension != fixed):
            raise InputError(f"{kind.name} is a number in {kind.unit or 'no unit'}. Give it so.")
        if kind.choices and not {*self.choices.values()} <= {*kind.choices}:
            raise InputError(f"{kind.name} has other choices. {suggest('', kind.choices)}")
        if self.choices and (self.range or self.scale != 1):
            raise InputError("a word has no 'range' or 'scale'. Remove it.")
        if not self.scale:
            raise InputError("a scale of 0 would hide the value. Give another.")
        self.gauge()

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        known = {field.alias or name for name, field in cls.model_fields.items()}
        is_well_formed = isinstance(data, dict) and {*data} <= known and all(data.values())
        return reporting(cls._complete)(data) if is_well_formed else data

    @classmethod
    def _complete(cls, keys: dict[str, Any]) -> dict[str, Any]:
        kind = cls.kind_of(keys)
        if missing := [key for key in kind.needs.split() if key not in keys]:
            raise InputError(f"{kind.name} needs '{missing[0]}'. Add it.")
        if spare := sorted({*keys} - _ALWAYS - {*kind.needs.split(), *kind.takes.split()}):
            raise InputError(f"'{spare[0]}' means nothing for {kind.name}. Remove it.")
        choices = [ANY_TEXT] if str(keys.get("text")).lower() == "true" else list(kind.choices)
        defaults = {"choices": choices} if choices else {"unit": kind.unit} if kind.unit else {}
        return defaults | keys

    @model_validator(mode="after")
    def _vetted(self) -> "LiveObserve":
        reporting(type(self).vet)(self)
        return self
