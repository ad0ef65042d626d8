"""The context that every rule works in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from cognizer_ros.core.checks.check import Formula, earlier_name
from cognizer_ros.core.evidence import Moment, Subject
from cognizer_ros.core.inheritance import Inheritance
from cognizer_ros.core.obligation import Key, Obligation, objective
from cognizer_ros.core.outcome import Outcome, Trial
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, State, Value, overlay
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.world import World


class Kept(NamedTuple):
    formulas: tuple[Formula, ...]
    trial: Trial
    standing: Standing
    breadth: int
    """How many points its claim has."""


@dataclass(frozen=True)
class Inquiry:
    task: Task
    rig: Rig
    policy: Policy
    world: World
    inherited: Inheritance | None = None
    replay: Callable[[Obligation], Trial] | None = None
    """Over a recording, it has the trial of each claim, and nothing is gathered."""
    performed: dict[Key, dict[tuple[Settings, int], Trial]] = field(default_factory=dict)
    """The trials of each claim whose `do` has run, by point and revision. None is run twice."""
    attended: dict[tuple[Key, tuple[Subject, ...]], Trial] = field(default_factory=dict)
    """The trials of claims that hold or watch. None is run twice in one state and epoch."""
    sampled: dict[Moment, Outcome] = field(default_factory=dict)
    """What admission made of each sample. Nothing more is ever read of one."""
    occasions: Iterator[int] = field(default_factory=lambda: count(1))
    requested: set[Settings] = field(default_factory=set)
    """The remedies that a person has been asked for."""
    regated: set[int] = field(default_factory=lambda: {0})
    """The revisions by a person after which the gates have been seen to."""
    kept: dict[tuple[Key, Settings], Kept] = field(default_factory=dict)
    """What is to be recorded, by claim and point. The task's own has no claim."""
    permits_wanted: dict[str, set[Value]] = field(default_factory=dict)
    """By control, the values that experiments would have set, had the task permitted them."""
    _states: dict[tuple[Settings, ...], State] = field(default_factory=dict)

    @cached_property
    def objective(self) -> tuple[Obligation, ...]:
        return objective(self.task)

    @cached_property
    def safe_state(self) -> State:
        return State(self.rig.safe(self.task.named))

    def bars(self, claim: Obligation | None) -> bool:
        """After a person's remedy, nothing but the gates may be worked on until they pass again."""
        return self.world.handled_at not in self.regated and not (claim and claim.gated)

    def state(self, claim: Obligation, point: Settings, remedy: Settings = ()) -> State:
        """The definite state of `claim` at `point`, under the remedies in force and one more."""
        remedies = () if claim.gated else overlay(self.world.overrides, remedy)
        layers = (claim.given, remedies, point)
        if (state := self._states.get(layers)) is None:
            wanted = overlay(overlay(claim.given, remedies), point)
            state = self._states[layers] = State(overlay(self.safe_state.settings, wanted))
        return state

    def states(self, claim: Obligation) -> list[State]:
        return [self.state(claim, point) for point in claim.points]

    def trial(self, claim: Obligation, point: Settings) -> Trial:
        """A trial of `claim` at `point` in the present epoch."""
        state = self.state(claim, point)
        subjects = {q: self.world.subject(q, state) for q in claim.unit.quantities}
        return Trial(point, state, self._borrowed(claim) | subjects)

    def _borrowed(self, claim: Obligation) -> dict[str, Subject]:
        """An assumption without a `do` takes `before()` from the nearest claim above with one."""
        if claim.unit.do or not claim.unit.earlier:
            return {}
        for actor in claim.ancestors():
            if actor.unit.do:
                done = self.performed.get(actor.key, {}).get((actor.points[0], self.world.revision))
                names = map(earlier_name, claim.unit.earlier)
                return {name: done.ahead[name] for name in names if done and name in done.ahead}
        return {}
