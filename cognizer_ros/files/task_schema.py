"""The keys of a task file."""

from typing import Annotated, Literal

from pydantic import Field

from cognizer_ros.core.standing import DEFAULT_STANDING
from cognizer_ros.core.task import DEFAULT_BUDGET_S
from cognizer_ros.files.lets import Let
from cognizer_ros.files.schema import (
    Label,
    Names,
    PositiveSeconds,
    Section,
    StandingWord,
    short_for,
)

MAX_WATCH_S = 3600
"""Every sample is kept in memory, and in the report."""
_Claim = Annotated["ClaimSection", short_for("check")]


class ClaimSection(Section):
    check: str
    """What is claimed, such as vout within 2 % of 5 V."""
    valid_if: str | None = None
    """What makes the test a fair one. Unless it holds, the claim is inconclusive."""
    given: dict[str, str] = Field(default_factory=dict)
    """Settings, over those of its parent and the task."""
    sweep: dict[str, list[str]] = Field(default_factory=dict)
    """Values by control. It must hold at every point of their grid."""
    do: dict[str, str] | None = None
    """Settings that are kept as 'for' and 'until' say, and taken back before the check."""
    repeatable: bool = False
    """Its do may run again: at each point of a sweep, and after a remedy."""
    hold: str | None = None
    """Read only once the state has lasted this long."""
    for_: str | None = Field(default=None, alias="for")
    """True throughout this time."""
    eventually: str | None = None
    """True within this time."""
    assumes: dict[Label, _Claim] = Field(default_factory=dict)
    """Claims that are checked at its counterexample, to find the cause."""
    remedy: dict[str, str] = Field(default_factory=dict)
    """Settings that would mend it, or what to 'ask' of a person. Tried under --repair."""
    gate: bool = False
    """It runs first, and nothing else is set or done unless it passes."""
    after: Names = Field(default_factory=list)
    """Claims beside it that must pass first."""
    standing: StandingWord | None = None
    """The weakest evidence that counts, for it and its assumptions."""
    like: Names = Field(default_factory=list)
    """Patterns of another field, to apply by analogy if it fails."""
    record: Names = Field(default_factory=list)
    """Quantities and lets to keep at each of its points."""


class TaskSection(Section):
    goal: Label = "objective"
    """A label."""
    params: dict[str, str | None] = Field(default_factory=dict)
    """Named values, which --set replaces. An empty one must be set."""
    let: dict[str, Let] = Field(default_factory=dict)
    """Named expressions, for checks and records."""
    record: Names = Field(default_factory=list)
    """Quantities and lets to keep, whether a claim needs them or not."""
    budget: PositiveSeconds = DEFAULT_BUDGET_S
    """The most time to spend, such as 20 s."""
    standing: StandingWord = DEFAULT_STANDING
    """The weakest evidence that counts."""
    order: Literal["written", "any"] = "written"
    """With any, the subject has no memory, so its states may be merged and reordered."""
    given: dict[str, str] = Field(default_factory=dict)
    """Settings for every claim but the gates, applied in the order written."""
    needs: Names = Field(default_factory=list)
    """Quantities to read first, in the safe state."""
    permit: dict[str, Names] = Field(default_factory=dict)
    """By control, what an experiment may set: [low, high], words, or any."""
    patterns: Names | None = None
    """The only patterns that may be used."""
    check: str | None = None
    """A check of the whole, made after the claims."""
    claims: dict[Label, _Claim] = Field(default_factory=dict)
    """By name: a check, or a map of keys."""
