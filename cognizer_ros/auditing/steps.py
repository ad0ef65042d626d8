"""Reads a derivation back into claims and trials. `store/derivation.py` writes it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, get_args, get_origin, get_type_hints

from cognizer_ros.auditing.setting_up import reading_of
from cognizer_ros.core.checks.check import Check, Formula, earlier_name
from cognizer_ros.core.evidence import Moment, Reading, Subject
from cognizer_ros.core.inquiry import Inquiry, Kept
from cognizer_ros.core.obligation import WRITTEN, Key, Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.settings import NO_SWEEP, Point, Setting, Settings, State, value_of
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.unit import Action, Timing, Unit
from cognizer_ros.store.archive import Row
from cognizer_ros.store.derivation import Step

_FIELDS = {kind: get_type_hints(kind) for kind in (Unit, Action, Timing, Unavailable)}


class Steps:
    """A claim's number stands for it as it was last opened, so go through them in order."""

    def __init__(self, steps: Sequence[Step], inquiry: Inquiry) -> None:
        self._steps, self._inquiry = steps, inquiry
        self._quantities = {
            name: quantity
            for quantity in inquiry.rig.quantities
            for name in (quantity, earlier_name(quantity))
        }
        self._states = {
            step["state"]: State(self._unpacked(Settings, step["settings"]))
            for step in steps
            if "state" in step
        }
        self.claims: dict[int, Obligation] = {}

    def readings(self, rows: Sequence[Row]) -> list[Reading]:
        """Each row that has a value is one, whatever the steps say."""
        about = {step["reading"]: step for step in self._steps if "reading" in step}
        readings: dict[int, Reading] = {}
        state = State(())
        for row in (row for row in rows if row["id"] is not None):
            step = about.get(row["id"], {})
            state = self._states[step["in"]] if step else state
            more: dict[str, Any] = {k: Decimal(step[k]) for k in ("value", "noise") if k in step}
            more["passed_over"] = tuple(readings[each] for each in step.get("passed_over", ()))
            moment = Moment(*step.get("moment", ()))
            readings[row["id"]] = reading_of(row, self._inquiry.rig, state, moment, **more)
        return [*readings.values()]

    def opened(self, step: Step) -> tuple[Obligation, ...]:
        """What is written comes from the task's text. Only what was proposed is in the step."""
        if "of" not in step:
            self.claims.update(enumerate(self._inquiry.objective, 1))
            return self._inquiry.objective
        question, backbone = self.narrowed(step["of"]), step["opened"]
        units = question.unit.assumes
        if backbone != WRITTEN:
            units = self._unpacked(tuple[Unit, ...], step["units"])
        claims = tuple(
            question.child(unit, position, backbone, argued="argued" in step)
            for position, unit in enumerate(units)
        )
        self.claims.update(zip(step["as"], claims, strict=True))
        return claims

    def claim(self, number: int, step: Step) -> Obligation:
        claim = self.claims[number]
        return replace(claim, gated=True) if "gated" in step else claim

    def narrowed(self, step: Step) -> Obligation:
        claim = self.claim(step["claim"], step)
        return claim.narrowed(tuple(claim.breadth[place] for place in step["points"]))

    def trial(self, step: Step, points: Sequence[Point]) -> Trial:
        state = self._states[step["in"]]
        gaps = step.get("gaps", ())
        return Trial(
            point=points[step.get("point", 0)],
            state=state,
            subjects={n: self._subject(n, held, state) for n, held in step["subjects"].items()},
            gaps={(name, channel): self._unpacked(Unavailable, gap) for name, channel, gap in gaps},
            blocked=self._unpacked(Unavailable, step["blocked"]) if "blocked" in step else None,
            remark=step.get("remark", ""),
            samples=tuple(self.trial(sample, points) for sample in step.get("samples", ())),
            at_s=step.get("at_s", 0.0),
            asked_s=step.get("asked_s"),
            unseen_s=step.get("unseen_s", 0.0),
        )

    def kept(self, step: Step) -> tuple[Key, Kept]:
        claim = self.claims[step["kept"]] if step["kept"] else None
        formulas = claim.unit.record if claim else self._inquiry.task.record
        terms = Standing.parse(step["standing"]), step["breadth"]
        return claim.key if claim else (), Kept(
            formulas, self.trial(step["trial"], [NO_SWEEP]), *terms
        )

    def _subject(self, name: str, held: int | list[int], usual: State) -> Subject:
        if isinstance(held, int):
            return Subject(self._quantities[name], usual, held)
        epoch, state, *moment = held
        return Subject(self._quantities[name], self._states[state], epoch, Moment(*moment))  # type: ignore[arg-type]  # a flag is 0 or 1

    def _unpacked(self, hint: Any, held: Any) -> Any:
        rig = self._inquiry.rig
        if get_origin(hint) is tuple:
            return tuple(self._unpacked(get_args(hint)[0], each) for each in held)
        if type(None) in get_args(hint):
            return self._unpacked(get_args(hint)[0], held)
        if hint is Check:
            return rig.check(held)
        if hint is Formula:
            return rig.formula(*held)
        if hint is Setting:
            control, value, unit = held
            return Setting(control, value_of(value), unit)
        if hint in _FIELDS:
            return hint(**{n: self._unpacked(_FIELDS[hint][n], each) for n, each in held.items()})
        return Standing.parse(held) if hint is Standing else held
