"""Stamps and rates, of live messages and of recorded ones."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from cognizer_ros.drivers.base import RefusedError

Tick = tuple[float, int | None]
"""When a message came, and the number that its publisher gave it."""
BY_RECEIPT = "To go by the time of receipt, say 'stamps: receipt'"
AHEAD_S = 0.25
_ANOTHER_CLOCK_S = 3600.0


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def stamp_of(message: Any) -> float | None:
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    return seconds(stamp) if hasattr(stamp, "nanosec") else None


def age_of(stamp: float, arrived: float, ahead_s: float = AHEAD_S, raw: bytes = b"") -> float:
    if not stamp:
        problem = "its stamp is zero, so its time is unknown"
    elif abs(age_s := arrived - stamp) > _ANOTHER_CLOCK_S:
        problem = f"its stamp, {stamp:.3f} s, is on another clock"
    elif age_s < -ahead_s:
        problem = f"its stamp is {-age_s:.3g} s in the future, so the clocks differ"
    else:
        return max(0.0, age_s)
    raise RefusedError(f"{problem}. {BY_RECEIPT}", raw)


def rate_of(ticks: Sequence[Tick], elapsed_s: float, *, numbered: bool) -> float:
    if len(ticks) < 2:
        return len(ticks) / elapsed_s
    # What was sent counts, also where a best-effort link dropped it.
    periods = sum(
        max(1, later - earlier) if numbered and earlier and later else 1
        for (_, earlier), (_, later) in pairwise(ticks)
    )
    span_s = max(ticks[-1][0] - ticks[0][0], 1e-9)
    # A burst and then nothing is not a high rate. Two periods may lie outside the span.
    unseen = 2 * periods / (len(ticks) - 1)
    return min(periods / span_s, (periods + unseen) / elapsed_s)
