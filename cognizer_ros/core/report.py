"""The result of a run, as plain values. The messages in `msg/` have the same names and fields."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from cognizer_ros.core.plain import plain
from cognizer_ros.core.settings import Settings, Value
from cognizer_ros.core.standing import Standing


class Status(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"
    NOT_RUN = "not_run"

    @property
    def is_settled(self) -> bool:
        return self is Status.PASSED or self is Status.FAILED


class Verdict(str, Enum):
    VERIFIED = "verified"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


class Route(str, Enum):
    LOOK = "look"
    ACT = "act"
    DESCEND = "descend"


@dataclass(frozen=True, slots=True)
class Limit:
    quantity: str
    low: float | None
    high: float | None
    unit: str


class Scope(str, Enum):
    """What one comparison speaks of."""

    POINT = "point"
    TOTAL = "total"
    PART = "part"
    """One point of a total."""
    SAMPLE = "sample"
    """One sample of a `for`."""
    AWAITED = "awaited"
    """One sample of an `eventually`."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """One number that a check compared, with its limits and what the check made of it."""

    name: str
    unit: str
    low: float
    high: float
    low_limit: float | None
    high_limit: float | None
    low_strict: bool
    high_strict: bool
    fixed_limits: bool
    margin: float | None
    status: Status
    scope: Scope
    commanded: Settings
    repeat: int
    evidence: tuple[int, ...]

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2

    @property
    def closeness(self) -> tuple[int, float]:
        """A key that sorts the worst first: by status, and then by margin relative to its limits.

        The margin is taken as a share of half the band, or of a lone limit.
        """
        floor, ceiling = self.low_limit, self.high_limit
        span = (
            (floor or ceiling or 0) if floor is None or ceiling is None else (ceiling - floor) / 2
        )
        share = math.inf if self.margin is None else self.margin / (abs(span) or 1)
        return _BY_CONCERN.index(self.status), share


_BY_CONCERN = (Status.FAILED, Status.INCONCLUSIVE, Status.PASSED, Status.NOT_RUN)


@dataclass(frozen=True, slots=True)
class ClaimReport:
    id: int
    parent: int
    name: str
    check: str
    status: Status
    reason: str
    backbone: str
    discarded: bool
    argued: bool
    cost_s: float | None
    limits: tuple[Limit, ...]
    commanded: Settings
    evidence: tuple[int, ...]
    assumes: tuple[str, ...]
    analogies: tuple[str, ...]
    confidence: float | None
    comparisons: tuple[Comparison, ...] = ()


@dataclass(frozen=True, slots=True)
class Cause:
    claim: str
    parent: str
    confirmed: bool
    reason: str
    meaning: str
    remedy: Settings
    remedy_withheld: str


@dataclass(frozen=True, slots=True)
class RepairReport:
    claim: str
    settings: Settings
    at_s: float


def by_parent(claims: Iterable[ClaimReport]) -> dict[int, list[ClaimReport]]:
    """Those of the objective are under 0."""
    children: dict[int, list[ClaimReport]] = {}
    for claim in claims:
        children.setdefault(claim.parent, []).append(claim)
    return children


@dataclass(frozen=True, slots=True)
class Evidence:
    id: int
    quantity: str
    value: Value
    unit: str
    low: float | None
    high: float | None
    channel: str
    standing: Standing
    commanded: Settings
    epoch: int
    at_s: float
    note: str
    source_run: str = ""
    age_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Recorded:
    name: str
    claim: str
    value: Value | None
    unit: str
    low: float | None
    high: float | None
    standing: Standing | None
    commanded: Settings
    evidence: tuple[int, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class CheckReport:
    claim: str
    whole: bool
    status: Status
    reason: str
    evidence: tuple[int, ...]
    at_s: float
    comparisons: tuple[Comparison, ...] = ()
    """Only where its claim has come to stand otherwise since, as after a remedy."""

    def is_final(self, claim: ClaimReport) -> bool:
        """Return whether `claim` stands as this check left it, and so has its comparisons."""
        return (self.status, self.evidence) == (claim.status, claim.evidence)


@dataclass(frozen=True, slots=True)
class Option:
    route: Route
    channel: str
    price_s: float | None
    available: bool


@dataclass(frozen=True, slots=True)
class Decision:
    claims: tuple[str, ...]
    subject: str
    route: Route
    channel: str
    options: tuple[Option, ...]
    remaining_s: float
    reason: str


@dataclass(frozen=True, slots=True)
class Consulted:
    purpose: str
    data: str
    reply: str
    tokens: int
    seconds: float
    problem: str


@dataclass(frozen=True)
class Report:
    run: str
    goal: str
    verdict: Verdict
    reason: str
    standing: Standing | None
    required_standing: Standing
    repaired: bool
    safe: bool
    unsafe: tuple[str, ...]
    budget_s: float
    spent_s: float
    safing_s: float
    cost_s: float | None
    settings: Settings
    params: Settings
    subject: str
    meta: Settings
    regime: int
    resumes: str
    recorded: tuple[Recorded, ...]
    claims: tuple[ClaimReport, ...]
    causes: tuple[Cause, ...]
    repairs: tuple[RepairReport, ...]
    evidence: tuple[Evidence, ...]
    checks: tuple[CheckReport, ...]
    decisions: tuple[Decision, ...]
    consultations: tuple[Consulted, ...]
    permits_wanted: Settings = ()

    @cached_property
    def as_json(self) -> dict[str, Any]:
        """Made once, for the ledger and for the caller."""
        return dict(plain(self))


@dataclass(frozen=True, slots=True)
class Progress:
    spent_s: float
    budget_s: float
    claims: tuple[ClaimReport, ...]
    """Those that changed since the last one."""


@dataclass(frozen=True, slots=True)
class Watcher:
    """Whoever is waiting for a run."""

    on_progress: Callable[[Progress], None] | None = None
    cancelled: Callable[[], bool] = lambda: False
