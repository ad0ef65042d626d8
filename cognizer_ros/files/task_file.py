"""Reads a task file against a rig."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cognizer_ros.core.action_limits import bounded, followable
from cognizer_ros.core.checks.check import Check, Formula
from cognizer_ros.core.checks.syntax import parse
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import WRITTEN, Obligation
from cognizer_ros.core.precedence import PrecedenceError, stages
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.task import MAX_DEPTH, Permit, Policy, Task
from cognizer_ros.core.unit import ASK, Action, Timing, Unit
from cognizer_ros.core.world import World
from cognizer_ros.files.document import Document, Location
from cognizer_ros.files.lets import Lets, read_lets
from cognizer_ros.files.params import Params, read_params
from cognizer_ros.files.schema import (
    label,
    parse_positive_seconds,
    parse_seconds,
    validate,
)
from cognizer_ros.files.task_schema import MAX_WATCH_S, ClaimSection, TaskSection
from cognizer_ros.planning.transitions import transition

# Some steps of a run take time in proportion to these, and a step must not outlast a lease.
MAX_SWEEP = 10_000
MAX_POINTS = 30_000
"""Over all claims, each point of a sweep counted."""


def read_task(
    document: Document, rig: Rig | None, settings: Sequence[str] = (), *, any_order: bool = False
) -> Task:
    """`settings` are those of its params, each as NAME=VALUE. Without a rig, names go unchecked.

    With `any_order`, it is read as if it said `order: any`.
    """
    task = _Reader(document, rig, any_order=any_order).task(settings)
    if rig and rig.interlocks:
        inquiry = Inquiry(task, rig, Policy(), World(rig))
        for claim in inquiry.objective:
            at = ("check",) if claim.unit is task.whole else ("claims", claim.unit.name)
            _require_permitted(document, at, claim, inquiry)
    return task


class _Reader:
    def __init__(self, document: Document, rig: Rig | None, *, any_order: bool) -> None:
        self._document, self._rig, self._any_order = document, rig, any_order
        self._points = 0
        self._params, self._lets = Params(), Lets()

    def task(self, settings: Sequence[str]) -> Task:
        document = self._document
        if isinstance(document.data, dict) and "devices" in document.data:
            raise document.error(("devices",), "this is a rig, not a task. Pass it with --rig.")
        if isinstance(document.data, dict) and isinstance(document.data.get("patterns"), dict):
            raise document.error(
                ("patterns",), "patterns have a file of their own. Pass that with --patterns."
            )
        document.require_few("claims", MAX_POINTS)
        top = validate(document, TaskSection, document.data)
        if not top.claims and top.check is None:
            raise document.error(
                ("claims",), "the task has no claims. Add 'claims:', or a 'check:' of its own."
            )
        self._any_order |= top.order == "any"
        self._params = read_params(document, top.params, settings, self._rig)
        self._lets = read_lets(document, top.let, self._params, self._rig)
        with document.at(("record",), "record"):
            record = self._record(top.record, swept=False, acted=False)
        with document.at(("needs",), "needs"):
            needs = tuple(map(self._rig.quantity, top.needs)) if self._rig else ()
        given = self._settings(top.given, ("given",), "given")
        claims = self._units(top.claims, ("claims",), depth=0, acted=False)
        whole = None
        if top.check is not None:
            whole = self._unit(top.goal, ClaimSection(check=top.check), (), depth=0, acted=False)
        return Task(
            goal=top.goal,
            claims=claims,
            whole=whole,
            given=given,
            needs=needs,
            record=record,
            budget_s=top.budget,
            standing=top.standing,
            params=self._params.settings,
            permits=tuple(self._permit(control, texts) for control, texts in top.permit.items()),
            patterns=None if top.patterns is None else tuple(top.patterns),
            any_order=self._any_order,
        )

    def _permit(self, control: str, texts: list[str]) -> Permit:
        at = ("permit", control)
        if self._rig is None:
            return Permit(control)
        with self._document.at(at, "permit"):
            self._require_free(control)
            takes_words = self._rig.control(control).choices
            if texts == ["any"] and "any" not in takes_words:
                return Permit(control)
            if not texts or (len(texts) != 2 and not takes_words):
                wanted = "its choices" if takes_words else "[low, high]"
                raise InputError(f"give {control} {wanted}, or 'any'.")
        return Permit(control, tuple(self._setting(control, t, at, "permit").value for t in texts))

    def _units(
        self, claims: Mapping[str, ClaimSection], at: Location, depth: int, *, acted: bool
    ) -> tuple[Unit, ...]:
        """`acted`: a claim above them has a `do`."""
        if claims and depth > MAX_DEPTH:
            raise self._document.error(at, f"assumptions may nest {MAX_DEPTH} deep at most.")
        units = tuple(
            self._unit(name, claim, (*at, name), depth, acted=acted)
            for name, claim in claims.items()
        )
        try:
            stages(units)
        except PrecedenceError as error:
            raise self._document.error(
                (*at, error.unit, "after"), f"claim '{error.unit}' {error}"
            ) from None
        return units

    def _unit(
        self, name: str, claim: ClaimSection, at: Location, depth: int, *, acted: bool
    ) -> Unit:
        subject = f"claim '{name}'"
        acted = acted or claim.do is not None
        timing = self._timing(claim, at, subject)
        with self._document.at((*at, "check"), subject):
            check = self._check(claim.check, timing, acted=acted, swept=bool(claim.sweep))
            if check.totals and timing.watch_s:
                raise InputError("a total takes one reading at each point. Use 'hold' instead.")
            if self._rig and not check.measured:
                raise InputError("measures nothing: a command is no evidence. Name a quantity.")
            if self._rig and timing and not check.quantities:
                raise InputError("waits, but reads only what came before. Name a quantity.")
        with self._document.at((*at, "valid_if"), subject):
            valid_if = (
                None if claim.valid_if is None else self._check(claim.valid_if, timing, acted=acted)
            )
        with self._document.at((*at, "record"), subject):
            record = self._record(claim.record, swept=bool(claim.sweep), acted=acted, check=check)
        remedy = dict(claim.remedy)
        with self._document.at((*at, "remedy", ASK), subject):
            ask = label(remedy.pop(ASK)) if ASK in remedy else ""
        return Unit(
            name=name,
            check=check,
            valid_if=valid_if,
            given=self._settings(claim.given, (*at, "given"), subject),
            sweep=self._sweep(claim, (*at, "sweep"), subject),
            do=self._action(claim, (*at, "do"), subject),
            repeatable=claim.repeatable,
            timing=timing,
            assumes=self._units(claim.assumes, (*at, "assumes"), depth + 1, acted=acted),
            analogies=tuple(claim.like),
            remedy=self._settings(remedy, (*at, "remedy"), subject),
            ask=ask,
            named=self._lets.used_by(claim.check, self._rig),
            record=record,
            gate=claim.gate,
            after=tuple(claim.after),
            standing=claim.standing,
        )

    def _timing(self, claim: ClaimSection, at: Location, subject: str) -> Timing:
        def seconds(key: str, text: str | None) -> float:
            with self._document.at((*at, key), subject):
                return 0.0 if text is None else parse_positive_seconds(self._params.value(text))

        timing = Timing(
            seconds("hold", claim.hold),
            seconds("eventually", claim.eventually),
            seconds("for", claim.for_),
        )
        if timing.watch_s > MAX_WATCH_S:
            raise self._document.error(
                at, f"{subject}: 'for' and 'eventually' may last 1 h at most."
            )
        return timing

    def _record(
        self, names: list[str], *, swept: bool, acted: bool, check: Check | None = None
    ) -> tuple[Formula, ...]:
        if not (rig := self._rig):
            return ()
        formulas = []
        for name in dict.fromkeys(names):
            if name not in self._lets.formulas and name not in rig.quantities:
                hint = suggest(name, [*rig.channels, *self._lets.formulas])
                raise InputError(f"'{name}' is neither a quantity nor a value under 'let'. {hint}")
            formulas.append(formula := self._lets.formulas.get(name) or rig.formula(name, name))
            self._require_sound(
                expression := formula.expression, Timing(), acted=acted, swept=swept
            )
            for quantity in expression.quantities:
                rig.quantity(quantity)
            if not {*expression.earlier} <= {*(check.earlier if check else ())}:
                raise InputError(f"'{name}' has a before() that its claim's check does not.")
        return tuple(formulas)

    def _check(self, text: str, timing: Timing, *, acted: bool, swept: bool = False) -> Check:
        written, text = self._params.within(text), self._params.within(self._lets.within(text))
        if self._rig is None:
            return Check(text, parse(text), (), (), ())
        self._require_sound(check := self._rig.check(text), timing, acted=acted, swept=swept)
        if written == text:
            return check
        return replace(check, text=" ".join(written.split()), spelled_out=text)

    def _require_sound(self, check: Check, timing: Timing, *, acted: bool, swept: bool) -> None:
        assert self._rig
        if check.totals and not swept:
            raise InputError(
                f"{check.totals[0].operator}() of one value is across a sweep. Use it in the "
                "check or the record of a claim that has a 'sweep'."
            )
        if check.earlier and not acted:
            raise InputError("before() is the value ahead of a 'do'. Add one, or drop before().")
        for quantity in (*check.quantities, *check.earlier):
            unmarked = quantity in check.earlier or not (acted or timing.watch_s)
            if acted:
                self._rig.quantity(quantity)  # nothing is done that nothing can witness
            if self._rig.quantities[quantity].relative and unmarked:
                raise InputError(
                    f"{quantity} is the change since the start of a 'do', 'for' or 'eventually'. "
                    "Give the claim one of those, and use no before() on it."
                )
        for control in check.controls:
            self._require_free(control)

    def _require_free(self, control: str) -> None:
        if self._rig and control in self._rig.routing:
            raise InputError(
                f"{control} routes readings ('via'), so the solver sets it. Remove it."
            )

    def _setting(self, control: str, text: str, at: Location, subject: str) -> Setting:
        if self._rig is None:
            return Setting(control, text)
        with self._document.at(at, subject):
            self._require_free(control)
            return self._rig.control(control).parse(self._params.value(text))

    def _settings(self, texts: Mapping[str, str], at: Location, subject: str) -> Settings:
        return tuple(self._setting(c, text, (*at, c), subject) for c, text in texts.items())

    def _sweep(self, claim: ClaimSection, at: Location, subject: str) -> tuple[Settings, ...]:
        self._points += (points := math.prod(map(len, claim.sweep.values())))
        with self._document.at(at, subject):
            if points > MAX_SWEEP:
                raise InputError(f"sweeps more than the limit of {MAX_SWEEP:,} points. Split it.")
            if self._points > MAX_POINTS:
                raise InputError(
                    f"takes the task past the limit of {MAX_POINTS:,} points. Split it."
                )
            for control, texts in claim.sweep.items():
                if not texts:
                    raise InputError(f"sweeps {control} over nothing. List its values.")
                is_bare = all(text.lstrip("-+").isdecimal() for text in texts)
                if is_bare and (*at, control) in self._document.unevenly_spaced:
                    raise InputError(
                        f"only some commas of {control} have a space. Use one after each, and "
                        "decimal points."
                    )
                if control in claim.given:
                    raise InputError(f"has {control} in both 'given' and 'sweep'. Keep one.")
            if claim.sweep and claim.do and not claim.repeatable:
                raise InputError("would run its 'do' at each point. Add 'repeatable: true'.")
        axes = (
            [self._setting(c, text, (*at, c, i), subject) for i, text in enumerate(texts)]
            for c, texts in claim.sweep.items()
        )
        return tuple(tuple(dict.fromkeys(axis) if self._any_order else axis) for axis in axes)

    def _action(self, claim: ClaimSection, at: Location, subject: str) -> Action | None:
        if claim.do is None:
            return None
        texts = dict(claim.do)
        lasting, ending = texts.pop("for", None), texts.pop("until", None)
        settings = self._settings(texts, at, subject)
        with self._document.at((*at, "until"), subject):
            until = None if ending is None else self._until(ending)
        with self._document.at((*at, "for"), subject):
            if not texts:
                raise InputError("'do' sets nothing. Name a control.")
            duration_s = 0.0 if lasting is None else parse_seconds(self._params.value(lasting))
            action = Action(settings, duration_s, until)
            return bounded(action, self._rig) if self._rig else action

    def _until(self, text: str) -> Check:
        until = self._check(text, Timing(), acted=True)
        return followable(until, self._rig) if self._rig else until


def _require_permitted(
    document: Document, at: Location, claim: Obligation, inquiry: Inquiry
) -> None:
    rig, unit = inquiry.rig, claim.unit
    for state in inquiry.states(claim):
        steps = transition({}, state.settings, rig) + (unit.do.settings if unit.do else ())
        if name := rig.forbids({}, steps):
            raise document.error(
                at,
                f"claim '{unit.name}': interlock '{name}' ({rig.interlocks[name].text}) would not "
                "hold. Give each of its controls a value, in an order that keeps it true.",
            )
    for position, assumption in enumerate(unit.assumes):
        child = claim.narrowed(claim.points[:1]).child(assumption, position, WRITTEN, argued=False)
        _require_permitted(document, (*at, "assumes", assumption.name), child, inquiry)
