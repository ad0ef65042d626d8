"""Reads a file of patterns, and tries each on a rig that has all that it looks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import TypeVar

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.checks.check import operand
from cognizer_ros.core.checks.syntax import FUNCTIONS
from cognizer_ros.core.devices import Channel, Control
from cognizer_ros.core.errors import InputError, require_known, suggest
from cognizer_ros.core.obligation import WRITTEN
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.si import parse_unit
from cognizer_ros.core.task import MAX_DEPTH
from cognizer_ros.core.unit import Action, Timing
from cognizer_ros.files.document import Document, Location
from cognizer_ros.files.pattern_schema import (
    AGAIN,
    PatternSection,
    PatternsSection,
    UnitSection,
)
from cognizer_ros.files.schema import (
    parse_seconds,
    validate,
)
from cognizer_ros.files.shipped import shipped
from cognizer_ros.files.task_schema import MAX_WATCH_S
from cognizer_ros.proposers.casting import Cast
from cognizer_ros.proposers.pattern import (
    BUILT_IN,
    LIMITS,
    LINK,
    STAGES,
    SUBJECT,
    TRAVEL,
    Objection,
    Pattern,
    Shape,
    Template,
    Use,
    When,
)

MAX_PATTERNS, MAX_UNITS, MAX_POINTS = 500, 100, 100
"""A pattern is matched and expanded in one step of a run, which must not outlast a lease."""
SHIPPED = ("electronics", "robots", "method")
_UNMEASURED = (Objection.UNAFFORDABLE, Objection.UNKNOWN)
_HUGE = Decimal("1e30")
_Word = TypeVar("_Word", Shape, Objection)


def is_pattern_file(document: Document) -> bool:
    """A task's `patterns` is a list."""
    return isinstance(document.data, dict) and isinstance(document.data.get("patterns"), dict)


@cache
def shipped_patterns() -> tuple[Pattern, ...]:
    files = (shipped(f"config/patterns/{name}.patterns.yaml") for name in SHIPPED)
    return tuple(pattern for file in files for pattern in read_patterns(Document.load(file)))


def read_own_patterns(documents: Sequence[Document]) -> tuple[Pattern, ...]:
    found: dict[str, tuple[Pattern, Document]] = {}
    for document in documents:
        for pattern in read_patterns(document):
            at = ("patterns", pattern.name)
            if (other := found.setdefault(pattern.name, (pattern, document))[1]) is not document:
                raise document.error(at, f"{other.name} has '{pattern.name}' too. Rename one.")
            if len(found) > MAX_PATTERNS:
                raise document.error(at, f"more than the limit of {MAX_PATTERNS} patterns.")
    return tuple(pattern for pattern, _ in found.values())


def read_patterns(document: Document) -> list[Pattern]:
    top = validate(document, PatternsSection, document.data)
    if not top.patterns:
        raise document.error(("patterns",), "the file has no patterns. Add one.")
    return [_Reader(document, name, keys).pattern() for name, keys in top.patterns.items()]


class _Reader:
    def __init__(self, document: Document, name: str, keys: PatternSection) -> None:
        self._document, self._name, self._keys = document, name, keys
        self._at: Location = ("patterns", name)
        self._subject = f"pattern '{name}'"
        self._units = 0

    def pattern(self) -> Pattern:
        keys, at, document = self._keys, self._at, self._document
        with document.at(at, self._subject):
            if self._name == WRITTEN:
                raise InputError("that name stands for a task's own claims. Rename it.")
            if not keys.units:
                raise InputError("has no units. Add one.")
            if keys.candidate and keys.entails:
                raise InputError("a candidate entails nothing. Keep one of the two.")
        when = When(
            self._words(Shape, keys.when.shape, "shape"),
            self._words(Objection, keys.when.objection, "objection"),
            tuple(keys.when.role),
            keys.when.unit,
            keys.when.objective,
            keys.when.if_,
            keys.when.unless,
        )
        cast = self._ideal_cast(when)
        for key, condition in (("if", when.provided), ("unless", when.unless)):
            with document.at((*at, "when", key), self._subject):
                if condition and (unknown := {*cast.check(condition).measured} - {*cast.operands}):
                    raise InputError(f"'{min(unknown)}' is not known yet. List it under 'needs'.")
        with document.at((*at, "candidate"), self._subject):
            cast.settings(keys.candidate)
            if keys.candidate and not when.objections.isdisjoint(_UNMEASURED):
                raise InputError("a candidate answers a failure. Remove the other objections.")
        uses = {
            name: Use(use.role or name.replace("_", " "), use.control, use.unit, use.words)
            for name, use in keys.uses.items()
        }
        units = self._templates(keys.units, (*at, "units"), cast, acted=False)
        return Pattern(
            name=self._name,
            field=keys.field,
            when=when,
            uses=uses,
            needs=tuple(keys.needs),
            units=units,
            candidate=keys.candidate,
            entails=keys.entails,
            transfers=keys.transfers,
            presumes=tuple(keys.presumes) if "presumes" in keys.model_fields_set else None,
        )

    def _words(self, kind: type[_Word], words: list[str], key: str) -> frozenset[_Word]:
        known = {member.value: member for member in kind}
        with self._document.at((*self._at, "when", key), self._subject):
            for word in words or [""]:
                require_known(key, word, known)
        return frozenset(known[word] for word in words)

    def _ideal_cast(self, when: When) -> Cast:
        keys, rig = self._keys, Rig()
        own_unit = "m" if when.unit is None else when.unit
        for name in (SUBJECT, *LIMITS, *STAGES, *LINK):
            rig.add_channel(Channel("", name, own_unit))
        for name, use in keys.uses.items():
            with self._document.at((*self._at, "uses", name), self._subject):
                if name in (*BUILT_IN, *FUNCTIONS, "claim"):
                    raise InputError(f"'{name}' means something else in a pattern. Rename it.")
                if use.words and use.unit:
                    raise InputError(f"'{name}' has both words and a unit. Keep one.")
                unit = own_unit if use.unit == SUBJECT else parse_unit(use.unit or "").symbol
            words = (ANY_TEXT,) * use.words
            if use.control:
                rig.add_control(Control("", name, unit, words, -_HUGE, _HUGE, safe=Decimal(0)))
            else:
                rig.add_channel(Channel("", name, unit, words))
        with self._document.at((*self._at, "needs"), self._subject):
            facts = [*map(rig.quantity, keys.needs)]
            if built_in := {*facts} - {*keys.uses}:
                raise InputError(f"'{min(built_in)}' is no fact to fetch. Remove it.")
        known = (SUBJECT, *LIMITS, *facts, *rig.controls)
        return Cast(
            rig,
            keys.uses,
            {name: name for name in (SUBJECT, *LIMITS, *STAGES, *keys.uses)}
            | {"links": "2"}
            | ({TRAVEL: "1 m"} if Shape.ACTION in when.shapes else {}),
            {name: operand(Decimal(n * n), "") for n, name in enumerate(known, start=2)},
            lambda stand_in: f"{stand_in} >= low",
            links=[("upstream", "downstream")],
            action=Action(()) if Shape.ACTION in when.shapes else None,
        )

    def _templates(
        self, units: Mapping[str, UnitSection], at: Location, cast: Cast, *, acted: bool
    ) -> tuple[Template, ...]:
        templates: dict[str, Template] = {}
        for name, keys in units.items():
            acts = acted or bool(keys.do)
            with self._document.at((*at, name), f"{self._subject}, unit '{name}'"):
                self._require_small(keys, at)
                for earlier in {*keys.after} - {*templates}:
                    hint = suggest(earlier, templates)
                    raise InputError(f"comes after '{earlier}', which is not above it. {hint}")
                template = _template(name, keys)
                (inner,) = cast.for_each(template)
                if inner.unit(template).earlier and not acts:
                    raise InputError("before() is the value ahead of a 'do'. Add one.")
            assumes = self._templates(keys.assumes, (*at, name, "assumes"), inner, acted=acts)
            templates[name] = replace(template, assumes=assumes)
        return tuple(templates.values())

    def _require_small(self, keys: UnitSection, at: Location) -> None:
        self._units += 1
        if self._units > MAX_UNITS or at.count("assumes") >= MAX_DEPTH:
            raise InputError(f"a pattern has {MAX_UNITS} units at most, {MAX_DEPTH} deep.")
        if not 0 < math.prod(map(len, keys.sweep.values())) <= MAX_POINTS:
            raise InputError(f"a sweep has from 1 to {MAX_POINTS} points.")
        if keys.sweep and keys.do:
            raise InputError("would run its 'do' at each point. Keep one of the two.")
        if keys.for_ + keys.eventually > MAX_WATCH_S:
            raise InputError("'for' and 'eventually' may last 1 h at most.")


def _template(name: str, keys: UnitSection) -> Template:
    do = dict(keys.do)
    lasting, until, again = do.pop("for", "0 s"), do.pop("until", None), do == {AGAIN: ""}
    if keys.do and not do:
        raise InputError("'do' sets nothing. Name a control.")
    return Template(
        name=name,
        check=keys.check,
        valid_if=keys.valid_if,
        meaning=keys.means or "",
        per_link=keys.each is not None,
        given=keys.given,
        sweep=keys.sweep,
        do={} if again else do,
        do_s=parse_seconds(lasting),
        until=until,
        repeats_action=again,
        timing=Timing(keys.hold, keys.eventually, keys.for_),
        remedy=keys.remedy,
        after=tuple(keys.after),
    )
