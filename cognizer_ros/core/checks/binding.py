"""Gives a parsed check its meaning on a rig: every name known, every dimension consistent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from cognizer_ros.core.checks.check import Check, Formula, Spelling, Total, earlier_name, fold
from cognizer_ros.core.checks.syntax import (
    COMPARISONS,
    Apply,
    Name,
    Node,
    Number,
    Word,
    leaves,
    parse,
)
from cognizer_ros.core.errors import InputError, require_known, suggest
from cognizer_ros.core.si import (
    DIMENSIONLESS,
    Dimension,
    combine,
    name_dimension,
    parse_unit,
    show_amount,
)

ANY_TEXT = "<any text>"
"""The one choice of a quantity that is free text."""
_LOGIC = ("and", "or", "not")


@dataclass(frozen=True)
class Term:
    """What a name in a check stands for."""

    unit: str
    choices: tuple[str, ...]
    is_control: bool


@dataclass(frozen=True)
class _Amount:
    node: Node
    label: str
    dimension: Dimension
    unit: str
    """As the user would write it. `%` is a unit here, though it has no dimension."""
    bare: bool = False
    """Made of numbers without units only."""


def bind(text: str, terms: Mapping[str, Term]) -> Check:
    binder = _Binder(terms)
    return binder.bound(text, binder.condition(parse(text)))


def bind_formula(name: str, text: str, terms: Mapping[str, Term], unit: str | None) -> Formula:
    """In `unit`, or else in the one that follows from the text."""
    binder = _Binder(terms)
    tree, own_unit = binder.value(parse(text))
    if unit is not None and parse_unit(unit).dimension != parse_unit(own_unit).dimension:
        raise InputError(f"is in {own_unit or 'plain numbers'}, which does not convert to {unit}.")
    return Formula(name, binder.bound(text, tree), own_unit if unit is None else unit)


def is_condition(node: Node) -> bool:
    return isinstance(node, Apply) and node.operator in (*_LOGIC, *COMPARISONS, "within")


class _Binder:
    def __init__(self, terms: Mapping[str, Term]) -> None:
        self._terms = terms
        self.names: dict[str, None] = {}
        self.earlier: dict[str, None] = {}
        self._totals: dict[str, Total] = {}
        self._is_in_total = False
        self._spellings: list[tuple[Node, Spelling]] = []

    def bound(self, text: str, tree: Node) -> Check:
        tidy = " ".join(text.split())
        return Check(
            text=tidy,
            tree=fold(tree),
            quantities=tuple(name for name in self.names if not self._terms[name].is_control),
            controls=tuple(name for name in self.names if self._terms[name].is_control),
            earlier=tuple(self.earlier),
            totals=tuple(self._totals.values()),
            spelled_out=text if tidy != text and {*"\"'“"} & {*text} else "",  # quoted spaces count
            spellings=tuple(self._spellings),
        )

    def value(self, node: Node) -> tuple[Node, str]:
        """With its unit."""
        if self._choices(node):
            return self._named(node)[0], ""
        amount = self._side(node)
        return amount.node, amount.unit

    def condition(self, node: Node) -> Node:
        if isinstance(node, Apply) and node.operator in _LOGIC:
            return Apply(node.operator, tuple(map(self.condition, node.arguments)))
        if isinstance(node, Apply) and node.operator == "within":
            return self._within(node)
        if not isinstance(node, Apply) or node.operator not in COMPARISONS:
            raise InputError("this compares nothing. Write it like 'vout >= 4.9 V'.")
        if choices := next(filter(None, map(self._choices, node.arguments)), None):
            if node.operator not in ("==", "!="):
                raise InputError(f"choices have no order. Use '==' or '!=', not '{node.operator}'.")
            return Apply(node.operator, tuple(self._choice(a, choices) for a in node.arguments))
        left, right = map(self._side, node.arguments)
        _alike(left, right, "compares")
        return Apply(node.operator, (left.node, right.node))

    def _side(self, node: Node) -> _Amount:
        amount = self._amount(node)
        if isinstance(node, Apply):
            self._spellings.append((fold(amount.node), Spelling(node, amount.unit)))
        return amount

    def _within(self, node: Apply) -> Node:
        subject, tolerance, centre = map(self._side, node.arguments)
        _, written_margin, written_centre = node.arguments
        _alike(subject, centre, "compares")
        margin = tolerance.node
        if isinstance(margin, Number) and margin.value < 0:
            raise InputError(f"the tolerance {tolerance.label} is negative. Drop the sign.")
        if tolerance.unit and tolerance.dimension == DIMENSIONLESS:
            if subject.dimension == DIMENSIONLESS and (subject.unit or centre.unit):
                raise InputError(
                    f"'within {tolerance.label} of {centre.label}' could be relative or absolute. "
                    "Write both limits, like '88 % <= x <= 92 %'."
                )
            margin = Apply("*", (margin, Apply("abs", (centre.node,))))
            written_margin = Apply("*", (written_margin, Apply("abs", (written_centre,))))
        else:
            _alike(subject, tolerance, "compares")
        floor, ceiling = ends = [Apply(sign, (centre.node, margin)) for sign in "-+"]
        # In `5 V within 0.1 V of vout` it is the ends that are measured.
        for end in ends if any(isinstance(leaf, Name) for leaf in leaves(floor)) else ():
            written = Apply(end.operator, (written_centre, written_margin))
            self._spellings.append((fold(end), Spelling(written, centre.unit)))
        above, below = Apply(">=", (subject.node, floor)), Apply("<=", (subject.node, ceiling))
        return Apply("and", (above, below))

    def _choices(self, node: Node) -> tuple[str, ...]:
        if isinstance(node, Apply) and node.operator == "before":
            node = node.arguments[0]
        term = self._terms.get(node.name) if isinstance(node, Name) else None
        return term.choices if term else ()

    def _choice(self, node: Node, choices: tuple[str, ...]) -> Node:
        match node:
            case Word(word) | Name(word) if word in choices:
                return Word(word)
            case Word() if ANY_TEXT in choices:
                return node
            case Number(value, unit) if not unit.symbol and str(value) in choices:
                return Word(str(value))
            case _ if set(self._choices(node)) & set(choices):
                return self._named(node)[0]
            case _ if ANY_TEXT in choices:
                raise InputError("compares text with something else. Put the text in quotes.")
            case Word(word) | Name(word):
                raise InputError(f"'{word}' is not one of its choices. {suggest(word, choices)}")
        raise InputError(f"compares a choice with a number. {suggest('', choices)}")

    def _named(self, node: Node) -> tuple[Name, Term]:
        """A name, or `before` of one."""
        match node:
            case Name(name):
                term = self._term(name)
                self.names[name] = None
                return node, term
            case Apply("before", (Name(name),)) if not self._term(name).is_control:
                self.earlier[name] = None
                return Name(earlier_name(name)), self._terms[name]
        raise InputError("before() takes the name of one quantity.")

    def _term(self, name: str) -> Term:
        require_known("name", name, self._terms)
        return self._terms[name]

    def _amount(self, node: Node) -> _Amount:
        if isinstance(node, Number):
            symbol = node.unit.symbol
            label = show_amount(node.value, symbol)
            return _Amount(node, label, node.unit.dimension, symbol, bare=not symbol)
        if isinstance(node, Word):
            if node.word.lstrip("-+")[:1].isdigit():
                parse(node.word)  # which says why a param such as 5,0 V passed for a word
            raise InputError(f"'{node.word}' is a word, where a number is due. Drop the quotes.")
        if isinstance(node, Apply) and node.operator != "before":
            return self._calculation(node)
        name, term = self._named(node)
        if term.choices:
            raise InputError(f"{name.name} is a choice, not a number. Compare it with '=='.")
        label = f"{name.name} ({term.unit or 'no unit'})"
        return _Amount(name, label, parse_unit(term.unit).dimension, term.unit)

    def _total(self, operator: str, argument: Node) -> _Amount:
        if self._is_in_total:
            raise InputError(f"{operator}() is across the sweep, so it cannot be inside another.")
        self._is_in_total = True
        inner = self._amount(argument)
        self._is_in_total = False
        shown = argument.name if isinstance(argument, Name) else f"#{inner.node}"
        of = Check("", fold(inner.node), (), (), ())
        name = f"{operator}({shown})"  # the same in every check that has this total
        self._totals[name] = Total(name, operator, of, inner.unit)
        self._spellings.append((Name(name), Spelling(Apply(operator, (argument,)), inner.unit)))
        return replace(inner, node=Name(name))

    def _calculation(self, node: Apply) -> _Amount:
        operator = node.operator
        if is_condition(node):
            raise InputError("a comparison stands where a number is due. Join them with 'and'.")
        if operator in ("abs", "spread") and len(node.arguments) != 1:
            raise InputError(f"{operator}() takes one value.")
        if operator in ("spread", "min", "max") and len(node.arguments) == 1:
            return self._total(operator, node.arguments[0])
        first, *rest = parts = [self._amount(argument) for argument in node.arguments]
        dimension, unit = first.dimension, first.unit
        if operator in ("*", "/"):
            dimension = combine(dimension, rest[0].dimension, 1 if operator == "*" else -1)
            scaled = [part.unit for part in parts if not part.bare]
            keeps_unit = len(scaled) == 1 and (operator == "*" or rest[0].bare)
            unit = scaled[0] if keeps_unit else name_dimension(dimension)
        else:
            for other in rest:
                _alike(first, other, "combines")
                unit = unit or other.unit
        return replace(
            first,
            node=Apply(operator, tuple(part.node for part in parts)),
            label=f"a value in {unit}" if unit else "a plain number",
            dimension=dimension,
            unit=unit,
            bare=all(part.bare for part in parts),
        )


def _alike(left: _Amount, right: _Amount, verb: str) -> None:
    problem = f"{verb} {left.label} with {right.label}"
    for bare, other in ((left, right), (right, left)):
        if bare.bare and other.unit:
            example = (
                f"'{bare.label} {other.unit}'" if isinstance(bare.node, Number) else other.unit
            )
            raise InputError(f"{problem}, which needs a unit. Did you mean {example}?")
    if left.dimension != right.dimension:
        named = right if isinstance(left.node, Number) else left
        raise InputError(f"{problem}. Give both in {named.unit or 'plain numbers'}.")
