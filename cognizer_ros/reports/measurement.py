"""An interval beside the limits that it was held to."""

import math
from typing import NamedTuple

from cognizer_ros.core.report import Evidence, Status
from cognizer_ros.core.settings import Settings, show_estimate
from cognizer_ros.core.si import from_float


class Measurement(NamedTuple):
    """An interval, and the limits that it was held to."""

    name: str
    unit: str
    low: float
    high: float
    floor: float | None
    ceiling: float | None
    commanded: Settings
    readings: tuple[Evidence, ...]
    is_part: bool = False
    """It is one point of a total across a sweep."""
    has_fixed_limits: bool = True
    """They depend on no reading."""
    is_strict: bool = False
    """A value on a limit breaks it."""
    is_early: bool = False
    """It came before an `eventually` had come true, and so counts for nothing."""

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2

    @property
    def shown(self) -> str:
        return show_interval(self.low, self.high, self.unit)

    @property
    def status(self) -> Status:
        """Where it lies. Its claim may ask for more than that."""
        if self.is_early:
            return Status.NOT_RUN
        floor, ceiling = open_ended(self.floor, self.ceiling)
        room = min(self.high - floor, ceiling - self.low)
        if room < 0 or (room == 0 and self.is_strict):
            return Status.FAILED
        return Status.PASSED if floor <= self.low and self.high <= ceiling else Status.INCONCLUSIVE

    @property
    def margin(self) -> float:
        """From its value to the nearer limit, as a share of half the band or of a lone limit."""
        floor, ceiling, value = self.floor, self.ceiling, self.value
        if self.is_early:
            return math.inf
        if floor is not None and ceiling is not None:
            return min(value - floor, ceiling - value) / ((ceiling - floor) / 2 or 1)
        if floor is not None:
            return (value - floor) / (abs(floor) or 1)
        return math.inf if ceiling is None else (ceiling - value) / (abs(ceiling) or 1)


def open_ended(floor: float | None, ceiling: float | None) -> tuple[float, float]:
    return -math.inf if floor is None else floor, math.inf if ceiling is None else ceiling


def show_interval(low: float, high: float, unit: str) -> str:
    ends = from_float(low), from_float(high)
    return show_estimate((ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2, unit)
