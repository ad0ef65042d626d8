"""What the rules report about the tree as it grows."""

from dataclasses import dataclass

from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome


@dataclass(frozen=True, slots=True)
class Opened:
    claims: tuple[Obligation, ...]


@dataclass(frozen=True, slots=True)
class Checked:
    claim: Obligation
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class CheckedWhole:
    goal: str
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Discarded:
    claims: tuple[Obligation, ...]


@dataclass(frozen=True, slots=True)
class Begun:
    """A `do`, or a remedy by hand, is about to start. A resumed run must never do it again."""

    claim: str
    action: str


@dataclass(frozen=True, slots=True)
class Repaired:
    claim: Obligation


@dataclass(frozen=True, slots=True)
class RemedyWithheld:
    claim: Obligation
    reason: str


@dataclass(frozen=True, slots=True)
class Voided:
    """Every conclusion is withdrawn, because the state that it spoke of cannot be vouched for."""

    reason: str


Note = Opened | Checked | CheckedWhole | Discarded | Begun | Repaired | RemedyWithheld | Voided
