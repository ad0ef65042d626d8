"""From a language model's units to ours. Whatever does not fit the rig and the task is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from cognizer_ros.core.action_limits import bounded
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.permission import forbidden
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.task import Task
from cognizer_ros.core.unit import Action, Unit
from cognizer_ros.proposers.replies import Assignment, Shape, tidy

_MOST = 6
_GUESS = "a model's guess"


class _Premise(Shape):
    name: str
    check: str
    remedy: list[Assignment] = Field(max_length=_MOST)


class _Proposal(_Premise):
    meaning: str
    given: list[Assignment] = Field(max_length=_MOST)
    do: list[Assignment] = Field(max_length=_MOST)
    do_seconds: float = Field(ge=0, le=3600)
    assumes: list[_Premise] = Field(max_length=_MOST)
    analogies: list[str] = Field(max_length=_MOST)
    confidence: float


class Expansion(Shape):
    units: list[_Proposal] = Field(max_length=_MOST)


@dataclass
class Vetting:
    question: Obligation
    task: Task
    rig: Rig
    in_force: Settings
    mendable: Sequence[str]
    """A remedy changes what is claimed, so only a control that the task itself permits."""
    objections: list[str] = field(default_factory=list)

    def units(self, proposals: Sequence[_Premise]) -> tuple[Unit, ...]:
        units: dict[str, Unit] = {}
        for proposal in proposals:
            try:
                unit = self._unit(proposal)
                if reason := forbidden(unit, self.question, self.task, self.rig, self.in_force):
                    raise InputError(reason)
                units.setdefault(unit.name, unit)
            except InputError as error:
                self.objections.append(tidy(f"'{proposal.check[:80]}': {error}", 300))
        return tuple(units.values())

    def _unit(self, proposal: _Premise) -> Unit:
        check = self.rig.check(proposal.check)
        acts = isinstance(proposal, _Proposal) and proposal.do
        if not check.text.isprintable():
            raise InputError("is not plain text")
        if not check.quantities or check.totals or (check.earlier and not acts):
            raise InputError("does not speak of a quantity, here and now")
        for quantity in (*check.quantities, *check.earlier) if acts else ():
            self.rig.quantity(quantity)  # nothing is done that nothing can witness
        remedy = self._settings(proposal.remedy)
        if unpermitted := [s.control for s in remedy if s.control not in self.mendable]:
            self.objections.append(f"the task permits no remedy on {unpermitted[0]}")
        unit = Unit(
            tidy(proposal.name) or tidy(check.text),
            check,
            meaning=_GUESS,
            remedy=() if unpermitted else remedy,
        )
        if not isinstance(proposal, _Proposal):
            return unit
        action = Action(self._settings(proposal.do), proposal.do_seconds)
        meaning = tidy(proposal.meaning, 200)
        return replace(
            unit,
            # As points, since a remedy would override a `given`.
            sweep=tuple((setting,) for setting in self._settings(proposal.given)),
            do=bounded(action, self.rig) if acts else None,
            assumes=self.units(proposal.assumes),
            analogies=tuple(filter(None, map(tidy, proposal.analogies))),
            meaning=f"{_GUESS}: {meaning}" if meaning else _GUESS,
            confidence=proposal.confidence,
        )

    def _settings(self, assignments: list[Assignment]) -> Settings:
        if not all(each.value.isprintable() for each in assignments):
            raise InputError("a setting is not plain text")
        settings = (self.rig.control(each.control).parse(each.value) for each in assignments)
        return tuple({setting.control: setting for setting in settings}.values())
