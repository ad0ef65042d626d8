"""A check over a stretch of time in which quantities took several values."""

from collections.abc import Mapping, Sequence
from functools import reduce

from cognizer_ros.core.checks.check import Check, Operand
from cognizer_ros.core.interval import Interval, Truth

Spans = Mapping[str, Sequence[Operand]]
"""By name: its lowest and highest values, or each of its words."""


def truth_over(
    check: Check, operands: dict[str, Operand], spans: Spans, *, sought: bool
) -> tuple[Truth, dict[str, Operand]]:
    """`sought` if the check was surely that at some time, and its opposite if it surely never was.

    Also gives the operands that show it.
    """
    if not spans:
        return check.truth(operands), operands
    whole = {name: value for name, value in operands.items() if name not in spans}
    for name, values in spans.items():
        if intervals := [value for value in values if isinstance(value, Interval)]:
            whole[name] = reduce(Interval.hull, intervals)
    if (truth := check.truth(whole)) is not None:
        return truth, whole
    for name, values in spans.items():
        truths = [check.truth(whole | {name: value}) for value in values]
        if sought in truths:
            return sought, whole | {name: values[truths.index(sought)]}
        if name not in whole and None not in truths:  # there is nothing between two words
            return not sought, whole | {name: values[0]}
    return None, whole
