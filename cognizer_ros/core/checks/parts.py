"""A check as an and-or tree over the groups of readings that could each decide a part of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cognizer_ros.core.checks.check import Check, Operands
from cognizer_ros.core.checks.syntax import Apply, Name, Node, leaves
from cognizer_ros.core.interval import Truth


@dataclass(frozen=True, eq=False)
class Part:
    """Each `not` has been moved inward, so a part that holds never harms its check."""

    check: Check
    """Its `quantities` are all that it reads."""
    parts: tuple["Part", ...] = ()
    needs_all: bool = True

    def holds(self, operands: Operands) -> Truth:
        return self.check.truth(operands)

    def leaves(self) -> Iterator["Part"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


def split(check: Check) -> Part:
    if len(check.quantities) < 2:
        return Part(check)
    return _part(check.tree, {*check.quantities}, negated=False)


def _part(node: Node, quantities: set[str], *, negated: bool) -> Part:
    assert isinstance(node, Apply)
    if node.operator == "not":
        return _part(node.arguments[0], quantities, negated=not negated)
    written = (leaf.name for leaf in leaves(node) if isinstance(leaf, Name))
    names = tuple({name: None for name in written if name in quantities})
    check = Check("", Apply("not", (node,)) if negated else node, names, (), ())
    if node.operator not in ("and", "or"):
        return Part(check)
    needs_all = (node.operator == "and") != negated
    parts = [_part(argument, quantities, negated=negated) for argument in node.arguments]
    if all(not part.parts and {*part.check.quantities} == {*names} for part in parts):
        return Part(check)
    joined = (p.parts if p.parts and p.needs_all == needs_all else (p,) for p in parts)
    return Part(check, tuple(part for group in joined for part in group), needs_all)
