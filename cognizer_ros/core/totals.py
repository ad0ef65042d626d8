"""The `spread`, `min` and `max` of a claim across its sweep."""

from collections.abc import Iterable, Sequence
from statistics import median

from cognizer_ros.core.checks.check import Operand, Operands, Total
from cognizer_ros.core.interval import Interval


def totals_over(totals: Iterable[Total], points: Sequence[Operands], breadth: int) -> Operands:
    """`points` are those that were measured, of `breadth` in all."""
    found: dict[str, Operand] = {}
    for total in totals:
        if values := [v for point in points if isinstance(v := total.of.value(point), Interval)]:
            found[total.name] = total.over(values, is_complete=len(values) == breadth)
    return found


def most_telling(total: Total, points: Sequence[Operands]) -> int:
    """The index of the point at which to look for a cause: the extreme, or the odd one out."""
    values = {index: total.of.value(point) for index, point in enumerate(points)}
    middles = {index: v.low + v.high for index, v in values.items() if isinstance(v, Interval)}
    if not middles:
        return 0
    usual = median(middles.values())
    sign = {"min": -1, "max": 1}.get(total.operator)
    # Of two that are equally odd, the later is further along the sweep.
    return max(middles, key=lambda i: (sign * middles[i] if sign else abs(middles[i] - usual), i))
