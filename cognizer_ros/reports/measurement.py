"""A comparison from a report, with the readings that it cites and the words for it."""

from typing import NamedTuple

from cognizer_ros.core.report import Comparison, Evidence
from cognizer_ros.core.settings import show_estimate
from cognizer_ros.core.si import from_float


class Measurement(NamedTuple):
    comparison: Comparison
    readings: tuple[Evidence, ...]

    @property
    def at_s(self) -> float:
        """The time at which its last reading came."""
        return max(reading.at_s for reading in self.readings)


def show_interval(low: float, high: float, unit: str) -> str:
    ends = from_float(low), from_float(high)
    return show_estimate((ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2, unit)


def show_measured(comparison: Comparison) -> str:
    return show_interval(comparison.low, comparison.high, comparison.unit)


def show_comparison(of: Comparison) -> str:
    """Return a line such as `n = 0, must be above 0 and at most 5, margin 0`."""

    def amount(number: float, digits: int = 10) -> str:
        return f"{number + 0.0:.{digits}g} {of.unit}".rstrip()

    limits = {
        "above" if of.low_strict else "at least": of.low_limit,
        "below" if of.high_strict else "at most": of.high_limit,
    }
    words = " and ".join(f"{word} {amount(at)}" for word, at in limits.items() if at is not None)
    held = "" if of.margin is None else f", must be {words}, margin {amount(of.margin, 3)}"
    return f"{of.name} = {show_measured(of)}{held}"
