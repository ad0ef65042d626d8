"""What came from outside. A reading is made from a device's reply, and from nothing else."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from cognizer_ros.core.checks.check import Operand, operand
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.report import Evidence
from cognizer_ros.core.settings import State, Value, show_value
from cognizer_ros.core.si import show_age, show_error
from cognizer_ros.core.standing import Standing


class Moment(NamedTuple):
    """Sets a reading apart from the one that its state and epoch otherwise share."""

    occasion: int = 0
    sample: int = 0
    watched: bool = False
    """The samples of this occasion also account for what came between them."""
    mark: bool = False
    """A relative quantity counts from here."""
    after: int = 0
    """An occasion that it was begun after. Without another, it is a plain read to the planner."""


ANY_MOMENT = Moment()
READ_BACK = Moment(occasion=-1)
"""Of a setting that is read back. The answer is never evidence."""


class Subject(NamedTuple):
    """What a reading is of. It says nothing about any other state or epoch."""

    quantity: str
    state: State
    epoch: int
    moment: Moment = ANY_MOMENT


@dataclass(frozen=True, eq=False)
class Reading:
    id: int
    channel: Channel
    subject: Subject
    value: Value
    standing: Standing
    raw: bytes = b""
    at_s: float = 0.0
    note: str = ""
    passed_over: tuple["Reading", ...] = ()
    """The extremes, or the other words, since the sample before it."""
    frame: str = ""
    """The ticket for an image that its device still holds, in place of `raw`."""
    noise: Decimal = Decimal(0)
    source_run: str = ""
    """The earlier run that took it, `age_s` before this one used it."""
    age_s: float = 0.0
    asked_s: float = 0.0
    """It was taken between this time and `at_s`."""
    unbroken: bool = False
    """Its driver saw every value since the sample before it in the same watch."""

    @property
    def error(self) -> Decimal:
        return self.channel.error(self.value, self.noise)

    @cached_property
    def operand(self) -> Operand:
        return operand(self.value, self.channel.unit, self.error)

    def counts(self, required: Standing) -> bool:
        return self.standing >= required and self.channel.counts(required)

    @cached_property
    def evidence(self) -> Evidence:
        channel, value = self.channel, self.value
        low = high = None
        if not isinstance(value, str):
            error = self.error
            low, high = float(value - error), float(value + error)
        return Evidence(
            id=self.id,
            quantity=channel.quantity,
            value=value,
            unit=channel.unit,
            low=low,
            high=high,
            channel=channel.name,
            standing=self.standing,
            commanded=self.subject.state.settings,
            epoch=self.subject.epoch,
            at_s=self.at_s,
            note=self.note,
            source_run=self.source_run,
            age_s=self.age_s,
        )

    def __str__(self) -> str:
        if self.passed_over and not self.subject.moment.watched:
            return self._over_a_stretch()
        shown = f"{self.channel.name} = {show_value(self.value, self.channel.unit)}"
        shown += show_error(self.error, self.channel.unit)
        shown += f" (read {show_age(self.age_s)} ago)" if self.source_run else ""
        others = (show_value(other.value, self.channel.unit) for other in self.passed_over)
        return f"{shown} (just before: {', '.join(others)})" if self.passed_over else shown

    def _over_a_stretch(self) -> str:
        """Of a recording, where the last value says no more than the others."""
        unit, readings = self.channel.unit, (self, *self.passed_over)
        values = [show_value(value, unit) for value in sorted(each.value for each in readings)]
        if isinstance(self.value, str):
            return f"{self.channel.name} = {' or '.join(values)}"
        error = show_error(max(each.error for each in readings), unit)
        return f"{self.channel.name} = {values[0]} to {values[-1]}{error}"


@dataclass(frozen=True, eq=False)
class Refusal:
    """A channel was asked and gave no value."""

    channel: Channel
    subject: Subject
    reason: str
    raw: bytes = b""

    def __str__(self) -> str:
        return f"{self.channel.name} gave no value: {self.reason}"
