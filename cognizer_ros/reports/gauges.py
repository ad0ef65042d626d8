"""The geometry of values against their limits, on one line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cognizer_ros.reports.measurement import Measurement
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

    worst: Measurement
    band: tuple[float, float]
    limits: list[tuple[float, str, str]]
    """Each with its label, and the end of the label that is at that place."""
    marks: list[Mark]


def by_name(measurements: Sequence[Measurement]) -> dict[str, list[Measurement]]:
    found: dict[str, list[Measurement]] = {}
    for each in measurements:
        found.setdefault(each.name, []).append(each)
    return found


def gauges(measurements: Sequence[Measurement]) -> list[Gauge]:
    """One for each thing compared, the one nearest to failing first."""
    limited = [m for m in measurements if not m.is_part and math.isfinite(m.margin)]
    return sorted(map(_gauge, by_name(limited).values()), key=lambda gauge: gauge.worst.margin)


def _gauge(measurements: list[Measurement]) -> Gauge:
    worst, *_ = ordered = sorted(measurements, key=lambda each: each.margin)
    floor, ceiling = worst.floor, worst.ceiling
    alike = [each for each in ordered if (each.floor, each.ceiling) == (floor, ceiling)]
    shown = alike[: _MOST_MARKS - 1] + alike[_MOST_MARKS - 1 :][-1:]
    # Against a lone limit, only zero tells a wide margin from a narrow one.
    zero = 0.0 if floor is None or ceiling is None else None
    ends = (end for each in shown for end in (each.low, each.high))
    scale = Scale.around((*ends, floor, ceiling, zero), 0.35)
    band = scale.between(floor, ceiling)
    sides = ("end", "start") if zero is None and band[1] - band[0] < 30 else ("middle", "middle")
    digits = 10 if worst.has_fixed_limits else 5
    limits = [
        (place, f"{limit:.{digits}g} {worst.unit}".rstrip(), side)
        for place, limit, side in zip(band, (floor, ceiling), sides, strict=True)
        if limit is not None
    ]
    return Gauge(worst, band, limits, [mark_of(each, scale) for each in reversed(shown)])


def mark_of(measurement: Measurement, scale: Scale) -> Mark:
    low, high = scale(measurement.low), scale(measurement.high)
    return Mark(scale(measurement.value), low, high, measurement.status.value)
