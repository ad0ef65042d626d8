"""Checking one claim: gather what its trials need, then submit them for admission."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from cognizer_ros.core.admission import admit
from cognizer_ros.core.checks.check import earlier_name
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Do, Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, Trial, Unavailable, not_run
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.weighing import Weighing
from cognizer_ros.core.world import World

_Wanted = Callable[[Trial], Mapping[str, Read]]


async def check(claim: Obligation, inquiry: Inquiry) -> Outcome:
    if objection := _impermissible(claim, inquiry):
        return not_run(objection)

    def ends_it(trial: Trial) -> bool:
        narrowed = claim.narrowed((trial.point,))
        return not inquiry.policy.settle_all and admit(narrowed, [trial], inquiry).failed

    trials: list[Trial] = []
    if claim.unit.do:
        for point in claim.points:  # nothing is reordered across a `do`
            trials.append(await _perform(claim, point, inquiry))
            if trials[-1].blocked or ends_it(trials[-1]):
                break
    elif len(claim.points) == 1:
        trials.append(await _look(claim, claim.points[0], inquiry))
    else:
        looks = [partial(_look, claim, point, inquiry) for point in claim.points]
        trials.extend(trial for trial in await All(looks, until=ends_it) if trial)
    return admit(claim, trials, inquiry)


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
    if unnamed := unit.controls - set(inquiry.task.named):
        return f"it needs {min(unnamed)}, which the task does not name"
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
    return await _gather_now(
        inquiry.trial(claim, point), lambda t: Weighing(claim, t, inquiry).wanted(), inquiry.world
    )


async def _perform(claim: Obligation, point: Settings, inquiry: Inquiry) -> Trial:
    unit, world = claim.unit, inquiry.world
    assert unit.do
    trial = inquiry.trial(claim, point)
    done = inquiry.performed.get(claim.key, {})
    if (occasion := (point, world.revision)) in done:
        return done[occasion]
    if done and not unit.repeatable:
        return replace(trial, blocked=Unavailable("its `do` has run, and is not repeatable"))

    def finest(ahead: Trial) -> dict[str, Read]:
        # There is no going back for a better channel afterwards.
        seen = Weighing(claim, ahead, inquiry)
        spare = {
            name: seen.finer(name, seen.available(name))
            for name in ahead.subjects
            if seen.counted[name] or not seen.readings[name]
        }
        return {
            name: Read(claim, ahead.state, (*cs,), best=True) for name, cs in spare.items() if cs
        }

    while True:
        subjects = {earlier_name(q): world.subject(q, trial.state) for q in unit.earlier}
        ahead = await _gather_now(replace(trial, subjects=subjects), finest, world)
        subjects = dict(ahead.subjects)
        if unread := [name for name, subject in subjects.items() if not world.readings(subject)]:
            unknown = Unavailable(f"{unread[0]} could not be read, so nothing was done")
            return replace(ahead, blocked=ahead.blocked or next(iter(ahead.gaps.values()), unknown))
        refusal = ahead.blocked or await Do(claim, trial.state, unit.do)
        if refusal is None or refusal.final:
            break  # otherwise another `do` came first, and outdated what was read ahead of this

    after = {quantity: world.subject(quantity, trial.state) for quantity in unit.quantities}
    trial = replace(ahead, subjects=subjects | after, blocked=refusal)
    if refusal is None or refusal.attempted:
        done = inquiry.performed.setdefault(claim.key, {})
        done[occasion] = trial  # on record before anything can interrupt the reads
        trial = done[occasion] = await _gather(
            trial, lambda t: Weighing(claim, t, inquiry).wanted()
        )
    return trial


async def _gather_now(trial: Trial, wanted: _Wanted, world: World) -> Trial:
    """Gather in the present epoch. Reaching the state, or a `do` elsewhere, may start a new one."""
    while True:
        trial = await _gather(trial, wanted)
        if trial.blocked or all(map(world.is_current, trial.subjects.values())):
            return trial
        subjects = {name: world.subject(s.quantity, s.state) for name, s in trial.subjects.items()}
        trial = replace(trial, subjects=subjects)


async def _gather(trial: Trial, wanted: _Wanted) -> Trial:
    """Ask for what is `wanted` until nothing is, and note what could not be had."""
    while not trial.blocked and (reads := wanted(trial)):
        replies = await all_of(list(reads.values()))
        for (name, read), reply in zip(reads.items(), replies, strict=True):
            if reply and reply.final:
                trial = replace(trial, blocked=reply)
            elif reply:
                gaps = {(name, channel.name): reply for channel in read.channels}
                trial = replace(trial, gaps={**trial.gaps, **gaps})
    return trial


async def all_of(reads: list[Read]) -> list[Unavailable | None]:
    async def wait_for(read: Read) -> Unavailable | None:
        return await read

    if len(reads) == 1:
        return [await reads[0]]
    return await All([partial(wait_for, read) for read in reads])
