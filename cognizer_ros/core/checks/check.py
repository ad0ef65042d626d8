"""A bound check, evaluated over intervals in three-valued logic."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from cognizer_ros.core.checks.syntax import Apply, Name, Node, Number, Word
from cognizer_ros.core.interval import Interval, Truth, negate
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_unit

Operand = Interval | str
Operands = Mapping[str, Operand]
"""By name, numbers in SI. A name that is absent is unknown."""
UNBOUNDED = Decimal("1e999")
"""Not infinity, which cannot be multiplied by zero."""
_LARGEST_FLOAT = Decimal("1e308")

_UNARY: dict[str, Callable[[Interval], Interval]] = {"neg": operator.neg, "abs": operator.abs}
_BINARY: dict[str, Callable[[Interval, Interval], Interval | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": Interval.lesser,
    "max": Interval.greater,
}
_COMPARE: dict[str, Callable[[Interval, Interval], Truth]] = {
    "<": Interval.is_below,
    ">": lambda left, right: right.is_below(left),
    "<=": lambda left, right: negate(right.is_below(left)),
    ">=": lambda left, right: negate(left.is_below(right)),
    "==": Interval.equals,
    "!=": lambda left, right: negate(left.equals(right)),
}


def earlier_name(quantity: str) -> str:
    return f"before({quantity})"


def operand(value: Value, unit: str, error: Decimal = Decimal(0)) -> Operand:
    if isinstance(value, str):
        return value
    factor = parse_unit(unit).factor
    return Interval((value - error) * factor, (value + error) * factor)


class Spelling(NamedTuple):
    """An amount as it was parsed, while its numbers still had their units."""

    written: Node
    unit: str


@dataclass(frozen=True)
class Check:
    text: str = field(compare=False)
    tree: Node
    quantities: tuple[str, ...]
    controls: tuple[str, ...]
    earlier: tuple[str, ...]
    """Quantities that it also reads ahead of a `do`."""
    totals: tuple["Total", ...] = ()
    spelled_out: str = field(default="", compare=False)
    """Its text with the task's named expressions written in, if it uses any."""
    spellings: tuple[tuple[Node, Spelling], ...] = field(default=(), compare=False, repr=False)
    """For reports: each calculation that it compares or totals, and how that was written."""

    @property
    def measured(self) -> tuple[str, ...]:
        """The names in it that stand for readings."""
        return (*map(earlier_name, self.earlier), *self.quantities)

    def truth(self, operands: Operands) -> Truth:
        return truth_of(self.tree, operands)

    def value(self, operands: Operands) -> Operand | None:
        """Of one that is an amount, and no comparison."""
        return amount_of(self.tree, operands)

    def decisive(self, operands: Operands) -> tuple[str, ...]:
        """The names in those comparisons that make it true, false or undecided."""
        if len(self.quantities) == 1 and not (self.controls or self.earlier):
            return self.quantities
        return tuple(dict.fromkeys(_decisive(self.tree, operands)))

    def bounds(self, known: Operands) -> Iterator[tuple[str, bool, Decimal]]:
        """Each limit that `known` fixes on a lone name: the name, if it is upper, and its SI."""
        for comparison in conjuncts(self.tree):
            if isinstance(comparison, Apply) and comparison.operator[0] in "<>":
                upper = comparison.operator[0] == "<"
                left, right = comparison.arguments
                for name, limit, is_upper in ((left, right, upper), (right, left, not upper)):
                    if isinstance(name, Name) and isinstance(
                        at := amount_of(limit, known), Interval
                    ):
                        yield name.name, is_upper, (at.low + at.high) / 2

    def right_side(self, known: Operands) -> Operand | None:
        """Of a check that is one comparison."""
        assert isinstance(self.tree, Apply)
        return amount_of(self.tree.arguments[-1], known)


@dataclass(frozen=True)
class Formula:
    """A value with a name, to be shown in `unit`."""

    name: str
    expression: Check
    unit: str

    def amount(self, operands: Operands) -> tuple[Value, Decimal] | None:
        """The middle of its interval, and how far the ends are from that."""
        if not isinstance(value := self.expression.value(operands), Interval):
            return None if value is None else (value, Decimal(0))
        factor = 2 * parse_unit(self.unit).factor
        if 2 * abs(value).high >= _LARGEST_FLOAT * factor:  # unbounded, or beyond any report
            return None
        return (value.high + value.low) / factor, (value.high - value.low) / factor


@dataclass(frozen=True)
class Total:
    """The `spread`, `min` or `max` of an amount across a sweep. Its name is an operand."""

    name: str
    operator: str
    of: Check
    unit: str

    @property
    def formula(self) -> Formula:
        return Formula(self.name, Check("", Name(self.name), (), (), ()), self.unit)

    def over(self, values: Sequence[Interval], *, is_complete: bool) -> Interval:
        """A point that is missing could have any value."""
        if not is_complete:
            values = [*values, Interval(-UNBOUNDED, UNBOUNDED)]
        least, greatest = reduce(Interval.lesser, values), reduce(Interval.greater, values)
        if self.operator != "spread":
            return least if self.operator == "min" else greatest
        return (greatest - least).greater(Interval.around(Decimal(0)))


def fold(node: Node) -> Node:
    """The same tree with its constant arithmetic done, once instead of at every evaluation."""
    if not isinstance(node, Apply):
        return node
    node = Apply(node.operator, tuple(map(fold, node.arguments)))
    is_arithmetic = node.operator in _UNARY or node.operator in _BINARY
    if is_arithmetic and isinstance(constant := amount_of(node, {}), Interval):
        return Number(constant.low, parse_unit(""))
    return node


def amount_of(node: Node, operands: Operands) -> Operand | None:
    """Return the value of a part of a check that is no condition, or `None` if it is unknown."""
    if isinstance(node, Name):
        return operands.get(node.name)
    if isinstance(node, Number):
        return node.in_si
    if isinstance(node, Word):
        return node.word
    intervals = []
    for argument in node.arguments:
        if not isinstance(interval := amount_of(argument, operands), Interval):
            return None
        intervals.append(interval)
    if node.operator in _UNARY:
        return _UNARY[node.operator](intervals[0])
    return reduce(_BINARY[node.operator], intervals)  # type: ignore[arg-type]  # only "/" gives None


def truth_of(node: Node, operands: Operands) -> Truth:
    """Return whether a condition holds, or `None` if the operands cannot tell."""
    assert isinstance(node, Apply)
    if node.operator == "not":
        return negate(truth_of(node.arguments[0], operands))
    if node.operator in ("and", "or"):
        truths = [truth_of(part, operands) for part in _parts(node, node.operator)]
        dominant = node.operator == "or"
        return dominant if dominant in truths else None if None in truths else not dominant
    left, right = amount_of(node.arguments[0], operands), amount_of(node.arguments[1], operands)
    if isinstance(left, Interval) and isinstance(right, Interval):
        return _COMPARE[node.operator](left, right)
    if left is None or right is None:
        return None
    return (left == right) == (node.operator == "==")


def conjuncts(condition: Node) -> list[Node]:
    """Return the conditions that must each hold for this one to."""
    return _parts(condition, "and")


def _parts(node: Node, joined_by: str) -> list[Node]:
    if isinstance(node, Apply) and node.operator == joined_by:
        left, right = node.arguments
        return _parts(left, joined_by) + _parts(right, joined_by)
    return [node]


def _decisive(node: Node, operands: Operands) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Apply):
        parts = list(node.arguments)
        if node.operator in ("and", "or"):
            whole = truth_of(node, operands)
            parts = [p for p in _parts(node, node.operator) if truth_of(p, operands) is whole]
        for part in parts:
            yield from _decisive(part, operands)
