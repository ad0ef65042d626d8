"""What a claim compared with which limits, worked out from its readings. It settles nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from pydantic import BaseModel, Field, ValidationError

from cognizer_ros.core.checks.check import Check, Formula, Operand, Operands, earlier_name
from cognizer_ros.core.checks.substitution import names_in
from cognizer_ros.core.checks.syntax import KEYWORDS, Apply, Name, Node
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.report import ClaimReport, Evidence, Limit, Status
from cognizer_ros.core.rig import Rig, operands
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.si import from_float, parse_unit
from cognizer_ros.core.totals import totals_over
from cognizer_ros.files.document import Document
from cognizer_ros.files.lets import Let, Lets, read_lets
from cognizer_ros.files.params import read_params
from cognizer_ros.reports.measurement import Measurement

_RELATION = r"[<>=!]=|[<>≤≥≠]|\bwithin\b|\bof\b"
_TOTAL = re.compile(r"(spread|min|max)\s*\((.*)\)")
_COMPARED = Name("what is compared")


@lru_cache(maxsize=1024)
def is_strict(check: str) -> bool:
    return not re.search(r"[<>]=|[≤≥]|\bwithin\b", check)


@dataclass(frozen=True)
class _Comparison:
    formula: Formula
    limits: Check
    """With `_COMPARED` in place of the formula."""
    has_fixed_limits: bool
    inner: "_Comparison | None" = None
    """Of a total: the same at one point."""


class _Written(BaseModel):
    """The parts of a task that its report does not repeat."""

    claims: dict[str, object] = Field(default_factory=dict)
    params: dict[str, str | None] = Field(default_factory=dict)
    let: dict[str, Let] = Field(default_factory=dict)


class Measurer:
    def __init__(self, rig: Rig, task: str, params: Sequence[str]) -> None:
        self._rig, self._task, self._params = rig, task, params
        self._known: dict[tuple[str, bool], list[_Comparison] | None] = {}
        """`None` where the limits in the report are all that a check has."""

    def measure(self, claim: ClaimReport, readings: Sequence[Evidence]) -> list[Measurement]:
        """At each state, and in a watch at each sample, from the most accurate channel."""
        found = self._measure(claim, readings)
        if is_strict(claim.check):
            found = [each._replace(is_strict=True) for each in found]
        if claim.status is Status.PASSED and len(found) > 1:
            found = [m if m.status is Status.PASSED else m._replace(is_early=True) for m in found]
        return found

    def is_awaited(self, claim: ClaimReport) -> bool:
        """Of a claim of the objective: it has an `eventually`."""
        written = self._written.claims.get(claim.name) if "eventually" in self._task else None
        return isinstance(written, dict) and "eventually" in written

    def _measure(self, claim: ClaimReport, readings: Sequence[Evidence]) -> list[Measurement]:
        if (key := (claim.check, bool(claim.limits))) not in self._known:
            others = {*names_in(claim.check)} - {*KEYWORDS, *(c.quantity for c in claim.limits)}
            self._known[key] = self._comparisons(claim.check) if others else None
        finest = _finest(readings)
        if (comparisons := self._known[key]) is None:
            limits = {limit.quantity: limit for limit in claim.limits}
            return [
                _as_read(each, limits[each.quantity]) for each in finest if each.quantity in limits
            ]
        if not comparisons:
            return [_as_read(each, Limit(each.quantity, None, None, each.unit)) for each in finest]
        # Only a settled total is known to have been taken over fair points alone.
        is_settled = claim.status.is_settled
        return [m for c in comparisons for m in _worked_out(c, finest, with_totals=is_settled)]

    @cached_property
    def _document(self) -> Document:
        return Document("task", self._task)

    @cached_property
    def _written(self) -> _Written:
        try:
            return _Written.model_validate(self._document.data)
        except (InputError, ValidationError):  # it was written for an earlier release
            return _Written()

    @cached_property
    def _lets(self) -> Lets:
        params = read_params(self._document, self._written.params, self._params, self._rig)
        return read_lets(self._document, self._written.let, params, self._rig)

    def _comparisons(self, check: str) -> list[_Comparison]:
        if len(_split(check, r"\bor\b|\bnot\b")) > 1:
            return []  # no limit holds by itself
        try:
            found = (self._comparison(part) for part in _split(check, r"\band\b"))
            return [comparison for comparison in found if comparison]
        except InputError:  # it was written for an earlier release
            return []

    def _comparison(self, text: str) -> _Comparison | None:
        if len(sides := _split(text, _RELATION)) < 2 or re.search("[=!]=|≠", text):
            return None
        formulas = [f for f in map(self._formula, sides) if f.expression.measured]
        if not formulas:
            return None
        formula, whole = formulas[0], self._rig.check(self._spelled_out(text))
        limits = replace(whole, tree=_marked(whole.tree, formula.expression.tree))
        comparison = _Comparison(formula, limits, has_fixed_limits=len(formulas) == 1)
        if (total := _TOTAL.fullmatch(formula.name)) and len(formula.expression.totals) == 1:
            inner = self._formula(total[2])
            # The least is above a floor only if each point is.
            binds = (total[1], ">" in text) in (("min", True), ("max", False))
            binds &= len(sides) == 2 and sides[0] == formula.name
            at_each = limits if binds else replace(limits, tree=_COMPARED)
            formula = replace(formula, unit=inner.unit)
            return replace(
                comparison,
                formula=formula,
                inner=replace(comparison, formula=inner, limits=at_each),
            )
        return comparison

    def _formula(self, text: str) -> Formula:
        spelled_out = self._spelled_out(text)
        named = self._lets.formulas.get(text) if spelled_out != text else None
        return named or self._rig.formula(text, spelled_out)

    def _spelled_out(self, text: str) -> str:
        return self._lets.within(text) if "let" in self._task else text


def _split(text: str, at: str) -> list[str]:
    """Where `at` matches outside parentheses."""
    cuts = [0]
    for match in re.finditer(at, text):
        if text.count("(", 0, match.start()) == text.count(")", 0, match.start()):
            cuts += match.span()
    cuts.append(len(text))
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _marked(tree: Node, compared: Node) -> Node:
    if tree == compared:
        return _COMPARED
    if isinstance(tree, Apply) and (tree.operator == "and" or tree.operator[0] in "<>"):
        return Apply(tree.operator, tuple(_marked(part, compared) for part in tree.arguments))
    return tree


def _finest(readings: Sequence[Evidence]) -> list[Evidence]:
    """The numbers among them, less those that another channel read better in the same state."""
    numbers = [reading for reading in readings if reading.low is not None]
    if len(numbers) < 2:
        return numbers
    coarsest_first = sorted(numbers, key=lambda each: _interval(each).low - _interval(each).high)
    best = {(each.quantity, each.commanded, each.epoch): each.channel for each in coarsest_first}
    return [
        each for each in numbers if best[each.quantity, each.commanded, each.epoch] == each.channel
    ]


def _interval(reading: Evidence) -> Interval:
    assert reading.low is not None and reading.high is not None
    factor = parse_unit(reading.unit).factor
    return Interval(from_float(reading.low) * factor, from_float(reading.high) * factor)


def _as_read(reading: Evidence, limit: Limit) -> Measurement:
    low, high = reading.low or 0.0, reading.high or 0.0
    if reading.unit != limit.unit:
        interval, factor = _interval(reading), parse_unit(limit.unit).factor
        low, high = float(interval.low / factor), float(interval.high / factor)
    limits = limit.low, limit.high
    return Measurement(
        limit.quantity, limit.unit, low, high, *limits, reading.commanded, (reading,)
    )


def _worked_out(
    comparison: _Comparison, readings: list[Evidence], *, with_totals: bool
) -> Iterator[Measurement]:
    points = [*_points(comparison.limits, readings)]
    if totals := comparison.formula.expression.totals:
        if with_totals and points:
            across = totals_over(totals, [known for known, _ in points], len(points))
            cited = tuple(reading for _, of_point in points for reading in of_point)
            yield from (m._replace(commanded=()) for m in _compared(comparison, across, cited))
        for known, cited in points if comparison.inner else ():
            assert comparison.inner
            yield from (m._replace(is_part=True) for m in _compared(comparison.inner, known, cited))
    else:
        for known, cited in points:
            yield from _compared(comparison, known, cited)


def _points(
    check: Check, readings: list[Evidence]
) -> Iterator[tuple[Operands, tuple[Evidence, ...]]]:
    """The operands at each state, or at each sample of a watch, with their readings."""
    states: dict[Settings, dict[str, list[Evidence]]] = {}
    for reading in sorted(readings, key=lambda each: each.id):
        if reading.quantity in check.quantities or reading.quantity in check.earlier:
            states.setdefault(reading.commanded, {}).setdefault(reading.quantity, []).append(
                reading
            )
    for settings, series in states.items():
        ahead = {earlier_name(q): series[q].pop(0) for q in check.earlier if q in series}
        series = {quantity: each for quantity, each in series.items() if each}
        if len({len(each) for each in series.values()}) > 1:
            continue  # which samples go together is not on record
        for sample in zip(*series.values(), strict=True) if series else [()]:
            named = ahead | dict(zip(series, sample, strict=True))
            known: dict[str, Operand] = {name: _interval(each) for name, each in named.items()}
            yield operands(settings) | known, tuple(named.values())


def _compared(
    comparison: _Comparison, known: Operands, cited: tuple[Evidence, ...]
) -> Iterator[Measurement]:
    formula = comparison.formula
    value, error = formula.amount(known) or ("", 0)
    if isinstance(value, str):
        return
    factor = parse_unit(formula.unit).factor
    bounds = [
        (is_upper, float(at / factor))
        for name, is_upper, at in comparison.limits.bounds(known)
        if name == _COMPARED.name
    ]
    yield Measurement(
        name=formula.name,
        unit=formula.unit,
        low=float(value - error),
        high=float(value + error),
        floor=max((at for is_upper, at in bounds if not is_upper), default=None),
        ceiling=min((at for is_upper, at in bounds if is_upper), default=None),
        commanded=cited[0].commanded,
        readings=cited,
        has_fixed_limits=comparison.has_fixed_limits,
    )
