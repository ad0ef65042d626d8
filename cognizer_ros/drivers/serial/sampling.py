"""Several conversions as one reading: their mean, or in a watch the last with the extremes."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import Deadline, RefusedError, Sample

_STUDENT_T = {
    1: "636.7", 2: "31.60", 3: "12.93", 4: "8.611", 5: "6.869", 6: "5.959", 7: "5.408", 8: "5.042",
    9: "4.781", 11: "4.437", 14: "4.141", 19: "3.884", 29: "3.660", 49: "3.501", 99: "3.392",
}  # fmt: skip
"""Two-sided at 99.9 %, by degrees of freedom."""


def sampled(
    once: Callable[[], tuple[Value, bytes]],
    count: int,
    conversion_s: float,
    deadline: Deadline,
    *,
    watched: bool = False,
) -> Sample:
    """`conversion_s` is for an instrument that answers with the last conversion that it made."""
    seen, raw = [], b""
    for number in range(count):
        # The conversion under way at the start may have begun before the state had settled.
        deadline.sleep(conversion_s if number else 2 * conversion_s)
        try:
            value, heard = once()
        except RefusedError as error:
            error.raw = raw + error.raw
            raise
        seen.append((value, heard))
        raw += heard
    if watched:  # a mean would hide the one value that breaks the claim
        note = f"the last of {count}" if count > 1 else ""
        return replace(last_with_extremes(seen), raw=raw, note=note)
    values = [value for value, _ in seen]
    numbers = [value for value in values if isinstance(value, Decimal)]
    if len(numbers) < 2:
        if len({*values}) > 1:
            raise RefusedError(f"its {count} samples differ", raw)
        return Sample(values[0], raw)
    factor = Decimal(_STUDENT_T[max(freedom for freedom in _STUDENT_T if freedom < count)])
    noise = factor * statistics.stdev(numbers) / Decimal(count).sqrt()
    return Sample(statistics.mean(numbers), raw, note=f"the mean of {count}", noise=noise)


def last_with_extremes(seen: Sequence[tuple[Value, bytes]]) -> Sample:
    """Return the last of some values, with the least and the greatest, or with the other words."""
    (last, raw), raw_of = seen[-1], dict(seen)
    told = raw_of if isinstance(last, str) else dict.fromkeys((min(raw_of), max(raw_of)))
    others = tuple(Sample(value, raw_of[value]) for value in told if value != last)
    return Sample(last, raw, passed_over=others)
