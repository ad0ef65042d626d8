"""What a pattern can tell about a node: the claim's shape, its subject, and what went wrong."""

from decimal import Decimal
from itertools import pairwise

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.checks.check import Operand
from cognizer_ros.core.checks.substitution import substitute
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.rig import Rig, operands
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.si import from_float, parse_unit, show_amount
from cognizer_ros.proposers.pattern import SUBJECT, TRAVEL, Objection, Shape
from cognizer_ros.proposers.roles import Player, has_unit

_MOST_LINKS = 32
"""A longer chain is bisected."""


class Situation:
    def __init__(self, anchor: Anchor, rig: Rig) -> None:
        assert anchor.question
        self.anchor, self.question, self._rig = anchor, anchor.question, rig
        self.unit = unit = anchor.question.unit
        counterexample = anchor.objection and anchor.objection.telling
        self.settings: Settings = counterexample.state.settings if counterexample else ()
        self.operands: dict[str, Operand] = operands(self.settings)
        self.operands |= {name: reading.operand for name, reading in anchor.established.items()}
        unmeasured = Objection.UNKNOWN if anchor.unknown else Objection.UNAFFORDABLE
        self.objections = {Objection.FAILED if anchor.objection else unmeasured}
        if counterexample and unit.do:
            self.objections.add(Objection.STOPPED if counterexample.remark else Objection.COMPLETED)
        self.shapes = {Shape.ACTION if unit.do else Shape.ANY}
        self.subject: Channel | None = None
        self._amounts: dict[str, Decimal] = {}
        if not unit.do and not unit.earlier:
            self._find_subject()

    @property
    def leads(self) -> list[Player]:
        """What the claim is about: its subject, or the controls that it acts on."""
        if self.unit.do:
            return [self._rig.controls[setting.control] for setting in self.unit.do.settings]
        return [self.subject] if self.subject else []

    def names(self) -> dict[str, str]:
        """The text of each built-in name that has a meaning here."""
        if not (subject := self.subject):
            return self._travel()
        factor = parse_unit(subject.unit).factor
        names = {n: show_amount(si / factor, subject.unit) for n, si in self._amounts.items()}
        if upstream := self._rig.upstream(subject.quantity):
            names["links"] = str(len(upstream))
        return names | self._stages(upstream) | {SUBJECT: subject.quantity}

    def links(self) -> list[tuple[str, str]]:
        """Those of the subject's chain that are measured at both ends."""
        if not self.subject:
            return []
        stages = [*self._rig.upstream(self.subject.quantity), self.subject.quantity]
        pairs = pairwise(stages if len(stages) <= _MOST_LINKS + 1 else ())
        return [pair for pair in pairs if all(stage in self._rig.channels for stage in pair)]

    def claim_on(self, stand_in: str) -> str | None:
        """The claim, said of something else, if it speaks of its subject alone."""
        text = self.unit.check.spelled_out or self.unit.check.text
        subject = self.subject and self.subject.quantity
        if stand_in == subject:
            return text
        if self.unit.check.quantities != (subject,):
            return None
        written = stand_in if stand_in.isidentifier() else f"({stand_in})"
        return substitute(text, lambda name, *_: written if name == subject else None)

    def _travel(self) -> dict[str, str]:
        """Of a `do` that sets one speed for a set time."""
        if not (action := self.unit.do) or not action.duration_s or len(action.settings) > 1:
            return {}
        (speed,) = action.settings
        if isinstance(speed.value, str) or not has_unit(self._rig.controls[speed.control], "m/s"):
            return {}
        metres = abs(speed.value) * parse_unit(speed.unit).factor * from_float(action.duration_s)
        return {TRAVEL: show_amount(metres, "m")}

    def _find_subject(self) -> None:
        limits: dict[str, dict[str, Decimal]] = {}
        for name, is_upper, at in self.unit.check.bounds(self.operands):
            if name in self._rig.quantities:
                side, tighter = ("high", min) if is_upper else ("low", max)
                own = limits.setdefault(name, {})
                own[side] = tighter(at, own.get(side, at))
        for name, own in limits.items():
            if self._take_as_subject(name, own):
                return
        if len(quantities := self.unit.check.quantities) == 1:
            self.subject = self._rig.quantities[quantities[0]]

    def _take_as_subject(self, name: str, limits: dict[str, Decimal]) -> bool:
        if self.anchor.objection:
            if not isinstance(interval := self.operands.get(name), Interval):
                return False
            seen = (interval.low + interval.high) / 2
            if "low" in limits and seen <= limits["low"]:
                side, objection = "low", Objection.TOO_LOW
            elif "high" in limits and seen >= limits["high"]:
                side, objection = "high", Objection.TOO_HIGH
            else:
                return False
            self.objections.add(objection)
            self._amounts = {"seen": seen, "limit": limits[side]}
        elif len(limits) == 1:
            self._amounts = {"limit": next(iter(limits.values()))}
        one_sided = Shape.AT_LEAST if "low" in limits else Shape.AT_MOST
        self.shapes |= {Shape.LIMIT, Shape.BAND if len(limits) == 2 else one_sided}
        self.subject = self._rig.quantities[name]
        self._amounts |= limits
        return True

    def _stages(self, upstream: list[str]) -> dict[str, str]:
        """`middle` halves what lies behind the last stage known to be good, until nothing does."""
        if not (measured := [stage for stage in upstream if stage in self._rig.channels]):
            return {}
        good = [index for index, stage in enumerate(measured) if self._is_good(stage)]
        if doubtful := measured[good[-1] + 1 if good else 0 :]:
            return {"first": measured[0], "middle": doubtful[len(doubtful) // 2]}
        return {"first": measured[0], "previous": measured[-1]}

    def _is_good(self, stage: str) -> bool:
        assert self.subject
        if (reading := self.anchor.seen(stage)) is None:
            return False
        return bool(self.unit.check.truth(self.operands | {self.subject.quantity: reading.operand}))
