"""Checking one claim: gather what its trials need, then submit them for admission."""

from dataclasses import replace
from functools import partial

from cognizer_ros.core.acting import perform, without_acting
from cognizer_ros.core.admission import admit
from cognizer_ros.core.attending import attend
from cognizer_ros.core.entering import enter
from cognizer_ros.core.failures import change_since_failure, is_unexplained
from cognizer_ros.core.gathering import gather, gather_now
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Pause, Read
from cognizer_ros.core.obligation import WRITTEN, Obligation
from cognizer_ros.core.outcome import Outcome, Trial, Unavailable, not_run
from cognizer_ros.core.permission import forbidden
from cognizer_ros.core.read_back import confirm_settings
from cognizer_ros.core.recording import keep_for_claim
from cognizer_ros.core.settings import Point
from cognizer_ros.core.weighing import Weighing

_OFF_THE_PATH = "the bench was made safe in between, which the task does not write"


async def check(claim: Obligation, inquiry: Inquiry, *, past_failure: bool = False) -> Outcome:
    """With `past_failure`, a sweep in the written order goes on behind a point that failed."""
    if objection := _impermissible(claim, inquiry):
        return not_run(objection)
    if claim.unit.check.totals:
        claim = claim.narrowed(claim.breadth)
    if inquiry.replay:
        await keep_for_claim(claim, replayed := inquiry.replay(claim), inquiry)
        return admit(claim, [replayed], inquiry)
    if not (outcome := await _inherited(claim, inquiry)):
        if objection := await change_since_failure(claim, inquiry):
            return not_run(objection)
        outcome = await _measure(claim, inquiry, past_failure=past_failure)
        outcome = _doubted_after_resuming(claim, outcome, inquiry)
    if outcome.failed and not claim.parent:
        inquiry.failures[claim.key] = outcome, inquiry.procedure
    elif outcome.passed and is_unexplained(claim, inquiry):
        return not_run("it failed earlier, and no remedy explains that")
    return outcome


def _doubted_after_resuming(claim: Obligation, outcome: Outcome, inquiry: Inquiry) -> Outcome:
    """Return `outcome`, made inconclusive if a power cycle on resuming may account for it."""
    inherited = inquiry.inherited
    if not (inherited and inherited.has_left_the_path) or claim.parent or claim.unit.gate:
        return outcome
    if not outcome.is_settled or (outcome.failed and inherited.can_retrace_the_path):
        return outcome
    doubt = Unavailable(f"{outcome.reason}, but {_OFF_THE_PATH}", attempted=True)
    return admit(claim, [replace(trial, blocked=doubt) for trial in outcome.trials], inquiry)


async def _inherited(claim: Obligation, inquiry: Inquiry) -> Outcome | None:
    """For a claim that a resumed run cannot, or must not, measure again."""
    if not (inherited := inquiry.inherited) or inquiry.world.revision:
        return None
    if trials := inherited.trials.get(claim.key):
        outcome = admit(claim, trials, inquiry)
        if claim.unit.do:
            is_first_time = claim.key not in inquiry.performed
            inquiry.performed[claim.key] = {(trial.point, 0): trial for trial in trials}
            if is_first_time and outcome.passed and inherited.has_left_the_path:
                await _require_effect(claim, trials[-1], inquiry)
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


async def _require_effect(claim: Obligation, trial: Trial, inquiry: Inquiry) -> None:
    """Stop a resumed procedure unless what its last `do` achieved has outlasted the safe state."""
    procedure, inherited = inquiry.procedure, inquiry.inherited
    assert procedure and inherited
    last = [each.key for each in procedure.claims if each.key in inherited.past][-1:]
    if [claim.key] != last:
        return
    if not inherited.can_retrace_the_path:
        procedure.stop(f"{_OFF_THE_PATH}, so nothing behind '{claim.unit.name}' can be settled")
        return
    if await enter(claim, trial.point, inquiry):
        return
    done = (each for each in procedure.claims if each.key in inherited.past and not each.gated)
    await Pause(sum(each.waiting_s for each in done))  # the subject gets as long to warm up
    now = {**trial.subjects, **inquiry.trial(claim, trial.point).subjects}
    again = Trial(trial.point, trial.state, now)
    again = await gather(again, lambda t: Weighing(claim, t, inquiry).wanted())
    if not Weighing(claim, again, inquiry).truth:
        procedure.stop(f"'{claim.unit.name}' no longer holds since the bench was made safe")


async def _measure(claim: Obligation, inquiry: Inquiry, *, past_failure: bool = False) -> Outcome:
    unit, revision = claim.unit, inquiry.world.revision
    # Under `--all` too, a step stops at a failure, so that this is looked into in its own state.
    pauses = inquiry.procedure and not (claim.parent or past_failure or unit.check.totals)
    stops = pauses or not inquiry.policy.settle_all or unit.gate

    def ends_it(trial: Trial) -> bool:
        return bool(stops) and admit(claim.narrowed((trial.point,)), [trial], inquiry).failed

    trials: list[Trial] = []
    if unit.do or inquiry.procedure or len(claim.points) == 1:
        for point in claim.points:
            trials.append(trial := await _trial(claim, point, inquiry))
            is_last = len(trials) == len(claim.points) or inquiry.world.revision != revision
            if is_last or (unit.do and trial.blocked) or ends_it(trial):
                break
    else:
        looks = [partial(_look, claim, point, inquiry) for point in claim.points]
        trials.extend(trial for trial in await All(looks, until=ends_it) if trial)
    return admit(claim, trials, inquiry)


async def _trial(claim: Obligation, point: Point, inquiry: Inquiry) -> Trial:
    """Return the trial of one point. In the written order, each is made once, in its own visit."""
    take, world = _act if claim.unit.do else _look, inquiry.world
    if not (procedure := inquiry.procedure):
        return await take(claim, point, inquiry)
    key = claim.key, point, world.revision
    if (trial := procedure.trials.get(key)) and not trial.is_overdue:
        return trial
    if trial and not all(map(world.is_current, trial.subjects.values())):
        return trial.no_longer_awaited()
    trial = await take(claim, point, inquiry)
    while trial.is_overdue and len(claim.points) > 1 and not claim.unit.do:
        trial = await take(claim, point, inquiry)  # there is no coming back for it
    procedure.trials[key] = trial
    return trial


async def _act(claim: Obligation, point: Point, inquiry: Inquiry) -> Trial:
    if trial := without_acting(claim, point, inquiry):
        return trial
    obstacle = await _closed_gate(claim, inquiry) if claim.is_proposed else None
    if obstacle := obstacle or await enter(claim, point, inquiry):
        return replace(inquiry.trial(claim, point), blocked=obstacle)
    trial = await perform(claim, point, inquiry)
    await keep_for_claim(claim, trial, inquiry)
    return trial


async def _closed_gate(claim: Obligation, inquiry: Inquiry) -> Unavailable | None:
    """Measure the gates anew ahead of an action that the task did not write at this place."""
    for gate in (each.unit for each in inquiry.objective if each.gated):
        if gate.do:
            return Unavailable(f"gate '{gate.name}' has a `do`, so it cannot be checked again")
        again = claim.child(replace(gate, record=()), 0, WRITTEN, argued=False)
        now = await _measure(again.measured_after(next(inquiry.occasions)), inquiry)
        if not now.passed:
            return Unavailable(f"gate '{gate.name}' no longer passes: {now.reason}")
    return None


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
    bounds = inquiry.task, inquiry.rig, inquiry.state(parent, parent.points[0]).settings
    if claim.is_proposed and (reason := forbidden(unit, parent, *bounds)):
        return reason
    if claim.is_proposed and unit.do and inquiry.inherited and inquiry.inherited.begun:
        return "a resumed run does nothing again"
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


async def _look(claim: Obligation, point: Point, inquiry: Inquiry) -> Trial:
    obstacle = await enter(claim, point, inquiry)
    trial = inquiry.trial(claim, point)
    if obstacle:
        return replace(trial, blocked=obstacle)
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
    return await confirm_settings(claim, trial, inquiry)
