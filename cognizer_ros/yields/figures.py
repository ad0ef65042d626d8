"""The result of `cognizer yield`, as plain values. `--json` has the same names."""

from dataclasses import dataclass

from cognizer_ros.core.settings import Settings
from cognizer_ros.core.standing import Standing
from cognizer_ros.yields.capability import Distribution


@dataclass(frozen=True)
class CauseCount:
    claim: str
    check: str
    meaning: str
    kind: str
    subjects: int
    confirmed: int
    cumulative: float
    """The share of all causes that it and those before it make up."""


@dataclass(frozen=True)
class Capability:
    claim: str
    name: str
    unit: str
    at: Settings
    """What tells it from the other measurements of that claim and name."""
    repeat: int
    """How often its sweep had been in that state before."""
    low_limit: float | None
    high_limit: float | None
    distribution: Distribution
    stopped_before: int
    """Subjects with a failure whose runs did not get to it. They bias it."""
    otherwise_missing: int


@dataclass(frozen=True)
class TaskYield:
    task: str
    goal: str
    standing: Standing
    first_at: str
    last_at: str
    subjects: int
    """Those whose first test is among the runs."""
    unnamed: int
    passed: int
    repaired: int
    failed: int
    inconclusive: int
    first_pass_yield: float | None
    yield_low: float | None
    yield_high: float | None
    retests: int
    passed_in_the_end: int
    causes: tuple[CauseCount, ...]
    measurements: tuple[Capability, ...]


@dataclass(frozen=True)
class Yields:
    filters: tuple[str, ...]
    runs: int
    has_older: bool
    """More runs match than were read."""
    retracted: int
    no_test: int
    """Runs that are under way, or ended with no verdict and no failure, or claimed nothing."""
    tasks: tuple[TaskYield, ...]
