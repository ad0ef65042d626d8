"""The distribution of one measurement over many subjects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Z_95 = 1.959964
_BINS, _BINS_BEYOND_A_LIMIT = 30, 5


@dataclass(frozen=True)
class Histogram:
    """Equal bins from `low` to `high`, with any limit on an edge between two."""

    low: float
    high: float
    counts: tuple[int, ...]
    below: int
    above: int


@dataclass(frozen=True)
class Distribution:
    count: int
    mean: float
    deviation: float | None
    least: float
    greatest: float
    outside: int
    cpk: float | None
    cpk_low: float | None
    """With `cpk_high`, its 95 % interval if the values are normally distributed."""
    cpk_high: float | None
    histogram: Histogram


def distribution(
    values: Sequence[float], floor: float | None, ceiling: float | None, outside: int = 0
) -> Distribution:
    """`outside` is how many of the values their checks found to break a limit."""
    count, least, greatest = len(values), min(values), max(values)
    mean = least if least == greatest else math.fsum(values) / count
    squares = math.fsum((value - mean) ** 2 for value in values)
    deviation = math.sqrt(squares / (count - 1)) if count > 1 else None
    room = min(
        math.inf if floor is None else mean - floor, math.inf if ceiling is None else ceiling - mean
    )
    cpk = cpk_low = cpk_high = None
    if deviation and math.isfinite(room):
        cpk = room / (3 * deviation)
        doubt = Z_95 * math.sqrt(1 / (9 * count) + cpk**2 / (2 * (count - 1)))  # Bissell's
        cpk_low, cpk_high = cpk - doubt, cpk + doubt
    histogram = _histogram(values, floor, ceiling)
    return Distribution(
        count, mean, deviation, least, greatest, outside, cpk, cpk_low, cpk_high, histogram
    )


def _histogram(values: Sequence[float], floor: float | None, ceiling: float | None) -> Histogram:
    """A dead board falls off its ends, or it would squeeze the good ones into one bin."""
    if floor is not None and ceiling is not None and floor < ceiling:
        width = (ceiling - floor) / (_BINS - 2 * _BINS_BEYOND_A_LIMIT)
        low = floor - _BINS_BEYOND_A_LIMIT * width
    else:
        limit = ceiling if floor is None else floor
        ordered = sorted(values)
        lower, middle, upper = (ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3))
        reach = math.inf if limit is None else max(1.5 * abs(limit - middle), 4 * (upper - lower))
        near = [value for value in ordered if abs(value - middle) <= reach]
        ends = [near[0], near[-1], *([] if limit is None else [limit])]
        width = (max(ends) - min(ends) or abs(ends[0]) or 1.0) / (_BINS - 4)
        low = min(ends) - width if max(ends) > min(ends) else ends[0] - width * _BINS / 2
        if limit is not None:
            low = limit - width * math.ceil((limit - low) / width)
    counts = [0] * (_BINS + 2)
    for value in values:
        counts[min(max(math.floor((value - low) / width), -1), _BINS) + 1] += 1
    return Histogram(low, low + _BINS * width, tuple(counts[1:-1]), counts[0], counts[-1])


def share_interval(part: int, whole: int) -> tuple[float, float]:
    """Wilson's, at 95 %."""
    middle = (part + Z_95**2 / 2) / (whole + Z_95**2)
    half = Z_95 * math.sqrt(part * (whole - part) / whole + Z_95**2 / 4) / (whole + Z_95**2)
    return max(0.0, middle - half), min(1.0, middle + half)
