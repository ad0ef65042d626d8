"""The geometry of values against their limits, on one line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cognizer_ros.core.report import Comparison, Scope, Status
from cognizer_ros.reports.measurement import show_measured
from cognizer_ros.reports.scale import Scale

_MOST_MARKS = 12


class Mark(NamedTuple):
    at: float
    low: float
    high: float
    status: str


@dataclass(frozen=True)
class Gauge:
    """Places are in per cent of its width."""

    words: str
    """The name and the value of its worst mark."""
    band: tuple[float, float]
    limits: list[tuple[float, str, str]]
    """Each with its label, and the end of the label that is at that place."""
    marks: list[Mark]


def gauges(comparisons: Sequence[Comparison]) -> list[Gauge]:
    """Return one for each thing that was held to limits, the one nearest to failing first."""
    by_name: dict[str, list[Comparison]] = {}
    for each in sorted(comparisons, key=lambda each: each.closeness):
        if each.margin is not None and each.scope is not Scope.PART:
            by_name.setdefault(each.name, []).append(each)
    return [*map(_gauge, by_name.values())]


def _gauge(worst_first: list[Comparison]) -> Gauge:
    worst = worst_first[0]
    if worst.status is not Status.NOT_RUN:  # what does not count is shown only if nothing does
        worst_first = [each for each in worst_first if each.status is not Status.NOT_RUN]
    floor, ceiling = worst.low_limit, worst.high_limit
    alike = [each for each in worst_first if (each.low_limit, each.high_limit) == (floor, ceiling)]
    shown = alike[: _MOST_MARKS - 1] + alike[_MOST_MARKS - 1 :][-1:]
    # Against a lone limit, only zero tells a wide margin from a narrow one.
    zero = 0.0 if floor is None or ceiling is None else None
    ends = (end for each in shown for end in (each.low, each.high))
    scale = Scale.around((*ends, floor, ceiling, zero), 0.35)
    band = scale.between(floor, ceiling)
    sides = ("end", "start") if zero is None and band[1] - band[0] < 30 else ("middle", "middle")
    digits = 10 if worst.fixed_limits else 5
    limits = [
        (place, f"{limit:.{digits}g} {worst.unit}".rstrip(), side)
        for place, limit, side in zip(band, (floor, ceiling), sides, strict=True)
        if limit is not None
    ]
    words = f"{worst.name} = {show_measured(worst)}"
    return Gauge(words, band, limits, [mark_of(each, scale) for each in reversed(shown)])


def mark_of(comparison: Comparison, scale: Scale) -> Mark:
    low, high = scale(comparison.low), scale(comparison.high)
    return Mark(scale(comparison.value), low, high, comparison.status.value)
