"""The tree as it stands, folded from the notes, and the causes that it points to."""

from dataclasses import dataclass

from cognizer_ros.core.chain import OUTDATED
from cognizer_ros.core.notes import (
    Checked,
    Discarded,
    Note,
    Opened,
    RemedyWithheld,
    Repaired,
    Voided,
)
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Outcome, not_run
from cognizer_ros.core.report import Status

UNCHECKED = not_run("not checked")


@dataclass
class Branch:
    id: int
    claim: Obligation
    outcome: Outcome = UNCHECKED
    failure: Outcome | None = None
    """Its latest failure as an assumption under diagnosis. A repair does not erase it."""
    first: Outcome | None = None
    """How it was first settled, and so before any remedy for it."""
    discarded: bool = False
    confirmed: bool = False
    remedy_withheld: str = ""


class Tree:
    def __init__(self) -> None:
        self.branches: dict[Key, Branch] = {}
        self._on_trial: Branch | None = None

    @property
    def objective(self) -> list[Branch]:
        return [branch for key, branch in self.branches.items() if len(key) == 1]

    def add(self, note: Note) -> list[Branch]:
        """Returns the branches that changed."""
        match note:
            case Opened(claims):
                for claim in claims:
                    branch = Branch(len(self.branches) + 1, claim)
                    self.branches.setdefault(claim.key, branch).discarded = False
                return [self.branches[claim.key] for claim in claims]
            case Checked(claim, outcome):
                return [self._checked(claim, outcome)]
            case Discarded(claims):
                for claim in claims:
                    self.branches[claim.key].discarded = True
                return [self.branches[claim.key] for claim in claims]
            case RemedyWithheld(claim, reason):
                self.branches[claim.key].remedy_withheld = reason
            case Repaired(claim):
                self._on_trial = self.branches[claim.key]
                outdated = [branch for branch in self.branches.values() if branch.outcome.passed]
                for branch in outdated:
                    branch.outcome = not_run(OUTDATED)
                return outdated
            case Voided(reason):
                self._void(reason)
        return []

    def _checked(self, claim: Obligation, outcome: Outcome) -> Branch:
        branch = self.branches[claim.key]
        if outcome.status is Status.NOT_RUN and branch.outcome.failed:
            return branch  # a failure stands until something is measured against it
        branch.claim, branch.outcome = claim, outcome
        if outcome.is_settled and not branch.first:
            branch.first = outcome
        if outcome.failed and claim.parent and not claim.argued:
            branch.failure = outcome
        if self._on_trial and self._on_trial.claim.key[:-1] == claim.key:
            self._on_trial.confirmed, self._on_trial = outcome.passed, None
        return branch

    def causes(self) -> list[Branch]:
        """The deepest failed assumptions, and any whose remedy made its parent pass."""
        failed = [branch for branch in self.branches.values() if branch.failure]
        explained = {branch.claim.key[:-1] for branch in failed}
        causes = (b for b in failed if b.confirmed or b.claim.key not in explained)
        return sorted(causes, key=lambda branch: (not branch.confirmed, branch.claim.key))

    def _void(self, reason: str) -> None:
        for branch in self.branches.values():
            branch.failure = branch.first = None
            branch.confirmed = False
            if branch.outcome.passed or branch.outcome.failed:
                branch.outcome = Outcome(Status.INCONCLUSIVE, reason, branch.outcome.evidence)
