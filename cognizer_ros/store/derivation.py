"""How a run's claims came to stand as they do, as JSON from which that can be done again.

It holds what `admit` was given, and never what it answered. Whatever the task's text or a row of
`readings` says already is left out. `auditing/steps.py` reads it.
"""

from dataclasses import fields, is_dataclass
from typing import Any

from cognizer_ros.core.checks.check import Check, Formula
from cognizer_ros.core.entries import Entry, Keeping
from cognizer_ros.core.evidence import ANY_MOMENT, Reading, Subject
from cognizer_ros.core.notes import (
    Begun,
    Checked,
    CheckedWhole,
    Discarded,
    Opened,
    RemedyWithheld,
    Repaired,
    Voided,
)
from cognizer_ros.core.obligation import WRITTEN, Key, Obligation
from cognizer_ros.core.outcome import Outcome, Trial
from cognizer_ros.core.plain import plain
from cognizer_ros.core.report import Status
from cognizer_ros.core.settings import Point, Setting, State
from cognizer_ros.core.si import from_float
from cognizer_ros.core.task import Task

Step = dict[str, Any]

RULES = 2
"""The version of the rules that new runs are made by. A run that names none has version 1."""


class Derivation:
    """Of one run. Claims, states and admissions are numbered as they first appear."""

    def __init__(self, task: Task) -> None:
        self._claims: dict[Key, tuple[int, Obligation]] = {}
        self._states: dict[State, int] = {}
        self._state_read_in: State | None = None
        self._admissions = 0
        self._premises: dict[int, tuple[int, Outcome]] = {}
        """By `id`, each with its outcome, which keeps that from being used again."""
        # A model, `ask` and the MCP server run a task that is not quite its text.
        amended = {
            "rules": RULES,
            "permits": [permit.control for permit in task.permits],
            "record": [formula.name for formula in task.record],
            "why_no_claims": task.why_no_claims,
        }
        self._steps: list[Step] = [{"task": _present(amended)}]

    def new_steps(self) -> list[Step]:
        steps, self._steps = self._steps, []
        return steps

    def take(self, entry: Entry) -> None:
        add = self._steps.append
        match entry:
            case Reading():
                self._reading(entry)
            case Checked(claim, outcome):
                add({"checked": self._number(claim), **self._outcome(outcome)})
            case CheckedWhole(goal, outcome):
                of = {"of": self._claim(outcome.basis.claim)} if outcome.basis else {}
                add({"whole": goal, **of, **self._outcome(outcome)})
            case Opened(claims) if claims:
                add(self._opened(claims))
            case Discarded(claims):
                add({"discarded": [*map(self._number, claims)]})
            case Begun(name, action):
                add({"begun": name, "action": action})
            case Repaired(claim):
                add({"repaired": self._number(claim)})
            case RemedyWithheld(claim, reason):
                add({"withheld": self._number(claim), "reason": reason})
            case Voided(reason):
                add({"voided": reason})
            case Keeping(key, kept):
                claim_number = self._claims[key][0] if key else 0
                terms = {"standing": kept.standing.word, "breadth": kept.breadth}
                add({"kept": claim_number, "trial": self._trial(kept.trial), **terms})

    def _reading(self, reading: Reading) -> None:
        """Nothing for one in the state of the one before it, whose row says all the rest."""
        value, (_, state, _, moment) = reading.value, reading.subject
        is_exact = isinstance(value, str) or from_float(float(value)) == value
        more = {
            "moment": moment != ANY_MOMENT and [*map(int, moment)],
            "noise": reading.noise and str(reading.noise),
            "passed_over": [other.id for other in reading.passed_over],
            "value": not is_exact and str(value),
        }
        if any(more.values()) or state != self._state_read_in:
            self._state_read_in = state
            self._steps.append({"reading": reading.id, "in": self._state(state), **_present(more)})

    def _opened(self, claims: tuple[Obligation, ...]) -> Step:
        for claim in claims:
            number, _ = self._claims.get(claim.key, (len(self._claims) + 1, None))
            self._claims[claim.key] = number, claim
        if (parent := (first := claims[0]).parent) is None:
            return {"opened": "objective"}
        _, backbone, _ = first.key[-1]
        units = [] if backbone == WRITTEN else [_packed(claim.unit) for claim in claims]
        step = {"opened": backbone, "as": [*map(self._number, claims)], "of": self._claim(parent)}
        return step | _present({"argued": first.argued, "units": units})

    def _number(self, claim: Obligation) -> int:
        return self._claims[claim.key][0]

    def _claim(self, claim: Obligation) -> Step:
        """With the points that it has been narrowed to."""
        places = _places(claim)
        return {
            "claim": self._number(claim),
            "points": [places[point] for point in claim.points],
            **self._gating(claim),
        }

    def _gating(self, claim: Obligation) -> Step:
        return {"gated": True} if claim.gated and not self._claims[claim.key][1].gated else {}

    def _outcome(self, outcome: Outcome) -> Step:
        """Empty for the conjunction of the objective's claims."""
        if (basis := outcome.basis) is None:
            return {"not_run": outcome.reason} if outcome.status is Status.NOT_RUN else {}
        claim, places = basis.claim, _places(basis.claim)
        trials = [self._trial(trial, places[trial.point]) for trial in outcome.trials]
        latest = max((reading.id for reading in outcome.evidence), default=0)
        step: Step = {"up_to": latest, "trials": trials, **self._gating(claim)}
        if basis.revision:
            step["remedies"] = basis.revision
        if argument := outcome.argument:
            step["argument"] = {
                "backbone": argument.backbone,
                "entails": argument.entails,
                "points": [places[point] for point in argument.points],
                "premises": [self._premises[id(p)][0] if p.basis else 0 for p in argument.premises],
            }
        self._admissions += 1
        if claim.argued:
            self._premises[id(outcome)] = self._admissions, outcome
        return step

    def _trial(self, trial: Trial, point: int = 0) -> Step:
        subjects = {name: self._subject(s, trial.state) for name, s in trial.subjects.items()}
        step: Step = {"in": self._state(trial.state), "subjects": subjects}
        if point or trial.gaps or trial.blocked or trial.remark or trial.samples or trial.at_s:
            more = {
                "point": point,
                "gaps": [[*key, _packed(gap)] for key, gap in trial.gaps.items()],
                "blocked": trial.blocked and _packed(trial.blocked),
                "remark": trial.remark,
                "samples": [self._trial(sample, point) for sample in trial.samples],
                "at_s": trial.at_s,
            }
            step |= _present(more)
        if trial.asked_s is not None:
            step |= {"asked_s": trial.asked_s, **_present({"unseen_s": trial.unseen_s})}
        return step

    def _subject(self, subject: Subject, usual: State) -> int | list[int]:
        """Its epoch, or else a list of that, its state and its moment."""
        if subject.moment == ANY_MOMENT and subject.state == usual:
            return subject.epoch
        return [subject.epoch, self._state(subject.state), *map(int, subject.moment)]

    def _state(self, state: State) -> int:
        if (number := self._states.get(state)) is None:
            number = self._states[state] = len(self._states) + 1
            self._steps.append({"state": number, "settings": _packed(state.settings)})
        return number


def _places(claim: Obligation) -> dict[Point, int]:
    return {point: place for place, point in enumerate(claim.breadth)}


def _present(entries: Step) -> Step:
    return {key: value for key, value in entries.items() if value}


def _packed(value: Any) -> Any:
    """Unlike `plain`: a check as its text, a setting with all its digits, and no defaults."""
    match value:
        case Check():
            return value.spelled_out or value.text
        case Formula():
            return [value.name, _packed(value.expression), value.unit]
        case Setting(control, held, unit):
            return [control, plain(held), unit]
        case tuple():
            return [*map(_packed, value)]
        case _ if is_dataclass(value):
            parts = ((field, getattr(value, field.name)) for field in fields(value))
            return {field.name: _packed(each) for field, each in parts if each != field.default}
    return plain(value)
