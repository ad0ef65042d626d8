"""The `let` of a task: named expressions that its checks and records may use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from cognizer_ros.core.checks.binding import is_condition
from cognizer_ros.core.checks.check import Formula
from cognizer_ros.core.checks.substitution import names_in, substitute
from cognizer_ros.core.checks.syntax import Apply, parse
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.rig import Rig
from cognizer_ros.files.device_schema import UnitSymbol
from cognizer_ros.files.document import Document
from cognizer_ros.files.params import Params, require_free
from cognizer_ros.files.schema import Section, short_for

_TOTAL = re.compile(r"\b(spread|min|max)\s*\(\s*(\w+)\s*\)")


class _LetSection(Section):
    value: str
    """A value or a condition, which may use params and other lets."""
    unit: UnitSymbol | None = None
    """The unit to show it in."""


Let = Annotated[_LetSection, short_for("value")]


@dataclass(frozen=True)
class Lets:
    texts: dict[str, str] = field(default_factory=dict)
    """With the others, and the params, written in."""
    formulas: dict[str, Formula] = field(default_factory=dict)
    """Of those that are values, and no conditions."""

    def within(self, check: str) -> str:
        return substitute(check, lambda name, *_: self.texts.get(name)) if self.texts else check

    def used_by(self, check: str, rig: Rig | None) -> tuple[Formula, ...]:
        """Those that rest on readings, or the totals of them that it has."""
        if not (rig and self.formulas):
            return ()
        used = {n: self.formulas[n] for n in names_in(_TOTAL.sub("", check)) if n in self.formulas}
        for operator, name in _TOTAL.findall(check):
            if inner := self.formulas.get(name):
                total = f"{operator}({name})"
                used[total] = rig.formula(total, self.within(total), inner.unit)
        return tuple(formula for formula in used.values() if formula.expression.measured)


def read_lets(
    document: Document, written: Mapping[str, Let], params: Params, rig: Rig | None
) -> Lets:
    uses = {name: [n for n in names_in(let.value) if n in written] for name, let in written.items()}
    for name in written:
        with document.at(("let", name), f"let '{name}'"):
            require_free(name, rig)
            if name in params.texts:
                raise InputError("that is the name of a param. Rename it.")
    try:
        order = [*TopologicalSorter(uses).static_order()]
    except CycleError as error:
        name = error.args[1][0]
        raise document.error(("let", name), f"let '{name}' is defined by itself.") from None
    lets = Lets()
    for name in order:
        with document.at(("let", name), f"let '{name}'"):
            tree = parse(text := params.within(lets.within(written[name].value)))
            lets.texts[name] = f"({text})" if isinstance(tree, Apply) else text
            if rig and is_condition(tree):
                rig.check(text)
            elif rig:
                lets.formulas[name] = rig.formula(name, text, written[name].unit)
    return lets
