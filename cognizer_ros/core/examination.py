"""Checking one claim: gather what its trials need, then submit them for admission."""

from dataclasses import replace
from functools import partial

from cognizer_ros.core.acting import perform
from cognizer_ros.core.admission import admit
from cognizer_ros.core.attending import attend
from cognizer_ros.core.gathering import gather_now
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, Trial, Unavailable, not_run
from cognizer_ros.core.permission import forbidden
from cognizer_ros.core.recording import keep_for_claim
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.weighing import Weighing


async def check(claim: Obligation, inquiry: Inquiry) -> Outcome:
    if objection := _impermissible(claim, inquiry):
        return not_run(objection)
    if claim.unit.check.totals:
        claim = claim.narrowed(claim.breadth)
    if inquiry.replay:
        await keep_for_claim(claim, replayed := inquiry.replay(claim), inquiry)
        return admit(claim, [replayed], inquiry)
    return await _inherited(claim, inquiry) or await _measure(claim, inquiry)


async def _inherited(claim: Obligation, inquiry: Inquiry) -> Outcome | None:
    """For a claim that a resumed run cannot, or must not, measure again."""
    if not (inherited := inquiry.inherited) or inquiry.world.revision:
        return None
    if trials := inherited.trials.get(claim.key):
        outcome = admit(claim, trials, inquiry)
        if claim.unit.do:
            inquiry.performed[claim.key] = {(trial.point, 0): trial for trial in trials}
        elif (
            claim.unit.gate
            and outcome.passed
            and not (now := await _measure(claim, inquiry)).passed
        ):
            return not_run(f"it no longer passes, so nothing more is set: {now.reason}")
        return outcome
    if inherited.has_begun(claim.unit):
        lost = Unavailable(
            "its `do` was interrupted, and is not done again", final=True, attempted=True
        )
        return admit(claim, [replace(inquiry.trial(claim, claim.points[0]), blocked=lost)], inquiry)
    if claim.key[:1] in inherited.past:
        return not_run("it was not settled before the interruption, and a `do` has come since")
    return None


async def _measure(claim: Obligation, inquiry: Inquiry) -> Outcome:
    def ends_it(trial: Trial) -> bool:
        narrowed = claim.narrowed((trial.point,))
        return not inquiry.policy.settle_all and admit(narrowed, [trial], inquiry).failed

    trials: list[Trial] = []
    if claim.unit.do:
        for point in claim.points:  # nothing is reordered across a `do`
            is_new = (point, inquiry.world.revision) not in inquiry.performed.get(claim.key, {})
            trials.append(await perform(claim, point, inquiry))
            if is_new:
                await keep_for_claim(claim, trials[-1], inquiry)
            if trials[-1].blocked or ends_it(trials[-1]):
                break
    elif len(claim.points) == 1:
        trials.append(await _look(claim, claim.points[0], inquiry))
    else:
        looks = [partial(_look, claim, point, inquiry) for point in claim.points]
        trials.extend(trial for trial in await All(looks, until=ends_it) if trial)
    return admit(claim, trials, inquiry)


async def check_patiently(claim: Obligation, inquiry: Inquiry) -> Outcome:
    """Waits for reads that are overdue, as long as the budget lasts."""
    while (outcome := await check(claim, inquiry)).is_overdue:
        pass
    return outcome


def outstanding(claim: Obligation, outcome: Outcome, inquiry: Inquiry) -> list[Read]:
    """The reads that could settle an open claim, were there budget for them."""
    tried = {trial.point: trial for trial in outcome.trials if not trial.blocked}
    trials = (tried.get(point) or inquiry.trial(claim, point) for point in claim.points)
    reads = (r for t in trials for r in Weighing(claim, t, inquiry).wanted(again=True).values())
    return [read for read in reads if read.channels[0].counts(claim.standing)]


def _impermissible(claim: Obligation, inquiry: Inquiry) -> str | None:
    """Written claims were vetted with their file, but a proposer may say anything."""
    unit, parent = claim.unit, claim.parent
    if parent is None:
        return None
    bounds = inquiry.task, inquiry.rig, inquiry.world.overrides
    if claim.is_proposed and (reason := forbidden(unit, parent, *bounds)):
        return reason
    states = set(inquiry.states(claim))
    if parent.gated and (unit.do or not states <= set(inquiry.states(parent))):
        return "nothing is set or done under a gate that has not passed"
    if claim.argued and unit.do:
        return "an argument performs no action"
    for ancestor in claim.ancestors():
        same_claim = (ancestor.unit.check, ancestor.unit.do) == (unit.check, unit.do)
        if same_claim and states & set(inquiry.states(ancestor)):
            return f"it repeats '{ancestor.unit.name}'"
    return None


async def _look(claim: Obligation, point: Settings, inquiry: Inquiry) -> Trial:
    trial = inquiry.trial(claim, point)
    if claim.timing:
        trial = await attend(claim, trial, inquiry)
    else:
        trial = await gather_now(
            trial,
            lambda t: Weighing(claim, t, inquiry).wanted(),
            inquiry.world,
            claim.unit.quantities,
        )
    await keep_for_claim(claim, trial, inquiry)
    return trial
