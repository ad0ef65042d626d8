"""A task as the oracle knows it: its steps as written, and the task file that says the same."""

from dataclasses import dataclass, field, replace
from itertools import product

from oracle.checks import TOTALS, amount

WHOLE, RECORD = "the task's check", "the task's record"


@dataclass
class Claim:
    name: str
    check: object = None
    valid_if: object = None
    given: dict = field(default_factory=dict)
    sweep: dict = field(default_factory=dict)
    do: dict = field(default_factory=dict)
    do_s: float = 0.0
    until: object = None
    repeatable: bool = False
    hold_s: float = 0.0
    for_s: float = 0.0
    eventually_s: float = 0.0
    gate: bool = False
    after: tuple = ()
    record: tuple = ()
    assumes: tuple = ()
    remedy: dict = field(default_factory=dict)

    @property
    def watch_s(self):
        return self.for_s + self.eventually_s

    @property
    def is_total(self):
        return bool(self.check) and any(term.form in TOTALS for term in self.check.terms)

    @property
    def quantities(self):
        checks = filter(None, (self.check, self.valid_if))
        return [*{quantity: None for check in checks for quantity in check.quantities}]

    def family(self):
        """Yield this claim, and its assumptions at every depth."""
        yield self
        for assumption in self.assumes:
            yield from assumption.family()


@dataclass(frozen=True)
class Step:
    """One claim at one point of its sweep."""

    claim: Claim
    written: dict
    """Its settings, in the order written."""
    state: dict
    """Those, and the safe value of each other control that has one."""
    is_last_point: bool = True


@dataclass
class Task:
    goal: str
    claims: list
    order: list
    """All controls, in the order in which each `given` of this task names them."""
    given: dict = field(default_factory=dict)
    check: object = None
    record: tuple = ()
    needs: tuple = ()
    permit: dict = field(default_factory=dict)
    any_order: bool = False

    def units(self):
        return [unit for claim in self.claims for unit in claim.family()]

    def in_order(self):
        """Return the gates and then the other claims, each behind those that it is `after`."""
        waiting, placed = sorted(self.claims, key=lambda claim: not claim.gate), {}
        while waiting:
            claim = next(c for c in waiting if all(name in placed for name in c.after))
            placed[claim.name] = claim
            waiting = [other for other in waiting if other is not claim]
        return list(placed.values())

    def steps(self, rig):
        closing = [Claim(WHOLE, self.check)] * bool(self.check)
        closing += [Claim(RECORD, record=self.record)] * bool(self.record)
        steps = []
        for claim in self.in_order() + closing:
            points = list(product(*claim.sweep.values()))
            for number, point in enumerate(points, 1):
                written = ({} if claim.gate else self.given) | claim.given
                written |= dict(zip(claim.sweep, point, strict=True))
                steps.append(Step(claim, written, rig.safe | written, number == len(points)))
        if self.record and not self.any_order:
            # The record is taken on the way, if the task comes by behind its gates and actions.
            ahead = [n for n, step in enumerate(steps) if step.claim.do or step.claim.gate]
            if any(
                step.state == steps[-1].state for step in steps[max(ahead, default=-1) + 1 : -1]
            ):
                steps.pop()
        return steps

    def remedied(self, name):
        """Return the task with the remedy of that assumption in place, or None if it has none."""
        for number, claim in enumerate(self.claims):
            for unit in claim.family():
                if unit.name == name and unit.remedy:
                    own = {c: value for c, value in unit.remedy.items() if c in claim.given}
                    shared = {c: value for c, value in unit.remedy.items() if c not in own}
                    claims = [*self.claims]
                    claims[number] = replace(claim, given=claim.given | own)
                    return replace(self, claims=claims, given=self.given | shared)
        return None

    def named(self):
        """Return the controls that the claims themselves set, in the order first written."""
        maps = [self.given, *(each for c in self.claims for each in (c.given, c.sweep, c.do))]
        return [*{control: None for each in maps for control in each}]

    def document(self, rig, *, with_order=True):
        terms = [term for unit in self.units() if unit.check for term in unit.check.terms]
        terms += self.check.terms if self.check else ()
        given, params = _settings(self.given, rig), {}
        if "limit" in given:
            params["most_current"], given["limit"] = given["limit"], "most_current"
        return _present(
            goal=self.goal,
            budget="600 s",
            order=self.any_order and with_order and "any",
            let=any(term.form == "power" for term in terms) and {"power": "vin * iin"},
            params=params,
            given=given,
            needs=self.needs,
            permit=_settings(self.permit, rig),
            claims={claim.name: _claim(claim, rig) for claim in self.claims},
            check=self.check and str(self.check),
            record=self.record,
        )


def _present(**keys):
    return {key.removesuffix("_"): value for key, value in keys.items() if value}


def _settings(settings, rig):
    def spelled(control, value):
        if isinstance(value, list | tuple):
            return [spelled(control, each) for each in value]
        return amount(value, rig.controls[control].unit)

    return {control: spelled(control, value) for control, value in settings.items()}


def _claim(claim, rig):
    def seconds(value):
        return value and amount(value, "s")

    timing = _present(for_=seconds(claim.do_s), until=claim.until and str(claim.until))
    return _present(
        gate=claim.gate,
        after=claim.after,
        given=_settings(claim.given, rig),
        sweep=_settings(claim.sweep, rig),
        do=_settings(claim.do, rig) | timing,
        repeatable=claim.repeatable,
        hold=seconds(claim.hold_s),
        eventually=seconds(claim.eventually_s),
        for_=seconds(claim.for_s),
        valid_if=claim.valid_if and str(claim.valid_if),
        check=str(claim.check),
        record=claim.record,
        assumes={each.name: _claim(each, rig) for each in claim.assumes},
        remedy=_settings(claim.remedy, rig),
    )
