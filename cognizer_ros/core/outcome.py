"""How a check ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cognizer_ros.core.checks.check import Operands
from cognizer_ros.core.evidence import Reading, Subject
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.report import Status, Verdict
from cognizer_ros.core.settings import Point, State


@dataclass(frozen=True, slots=True)
class Unavailable:
    """Why a need was not met."""

    reason: str
    unaffordable: bool = False
    final: bool = False
    """Nothing more can be had for this check, by any route."""
    attempted: bool = False
    """A `do` may or may not have happened."""
    overdue: bool = False
    """The channel was asked, and may yet answer before the budget ends."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One point of a unit, and where its evidence is to be found. It holds no verdict."""

    point: Point
    state: State
    subjects: Mapping[str, Subject]
    """By the name that the check uses."""
    gaps: Mapping[tuple[str, str], Unavailable] = field(default_factory=dict)
    """By that name and a channel."""
    blocked: Unavailable | None = None
    ahead: Mapping[str, Subject] = field(default_factory=dict)
    """What was read ahead of its `do`, for its assumptions too."""
    remark: str = ""
    """How its `do` ended, if early."""
    samples: tuple["Trial", ...] = ()
    """Of a watch. Its own subjects are those of the last."""
    at_s: float = 0.0
    """Of a sample: when it was complete, counted from the start of the watch."""
    asked_s: float | None = None
    """Of a sample: when it was requested. `None` where `at_s` is its exact moment."""
    unseen_s: float = 0.0
    """Of a sample: the length of a gap ahead of it that is too long to allow."""
    totals: Operands | None = None
    """Across the sweep that it is a point of. Admission works them out anew."""

    @property
    def is_overdue(self) -> bool:
        return any(gap.overdue for gap in self.gaps.values())

    def no_longer_awaited(self) -> "Trial":
        """Return it with its overdue reads given up, since its state has been left."""
        gaps = {key: replace(gap, overdue=False) for key, gap in self.gaps.items()}
        return replace(self, gaps=gaps)


@dataclass(frozen=True, slots=True)
class Argument:
    """What was checked in place of a measurement."""

    backbone: str
    entails: bool
    points: tuple[Point, ...]
    premises: tuple["Outcome", ...]


class Basis(NamedTuple):
    """What was admitted and when, so that an audit can do it again."""

    claim: Obligation
    revision: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """Only `admit` makes one that is passed or failed."""

    status: Status
    reason: str
    evidence: tuple[Reading, ...] = ()
    trials: tuple[Trial, ...] = ()
    telling: Trial | None = None
    """The counterexample of a failure, or the first point left open."""
    unaffordable: tuple[Point, ...] = ()
    """The points that are open for lack of budget."""
    argument: Argument | None = None
    basis: Basis | None = None
    """Of one that `admit` made."""

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def is_settled(self) -> bool:
        return self.status.is_settled

    @property
    def is_overdue(self) -> bool:
        return not self.is_settled and any(trial.is_overdue for trial in self.trials)

    @property
    def verdict(self) -> Verdict:
        if self.passed:
            return Verdict.VERIFIED
        return Verdict.REFUTED if self.failed else Verdict.INCONCLUSIVE


def not_run(reason: str) -> Outcome:
    return Outcome(Status.NOT_RUN, reason)
