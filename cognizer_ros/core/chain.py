"""The units of one backbone, worked through within the limits that gates, `do` and `after` set."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Record
from cognizer_ros.core.notes import Checked
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, not_run
from cognizer_ros.core.precedence import stages

OUTDATED = "outdated by a remedy"
STOPPED = "the run stopped at the first refuted claim"


class Chain:
    def __init__(self, claims: Sequence[Obligation], inquiry: Inquiry) -> None:
        self.claims = tuple(claims)
        self.outcomes: dict[Obligation, Outcome] = {}
        self.blocked: str | None = None
        """Why whatever comes after these claims must not run."""
        self._inquiry = inquiry
        self._by_name = {claim.unit.name: claim for claim in claims}

    def failed(self) -> list[Obligation]:
        return [c for c in self.claims if c in self.outcomes and self.outcomes[c].failed]

    async def note(self, claim: Obligation, outcome: Outcome) -> Outcome:
        self.outcomes[claim] = outcome
        await Record(Checked(claim, outcome))
        return outcome

    async def run(self, work: Callable[[Obligation], Awaitable[Outcome]]) -> None:
        """Apply `work` to each claim that the rules allow to run."""
        revision = self._inquiry.world.revision
        self.outcomes.clear()
        self.blocked = None
        for units in stages([claim.unit for claim in self.claims]):
            stage = [self._by_name[unit.name] for unit in units]
            if not self.blocked:
                place = {unit.name: index for index, unit in enumerate(units)}
                await All(
                    [partial(self._attempt, claim, work) for claim in stage],
                    after={
                        index: [place[name] for name in unit.after if name in place]
                        for index, unit in enumerate(units)
                        if unit.after
                    },
                    until=bool,
                )
                self.blocked = self._blocker(stage, revision)
            for claim in stage:
                if claim not in self.outcomes:
                    await self.note(claim, not_run(self.blocked or STOPPED))

    async def _attempt(
        self, claim: Obligation, work: Callable[[Obligation], Awaitable[Outcome]]
    ) -> bool:
        """True if the run need go no further."""
        for name in claim.unit.after:
            if not self.outcomes[self._by_name[name]].passed:
                await self.note(claim, not_run(f"'{name}' did not pass"))
                return False
        await work(claim)
        return self._refutes(claim)

    def _refutes(self, claim: Obligation) -> bool:
        outcome = self.outcomes.get(claim)
        stops = claim.parent is None and not self._inquiry.policy.settle_all
        return stops and outcome is not None and outcome.failed

    def _blocker(self, stage: list[Obligation], revision: int) -> str | None:
        first, inquiry = stage[0], self._inquiry
        if inquiry.world.revision != revision:
            return OUTDATED
        if first.unit.gate and not self.outcomes[first].passed:
            return f"gate '{first.unit.name}' did not pass"
        if any(map(self._refutes, stage)):
            return STOPPED
        if first.unit.do:
            # Later claims speak of the world after this action, so it must have happened.
            trials = inquiry.performed.get(first.key, {})
            done = [trials.get((point, revision)) for point in first.points]
            if not all(trial and not (trial.blocked and trial.blocked.attempted) for trial in done):
                return f"the `do` of '{first.unit.name}' was not completed"
        return None
