"""The task's own claims, worked through as a procedure."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

from cognizer_ros.core.attending import attend
from cognizer_ros.core.chain import OUTDATED, STOPPED, Chain, Diagnose, Errand, Work
from cognizer_ros.core.entering import enter, enter_visit
from cognizer_ros.core.examination import check
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Enter
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial, Unavailable, not_run
from cognizer_ros.core.procedure import Procedure
from cognizer_ros.core.recording import keep_for_task


class WrittenChain(Chain):
    """All claims start together, and each waits for its visits, which the run grants in order."""

    def __init__(self, procedure: Procedure, inquiry: Inquiry) -> None:
        super().__init__(inquiry.objective[: len(inquiry.task.claims)], inquiry)
        self._procedure = procedure
        self._ended_by: Obligation | None = None
        """The gate that did not pass, or the failure at which the run stops."""
        self._has_recorded = False

    async def run(self, work: Work, diagnose: Diagnose | None = None) -> None:
        assert diagnose
        procedure = self._procedure
        errands, after = self._errands(work, diagnose)
        await All(errands, after, until=bool)
        last = self._ended_by
        self.blocked = self._blocker([last], procedure.revision) if last else None
        if self._is_outdated:
            self.blocked = OUTDATED
        elif not self._has_recorded and self._gates_passed():
            await self._record_if_there()
        if last and self.outcomes[last].failed and not self._is_outdated:
            await diagnose(last, self.outcomes[last])
        if last and last.unit.gate and not (last.unit.do or self._refutes(last)):
            await self._look_on(last, work, diagnose)
        for claim in self.claims:
            if claim not in self.outcomes:
                await self.note(claim, not_run(self.blocked or STOPPED))

    async def record(self) -> None:
        """The task's record has its place among the visits, so nothing is left to do."""

    @property
    def _is_outdated(self) -> bool:
        return self._inquiry.world.revision != self._procedure.revision

    def _errands(self, work: Work, diagnose: Diagnose) -> tuple[list[Errand], dict[int, list[int]]]:
        """Return what runs side by side and, for each, what must have ended before it starts."""
        procedure = self._procedure
        errands: list[Errand] = []
        after: dict[int, list[int]] = {}

        def add(errand: Errand, earlier: list[int]) -> int:
            after[len(errands)] = earlier
            errands.append(errand)
            return len(errands) - 1

        gate: list[int] = []
        places: dict[str, int] = {}
        for claim in procedure.claims:
            earlier = [*gate, *(places[name] for name in claim.unit.after)]
            if gate and self._watches_beside_a_gate(claim):
                earlier.append(add(partial(self._watch_ahead, claim), []))
            places[claim.unit.name] = add(partial(self._take, claim, work, diagnose), earlier)
            gate = [places[claim.unit.name]] if claim.unit.gate else gate
        if procedure.whole:
            add(partial(self._measure_whole, procedure.whole), gate)
        if procedure.record_visit:
            add(partial(self._record_in, procedure.record_visit), gate)
        return errands, after

    async def _take(self, claim: Obligation, work: Work, diagnose: Diagnose) -> bool:
        """Check one claim, and return whether the procedure ends with it."""
        procedure, unit = self._procedure, claim.unit
        if self._is_outdated:
            return False
        if ready := await self._released(claim):
            await work(ready)
        else:
            procedure.has_held_back = True
            if (unit.do or (unit.timing and not procedure.is_refuted)) and not unit.gate:
                procedure.stop(f"'{unit.name}' comes first, and was not carried out")
        outcome = self.outcomes[claim]
        procedure.is_refuted |= outcome.failed
        if self._refutes(claim) or (unit.gate and not outcome.passed):
            self._ended_by = claim
            return not self._is_outdated or unit.gate
        if ready and outcome.failed:
            # The failure is looked into while the bench is still in its state.
            both: list[Errand] = [partial(diagnose, ready, outcome), partial(self._complete, ready)]
            await All(both)
        elif ready:
            await self._complete(ready)
        return False

    async def _complete(self, claim: Obligation) -> None:
        """Take the points behind a failed one, and stop the procedure if a step was left out."""
        own = self._by_name[claim.unit.name]
        outcome, unit = self.outcomes[own], claim.unit
        if self._is_outdated:
            return
        if outcome.failed and len(outcome.trials) < len(claim.points):
            outcome = await check(claim, self._inquiry, past_failure=True)
            if not self._is_outdated:
                await self.note(claim, outcome)
        if unit.do and (reason := self._blocker([own], self._procedure.revision)):
            self._procedure.stop(reason)
        elif (
            unit.timing
            and not outcome.is_settled
            and any(_left_early(claim, t) for t in outcome.trials)
        ):
            self._procedure.stop(f"'{unit.name}' comes first, and its time was not waited")

    def _watches_beside_a_gate(self, claim: Obligation) -> bool:
        """Return whether its watch must start with a visit that a gate opens.

        A watch that needs routing waits for the gate, since routing sets something.
        """
        unit, procedure, inherited = claim.unit, self._procedure, self._inquiry.inherited
        if not unit.timing.watch_s or unit.after or unit.do or self._inquiry.is_routed(unit):
            return False
        if inherited and claim.key in inherited.past:
            return False
        number = procedure.number_of(claim, claim.points[0])
        assert number
        opener, _ = procedure.visits[number - 1].steps[0]
        return opener.unit.gate and opener is not claim

    async def _watch_ahead(self, claim: Obligation) -> None:
        """Gather the samples now. The claim is judged on them once the gates have passed."""
        inquiry, point = self._inquiry, claim.points[0]
        need = Enter(claim, inquiry.state(claim, point), inquiry.visit_of(claim, point))
        if not await enter_visit(replace(need, is_passive=True), inquiry):
            await attend(claim, inquiry.trial(claim, point), inquiry)

    async def _measure_whole(self, whole: Obligation) -> None:
        """Take its readings ahead of any diagnosis that moves. It is judged after the claims."""
        if not self._is_outdated and not await enter(whole, whole.points[0], self._inquiry):
            self._procedure.is_refuted |= (await check(whole, self._inquiry)).failed

    async def _record_in(self, number: int) -> None:
        visit = self._procedure.visits[number - 1]
        # It joins the visit of a claim, and never makes one that the claim was held back from.
        need = Enter(None, visit.state, number, is_passive=bool(visit.steps))
        if not self._is_outdated:
            await keep_for_task(self._inquiry, await enter_visit(need, self._inquiry))
            self._has_recorded = True

    async def _record_if_there(self) -> None:
        stay = self._inquiry.world.stay
        is_there = stay is not None and stay.state == self._inquiry.task_state
        await keep_for_task(self._inquiry, None if is_there else Unavailable(STOPPED))

    async def _look_on(self, gate: Obligation, work: Work, diagnose: Diagnose) -> None:
        """A dead sensor leaves its gate open, and only the claims behind it can name it."""
        claims = self._procedure.claims
        passive = [*takewhile(self._is_passive, claims[claims.index(gate) + 1 :])]
        await self._work_through(self._looking_on(passive), work, diagnose)


def _left_early(claim: Obligation, trial: Trial) -> bool:
    """Return whether the subject spent less time in the state than the claim asks for."""
    if trial.blocked:
        return not trial.blocked.attempted
    return bool(trial.samples) and trial.at_s < max(claim.timing.for_s, claim.timing.eventually_s)
