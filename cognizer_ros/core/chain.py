"""The units of one backbone, worked through within the limits that gates, `do` and `after` set."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Record
from cognizer_ros.core.notes import Checked, Opened
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, Unavailable, not_run
from cognizer_ros.core.precedence import stages
from cognizer_ros.core.recording import keep_for_task
from cognizer_ros.core.unit import Backbone

OUTDATED = "outdated by a remedy"
STOPPED = "the run stopped at the first refuted claim"

Errand = Callable[[], Awaitable[object]]
Work = Callable[[Obligation], Awaitable[Outcome]]
Diagnose = Callable[[Obligation, Outcome], Awaitable[None]]


class Chain:
    def __init__(self, claims: Sequence[Obligation], inquiry: Inquiry) -> None:
        self.claims = tuple(claims)
        self.outcomes: dict[Obligation, Outcome] = {}
        self.blocked: str | None = None
        """Why whatever comes after these claims must not run."""
        self.looked_on: set[Obligation] = set()
        """Those that were only looked at, behind a gate that had not passed."""
        self._inquiry = inquiry
        self._revisions: dict[Obligation, int] = {}
        self._by_name = {claim.unit.name: claim for claim in claims}
        self._releases: dict[tuple[str, ...], int] = {}
        """Claims that come `after` the same ones start together, and may share readings."""

    def failed(self) -> list[Obligation]:
        return [c for c in self.claims if c in self.outcomes and self.outcomes[c].failed]

    def holds_now(self) -> bool:
        """Whether every claim has passed since the latest remedy."""
        revision = self._inquiry.world.revision
        return all(
            self._revisions.get(c) == revision and self.outcomes[c].passed for c in self.claims
        )

    async def note(self, claim: Obligation, outcome: Outcome) -> Outcome:
        own = self._by_name.get(claim.unit.name, claim)
        own = own if own.key == claim.key else claim
        self._revisions[own], self.outcomes[own] = self._inquiry.world.revision, outcome
        await Record(Checked(claim, outcome))
        return outcome

    async def run(self, work: Work, diagnose: Diagnose | None = None) -> None:
        """Apply `work` to each claim that the rules let run, and `diagnose` to each failure."""
        revision = self._inquiry.world.revision
        for kept in (self.outcomes, self._revisions, self.looked_on, self._releases):
            kept.clear()
        self.blocked, may_look = None, False
        for units in (ordered := stages([claim.unit for claim in self.claims])):
            stage = [self._by_name[unit.name] for unit in units]
            if not self.blocked:
                records = units is ordered[-1] and self._may_record_beside(stage)
                await self._work_through(stage, work, diagnose, records=records)
                self.blocked = self._blocker(stage, revision)
                may_look = units[0].gate and self.blocked != OUTDATED
            elif may_look:
                # A dead sensor leaves its gate open, and only looking on can name it.
                passive = self._looking_on([*filter(self._is_passive, stage)])
                await self._work_through(passive, work, diagnose)
            may_look = may_look and not units[0].do and not any(map(self._refutes, stage))
            for claim in stage:
                if claim not in self.outcomes:
                    await self.note(claim, not_run(self.blocked or STOPPED))

    async def record(self) -> None:
        """Keep the task's own `record`, but enter no state that a claim has held back."""
        inquiry, outcomes = self._inquiry, self.outcomes.values()
        if self.blocked not in (None, STOPPED) or not self._gates_passed():
            return
        trials = (trial for outcome in outcomes for trial in outcome.trials if not trial.blocked)
        was_entered = inquiry.task_state in (inquiry.safe_state, *(t.state for t in trials))
        is_open = was_entered or all(outcome.trials and not outcome.failed for outcome in outcomes)
        held_back = Unavailable("a claim did not pass, so the task's own state was not entered")
        await keep_for_task(inquiry, None if is_open else held_back)

    def _may_record_beside(self, stage: list[Obligation]) -> bool:
        """Recording among the last claims saves a return to their state."""
        inquiry, first = self._inquiry, stage[0]
        if not inquiry.task.record or first.parent or first.unit.gate or first.unit.do:
            return False
        state = inquiry.task_state
        return any(state in inquiry.states(claim) for claim in stage if not claim.unit.after)

    def _gates_passed(self) -> bool:
        gates = (claim for claim in self.claims if claim.unit.gate)
        return all(gate in self.outcomes and self.outcomes[gate].passed for gate in gates)

    async def _work_through(
        self,
        stage: list[Obligation],
        work: Work,
        diagnose: Diagnose | None,
        *,
        records: bool = False,
    ) -> None:
        place = {claim.unit.name: index for index, claim in enumerate(stage)}
        attempts: list[Errand] = [partial(self._attempt, c, work, diagnose) for c in stage]
        await All(
            [*attempts, partial(keep_for_task, self._inquiry)] if records else attempts,
            after={
                index: [place[name] for name in claim.unit.after if name in place]
                for index, claim in enumerate(stage)
                if claim.unit.after
            },
            until=bool,
        )

    def _is_passive(self, claim: Obligation) -> bool:
        """Whether it can be checked with nothing set or done."""
        inquiry, world = self._inquiry, self._inquiry.world
        return (
            not claim.unit.do
            and not (world.overrides or world.claim_overrides)
            and not inquiry.is_routed(claim.unit)
            and all(state == inquiry.safe_state for state in inquiry.states(claim))
        )

    def _looking_on(self, passive: list[Obligation]) -> list[Obligation]:
        self.looked_on.update(passive)
        return [replace(claim, gated=True) for claim in passive]

    async def _attempt(self, claim: Obligation, work: Work, diagnose: Diagnose | None) -> bool:
        """True if the run need go no further."""
        if not (ready := await self._released(claim)):
            return False
        if (outcome := await work(ready)).failed and diagnose:
            await diagnose(ready, outcome)
        return self._refutes(self._by_name[claim.unit.name])

    async def _released(self, claim: Obligation) -> Obligation | None:
        """Return `claim`, held to readings begun from now on, if those that it follows passed."""
        after = claim.unit.after
        for name in after:
            if not ((earlier := self.outcomes.get(self._by_name[name])) and earlier.passed):
                await self.note(claim, not_run(f"'{name}' did not pass"))
                return None
        if not after or claim.is_proposed:
            return claim
        if after not in self._releases:
            self._releases[after] = next(self._inquiry.occasions)
        return claim.measured_after(self._releases[after])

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


async def expand(anchor: Anchor, backbone: Backbone, inquiry: Inquiry) -> Chain:
    if (question := anchor.question) is None:
        return Chain(inquiry.objective[: len(inquiry.task.claims)], inquiry)
    argued = anchor.objection is None
    claims = tuple(
        question.child(unit, position, backbone.name, argued=argued)
        for position, unit in enumerate(backbone.units)
    )
    await Record(Opened(claims))
    return Chain(claims, inquiry)
