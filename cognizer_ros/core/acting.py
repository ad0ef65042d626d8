"""Gathering for a claim with a `do`: read ahead, act once, and read what came of it."""

from dataclasses import replace

from cognizer_ros.core.attending import attend
from cognizer_ros.core.checks.check import earlier_name
from cognizer_ros.core.evidence import Moment, Refusal, Subject
from cognizer_ros.core.gathering import gather, gather_now
from cognizer_ros.core.guard import Guard
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Do
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.settings import Settings, State
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.weighing import Weighing


async def perform(claim: Obligation, point: Settings, inquiry: Inquiry) -> Trial:
    unit, world = claim.unit, inquiry.world
    assert unit.do
    trial = inquiry.trial(claim, point)
    done = inquiry.performed.get(claim.key, {})
    if (occasion := (point, world.revision)) in done:
        return done[occasion]
    if done and not unit.repeatable:
        return replace(trial, blocked=Unavailable("its `do` has run, and is not repeatable"))

    while True:
        subjects = _read_ahead(unit, trial.state, inquiry)
        ahead = await gather_now(
            replace(trial, subjects=subjects),
            lambda t: Weighing(claim, t, inquiry).finest(),
            world,
            subjects,
        )
        if obstacle := ahead.blocked or _unread(unit, ahead, inquiry):
            return replace(trial, blocked=obstacle)
        if (guard := _guard(unit, ahead, inquiry)) and guard.trips({}):
            held = Unavailable(f"'{guard.check.text}' may hold already, so nothing was done")
            return replace(trial, blocked=held)
        ending = await Do(claim, trial.state, unit.do, guard)
        if isinstance(ending, str) or ending.final:
            break  # otherwise another `do` came first, and outdated what was read ahead of this

    earlier = {name: ahead.subjects[name] for name in map(earlier_name, unit.earlier)}
    after = {quantity: world.subject(quantity, trial.state) for quantity in unit.quantities}
    gaps = {key: gap for key, gap in ahead.gaps.items() if key[0] in earlier}
    trial = replace(trial, subjects=earlier | after, gaps=gaps, ahead=ahead.subjects)
    if isinstance(ending, Unavailable):
        trial = replace(trial, blocked=ending)
        if ending.attempted:
            inquiry.performed.setdefault(claim.key, {})[occasion] = trial
        return trial
    done = inquiry.performed.setdefault(claim.key, {})
    done[occasion] = trial = replace(trial, remark=ending)  # before anything can interrupt
    if claim.timing:
        done[occasion] = await attend(claim, trial, inquiry)
    else:
        done[occasion] = await gather(trial, lambda t: Weighing(claim, t, inquiry).wanted())
    return done[occasion]


def _read_ahead(unit: Unit, state: State, inquiry: Inquiry) -> dict[str, Subject]:
    """Each `before()`, a mark for each relative quantity, and a fresh look at what ends it."""
    assert unit.do
    world, until, units = inquiry.world, unit.do.until, list(unit.and_assumptions())
    earlier = [*(q for each in units for q in each.earlier), *(until.earlier if until else ())]
    subjects = {earlier_name(q): world.subject(q, state) for q in earlier}
    moment = Moment(next(inquiry.occasions), mark=True)
    for quantity in (q for each in units for q in each.quantities):
        if _is_relative(quantity, inquiry):
            subjects[_mark_name(quantity)] = world.subject(quantity, state, moment)
    for quantity in until.quantities if until else ():
        subjects[_mark_name(quantity)] = world.subject(
            quantity, state, moment._replace(watched=True)
        )
    return subjects


def _is_relative(quantity: str, inquiry: Inquiry) -> bool:
    return any(channel.relative for channel in inquiry.rig.channels.get(quantity, ()))


def _mark_name(quantity: str) -> str:
    return f"{quantity} at the start"


def _unread(unit: Unit, ahead: Trial, inquiry: Inquiry) -> Unavailable | None:
    """The action waits for none of the values that only an assumption would compare with."""
    assert unit.do
    until, world = unit.do.until, inquiry.world
    needed = set(map(earlier_name, (*unit.earlier, *(until.earlier if until else ()))))
    for name, subject in ahead.subjects.items():
        if (name in needed or subject.moment.mark) and not world.readings(subject):
            gaps = (gap for (missing, _), gap in ahead.gaps.items() if missing == name)
            refusals = (str(a) for a in world.answers(subject).values() if isinstance(a, Refusal))
            reason = "; ".join([f"{name} could not be read, so nothing was done", *refusals])
            return next(gaps, Unavailable(reason))
    return None


def _guard(unit: Unit, ahead: Trial, inquiry: Inquiry) -> Guard | None:
    if not (until := unit.do and unit.do.until):
        return None
    names = {name: name for name in map(earlier_name, until.earlier)}
    names |= {quantity: _mark_name(quantity) for quantity in until.quantities}
    seen = {name: inquiry.world.readings(ahead.subjects[key])[-1] for name, key in names.items()}
    return Guard(
        until,
        channels=tuple(seen[quantity].channel for quantity in until.quantities),
        operands={name: reading.operand for name, reading in seen.items()},
        moment=seen[until.quantities[0]].subject.moment._replace(sample=1, mark=False),
    )
