"""The context that every rule works in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from cognizer_ros.core.checks.check import Formula, earlier_name
from cognizer_ros.core.evidence import Subject
from cognizer_ros.core.inheritance import Inheritance
from cognizer_ros.core.obligation import Key, Obligation, objective
from cognizer_ros.core.outcome import Outcome, Trial
from cognizer_ros.core.procedure import Procedure
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Point, Settings, State, Value, joined, overlay
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.turns import Turns
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.world import TASK, Remedy, World


class Kept(NamedTuple):
    formulas: tuple[Formula, ...]
    trial: Trial
    standing: Standing
    breadth: int
    """How many points its claim has."""


@dataclass(eq=False)
class Inquiry:
    task: Task
    rig: Rig
    policy: Policy
    world: World
    inherited: Inheritance | None = None
    replay: Callable[[Obligation], Trial] | None = None
    """Over a recording, it has the trial of each claim, and nothing is gathered."""
    procedure: Procedure | None = None
    """The present pass through the written order. `order: any` and recordings have none."""
    performed: dict[Key, dict[tuple[Point, int], Trial]] = field(default_factory=dict)
    """The trials of each claim whose `do` has run, by point and revision. None is run twice."""
    repeats: dict[Key, Trial] = field(default_factory=dict)
    """By written claim, the one repeat of its `do` that all patterns share."""
    attended: dict[tuple[Key, tuple[Subject, ...]], Trial] = field(default_factory=dict)
    """The trials of claims that hold or watch. None is run twice in one state and epoch."""
    sampled: dict[tuple[Key, tuple[Subject, ...]], Outcome] = field(default_factory=dict)
    """What admission made of each sample. Nothing more is ever read of one."""
    occasions: Iterator[int] = field(default_factory=lambda: count(1))
    turns: Turns = field(default_factory=Turns)
    requested: set[Settings] = field(default_factory=set)
    """The remedies that a person has been asked for."""
    remedied: list[Obligation] = field(default_factory=list)
    """The claims whose remedies are in force."""
    failures: dict[Key, tuple[Outcome, Procedure | None]] = field(default_factory=dict)
    """By written claim, its latest failure and the pass in which that came."""
    regated: set[int] = field(default_factory=lambda: {0})
    """The revisions by a person after which the gates have been seen to."""
    kept: dict[tuple[Key, Point], Kept] = field(default_factory=dict)
    """What is to be recorded, by claim and point. The task's own has no claim."""
    permits_wanted: dict[str, set[Value]] = field(default_factory=dict)
    """By control, the values that experiments would have set, had the task permitted them."""
    _states: dict[tuple[Settings, ...], State] = field(default_factory=dict)

    @cached_property
    def objective(self) -> tuple[Obligation, ...]:
        return objective(self.task)

    @cached_property
    def safe_state(self) -> State:
        rig, named = self.rig, self.task.named
        # A control that holds is in no state until it moves, yet its instrument starts from safe.
        holding = [name for name in named if rig.controls[name].safe is None]
        others = [n for n in rig.companions(holding) if n not in named and n not in rig.routing]
        return State(rig.safe((*reversed(others), *named)))

    @property
    def task_state(self) -> State:
        """The state of the task's own `given`, under the remedies in force."""
        given = overlay(self.task.given, self.world.overrides)
        return State(overlay(self.safe_state.settings, given))

    def written_procedure(self) -> Procedure:
        """Lay out the written claims as visits, under the remedies in force."""
        task, claims = self.task, self.objective[: len(self.task.claims)]
        whole = self.objective[-1] if task.whole else None
        record_in = self.task_state if task.record else None
        return Procedure(claims, whole, self.state, record_in, self.world.revision)

    def visit_of(self, claim: Obligation, point: Point) -> int | None:
        """Return the number of its visit, or `None` if it is no step of the present pass."""
        procedure = self.procedure
        is_current = procedure and procedure.revision == self.world.revision
        return procedure.number_of(claim, point) if procedure and is_current else None

    def bars(self, claim: Obligation | None) -> bool:
        """After a person's remedy, nothing but the gates may be worked on until they pass again."""
        return self.world.handled_at not in self.regated and not (claim and claim.gated)

    def is_routed(self, unit: Unit) -> bool:
        """Return whether anything that `unit` reads may need a control to be set."""
        quantities = (q for expression in unit.expressions for q in expression.quantities)
        return any(c.via for q in quantities for c in self.rig.channels.get(q, ()))

    def want_permit(self, settings: Settings) -> None:
        for setting in settings:
            self.permits_wanted.setdefault(setting.control, set()).add(setting.value)

    def source_of(self, claim: Obligation, control: str) -> Key:
        """Return the key of the claim whose `given` sets `control` for `claim`, or `TASK`."""
        lineage = (claim, *claim.ancestors())
        return next(
            (c.key for c in lineage if any(s.control == control for s in c.unit.given)), TASK
        )

    def remedy_of(self, claim: Obligation) -> Remedy:
        """A remedy replaces a setting where it was written, for its claim and the one above."""
        by_source: dict[Key, Settings] = {}
        for setting in claim.unit.remedy:
            mended = (claim, claim.parent or claim)
            for key in {self.source_of(each, setting.control): None for each in mended}:
                by_source[key] = (*by_source.get(key, ()), setting)
        return Remedy(claim.unit.ask, (*by_source.items(),))

    def state(self, claim: Obligation, point: Point, remedy: Remedy | None = None) -> State:
        """The definite state of `claim` at `point`, under the remedies in force and one more."""
        remedies = () if claim.gated else self._overrides(claim, remedy)
        layers = (claim.given, remedies, point.settings)
        if (state := self._states.get(layers)) is None:
            wanted = overlay(overlay(claim.given, remedies), point.settings)
            state = self._states[layers] = State(overlay(self.safe_state.settings, wanted))
        return state

    def states(self, claim: Obligation) -> list[State]:
        return [self.state(claim, point) for point in claim.points]

    def trial(self, claim: Obligation, point: Point) -> Trial:
        """A trial of `claim` at `point` in the present epoch."""
        state = self.state(claim, point)
        subjects = {q: self.world.subject(q, state, claim.moment) for q in claim.unit.quantities}
        return Trial(point, state, self._borrowed(claim) | subjects)

    def _overrides(self, claim: Obligation, remedy: Remedy | None) -> Settings:
        world = self.world
        of_task, of_claims = world.overrides, world.claim_overrides
        if remedy:
            of_task, of_claims = world.overrides_with(remedy, claim.given)
        found: Settings = ()
        for key, settings in ((TASK, of_task), *of_claims.items()):
            if settings:
                own = tuple(s for s in settings if self.source_of(claim, s.control) == key)
                found = joined(found, own, claim.given)
        return found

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
