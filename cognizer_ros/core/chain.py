"""The units of one backbone, worked through within the limits that gates, `do` and `after` set."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Record
from cognizer_ros.core.notes import Checked, Opened
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, not_run
from cognizer_ros.core.precedence import stages
from cognizer_ros.core.unit import Backbone

OUTDATED = "outdated by a remedy"
STOPPED = "the run stopped at the first refuted claim"
_Errand = Callable[[], Awaitable[object]]
_Work = Callable[[Obligation], Awaitable[Outcome]]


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

    @property
    def gates(self) -> list[Obligation]:
        return [claim for claim in self.claims if claim.unit.gate]

    def failed(self) -> list[Obligation]:
        return [c for c in self.claims if c in self.outcomes and self.outcomes[c].failed]

    def holds_now(self) -> bool:
        """Whether every claim has passed since the latest remedy."""
        revision = self._inquiry.world.revision
        return all(
            self._revisions.get(c) == revision and self.outcomes[c].passed for c in self.claims
        )

    async def note(self, claim: Obligation, outcome: Outcome) -> Outcome:
        self._revisions[claim] = self._inquiry.world.revision
        self.outcomes[self._by_name.get(claim.unit.name, claim) if claim.gated else claim] = outcome
        await Record(Checked(claim, outcome))
        return outcome

    async def run(self, work: _Work, beside: _Errand | None = None) -> None:
        """Apply `work` to each claim that the rules allow to run.

        `beside` may be done among the last of them, which saves a return to their states.
        """
        revision = self._inquiry.world.revision
        self.outcomes.clear()
        self._revisions.clear()
        self.looked_on.clear()
        self.blocked, may_look = None, False
        for units in (ordered := stages([claim.unit for claim in self.claims])):
            stage = [self._by_name[unit.name] for unit in units]
            if not self.blocked:
                is_free_end = units is ordered[-1] and not (units[0].gate or units[0].do)
                await self._work_through(stage, work, beside if is_free_end else None)
                self.blocked = self._blocker(stage, revision)
                may_look = units[0].gate and self.blocked != OUTDATED
            elif may_look:
                # A dead sensor leaves its gate open, and only looking on can name it.
                self.looked_on.update(passive := [*filter(self._is_passive, stage)])
                await self._work_through(passive, lambda claim: work(replace(claim, gated=True)))
            may_look = may_look and not units[0].do and not any(map(self._refutes, stage))
            for claim in stage:
                if claim not in self.outcomes:
                    await self.note(claim, not_run(self.blocked or STOPPED))

    async def _work_through(
        self, stage: list[Obligation], work: _Work, beside: _Errand | None = None
    ) -> None:
        place = {claim.unit.name: index for index, claim in enumerate(stage)}
        attempts: list[_Errand] = [partial(self._attempt, claim, work) for claim in stage]
        await All(
            [*attempts, beside] if beside else attempts,
            after={
                index: [place[name] for name in claim.unit.after if name in place]
                for index, claim in enumerate(stage)
                if claim.unit.after
            },
            until=bool,
        )

    def _is_passive(self, claim: Obligation) -> bool:
        """Whether it can be checked with nothing set or done."""
        inquiry, unit = self._inquiry, claim.unit
        quantities = (q for expression in unit.expressions for q in expression.quantities)
        channels = (c for q in quantities for c in inquiry.rig.channels.get(q, ()))
        return (
            not unit.do
            and not inquiry.world.overrides
            and not any(channel.via for channel in channels)
            and all(state == inquiry.safe_state for state in inquiry.states(claim))
        )

    async def _attempt(self, claim: Obligation, work: _Work) -> bool:
        """True if the run need go no further."""
        for name in claim.unit.after:
            if not ((earlier := self.outcomes.get(self._by_name[name])) and earlier.passed):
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
