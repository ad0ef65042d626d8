"""The context that every rule works in."""

from dataclasses import dataclass, field
from functools import cached_property

from cognizer_ros.core.obligation import Key, Obligation, objective
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, State, overlay
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.world import World


@dataclass(frozen=True)
class Inquiry:
    task: Task
    rig: Rig
    policy: Policy
    world: World
    performed: dict[Key, dict[tuple[Settings, int], Trial]] = field(default_factory=dict)
    """The trials of each claim whose `do` has run, by point and revision. None is run twice."""
    _states: dict[tuple[Settings, ...], State] = field(default_factory=dict)

    @cached_property
    def objective(self) -> tuple[Obligation, ...]:
        return objective(self.task)

    @cached_property
    def safe_state(self) -> State:
        return State(self.rig.safe(self.task.named))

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
        return Trial(point, state, {q: self.world.subject(q, state) for q in claim.unit.quantities})
