"""Sorts the comparisons of a check into what is measured and the limits that it is held to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cognizer_ros.core.checks.check import Check, Formula, Total, conjuncts, earlier_name
from cognizer_ros.core.checks.syntax import COMPARISONS, Apply, Name, Node, leaves, unparse
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.standing import Standing

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_FLOORS, _CEILINGS = (">", ">=", "=="), ("<", "<=", "==")


class Bound(NamedTuple):
    limit: Node
    is_upper: bool
    is_strict: bool


@dataclass
class Side:
    """A measured amount of a check, such as `vout` in `4.9 V <= vout <= 5.1 V`."""

    tree: Node
    name: str
    unit: str
    bounds: list[Bound] = field(default_factory=list)
    """The limits that must each hold by themselves. There are none under an `or` or a `not`."""
    conditions: list[Node] = field(default_factory=list)
    """The parts of the check that speak of this side."""
    reads: tuple[str, ...] = ()
    """The names of the readings that its value and its conditions rest on."""
    has_fixed_limits: bool = True
    parts: list["Side"] = field(default_factory=list)
    """For each total in it, the side that gives one point of that total."""
    is_across: bool = False
    """Its conditions name nothing but totals, so it has one value for the whole sweep."""


def sides_of(
    check: Check, named: Sequence[Formula], quantities: Mapping[str, Channel]
) -> list[Side]:
    """Return the measured sides in the order written. `named` are the task's `let`s."""
    return _Sorter(check, named, quantities).sides()


class _Sorter:
    def __init__(
        self, check: Check, named: Sequence[Formula], quantities: Mapping[str, Channel]
    ) -> None:
        self._check, self._named = check, named
        self._channels = {earlier_name(name): quantities[name] for name in check.earlier}
        self._channels |= {name: quantities[name] for name in check.quantities}
        self._totals = {total.name: total for total in check.totals}

    def sides(self) -> list[Side]:
        found: dict[Node, Side] = {}
        conditions = conjuncts(self._check.tree)
        rank = self._ranking(conditions)
        for condition in conditions:
            for comparison in _comparisons(condition):
                operator, (tree, limit) = comparison.operator, comparison.arguments
                if self._reads(limit) and rank(limit) > rank(tree):
                    operator, tree, limit = _MIRRORED[operator], limit, tree
                if not (reads := self._reads(tree)) or self._channels[reads[0]].choices:
                    continue
                if (side := found.get(tree)) is None:
                    side = found[tree] = Side(tree, *self._label(tree))
                side.conditions.append(condition)
                side.reads = (*dict.fromkeys((*side.reads, *reads, *self._reads(limit))),)
                if comparison is condition:
                    side.bounds += _bounds(operator, limit)
                    side.has_fixed_limits &= not self._reads(limit)
        for side in found.values() if self._totals else ():
            names = dict.fromkeys(_names(side.tree))
            side.parts += [self._part(side, self._totals[n]) for n in names if n in self._totals]
            side.is_across = all(n in self._totals for c in side.conditions for n in _names(c))
        return [*found.values()]

    def _ranking(self, conditions: list[Node]) -> Callable[[Node], tuple[bool, ...]]:
        """Return a key by which the measured side of a comparison is the greater, or the left.

        What an instrument reads comes ahead of what is looked up, then what lies between two
        limits, and then a present reading ahead of a `before()`.
        """

        def rank(tree: Node) -> tuple[bool, ...]:
            reads = self._reads(tree)
            operators = {
                each.operator if each.arguments[0] == tree else _MIRRORED[each.operator]
                for each in conditions
                if isinstance(each, Apply) and each.operator in _MIRRORED and tree in each.arguments
            }
            channels = (self._channels[name] for name in reads)
            return (
                bool(reads),
                any(c.standing is not Standing.ATTESTED and not c.setpoint for c in channels),
                not (operators.isdisjoint(_FLOORS) or operators.isdisjoint(_CEILINGS)),
                any(name in self._check.quantities for name in reads),
            )

        return rank

    def _reads(self, tree: Node) -> list[str]:
        found = []
        for name in _names(tree):
            if name in self._totals:
                found += self._reads(self._totals[name].of.tree)
            elif name in self._channels:
                found.append(name)
        return found

    def _label(self, tree: Node) -> tuple[str, str]:
        """Return its name and its unit, as the task wrote them."""
        for formula in self._named:
            if formula.expression.tree == tree:
                return formula.name, formula.unit
        if isinstance(tree, Name) and tree.name in self._channels:
            return tree.name, self._channels[tree.name].unit
        written, unit = next(each for bound, each in self._check.spellings if bound == tree)
        names = {
            spelling.written: formula.name
            for formula in self._named
            for bound, spelling in formula.expression.spellings
            if bound == formula.expression.tree
        }
        return unparse(written, names), unit

    def _part(self, whole: Side, total: Total) -> Side:
        """The least is above a floor only if each point is, and so for the greatest's ceiling."""
        name, unit = self._label(Name(total.name))
        is_alone = whole.tree == Name(total.name)
        binding = {"min": False, "max": True}.get(total.operator) if is_alone else None
        return Side(
            tree=total.of.tree,
            name=name[len(total.operator) + 1 : -1],
            unit=unit,
            bounds=[bound for bound in whole.bounds if bound.is_upper is binding],
            reads=(*dict.fromkeys(self._reads(total.of.tree)),),
            has_fixed_limits=whole.has_fixed_limits,
        )


def condition_of(side: Side, bound: Bound) -> Node:
    """Return the comparison that holds `side` to one of its bounds."""
    return Apply("><"[bound.is_upper] + "=" * (not bound.is_strict), (side.tree, bound.limit))


def _bounds(operator: str, limit: Node) -> Iterator[Bound]:
    for is_upper, operators in ((False, _FLOORS), (True, _CEILINGS)):
        if operator in operators:
            yield Bound(limit, is_upper, is_strict="=" not in operator)


def _comparisons(condition: Node) -> Iterator[Apply]:
    assert isinstance(condition, Apply)
    if condition.operator in COMPARISONS:
        yield condition
    else:
        for argument in condition.arguments:
            yield from _comparisons(argument)


def _names(tree: Node) -> Iterator[str]:
    return (leaf.name for leaf in leaves(tree) if isinstance(leaf, Name))
