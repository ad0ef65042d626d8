"""Several conversions as one reading, whose interval takes in their noise."""

import statistics
from collections.abc import Callable
from decimal import Decimal

from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import Deadline, RefusedError, Sample

_STUDENT_T = {
    1: "636.7", 2: "31.60", 3: "12.93", 4: "8.611", 5: "6.869", 6: "5.959", 7: "5.408", 8: "5.042",
    9: "4.781", 11: "4.437", 14: "4.141", 19: "3.884", 29: "3.660", 49: "3.501", 99: "3.392",
}  # fmt: skip
"""Two-sided at 99.9 %, by degrees of freedom."""


def sampled(
    once: Callable[[], tuple[Value, bytes]], count: int, conversion_s: float, deadline: Deadline
) -> Sample:
    """`conversion_s` is for an instrument that answers with the last conversion that it made."""
    values, raw = [], b""
    for number in range(count):
        # The conversion under way at the start may have begun before the state had settled.
        deadline.sleep(conversion_s if number else 2 * conversion_s)
        try:
            value, heard = once()
        except RefusedError as error:
            error.raw = raw + error.raw
            raise
        values.append(value)
        raw += heard
    numbers = [value for value in values if isinstance(value, Decimal)]
    if len(numbers) < 2:
        if len({*values}) > 1:
            raise RefusedError(f"its {count} samples differ", raw)
        return Sample(values[0], raw)
    factor = Decimal(_STUDENT_T[max(freedom for freedom in _STUDENT_T if freedom < count)])
    noise = factor * statistics.stdev(numbers) / Decimal(count).sqrt()
    return Sample(statistics.mean(numbers), raw, note=f"the mean of {count}", noise=noise)
