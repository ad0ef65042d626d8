"""Gathering for a claim with a `do`: read ahead, act once, and read what came of it."""

from dataclasses import replace

from cognizer_ros.core.attending import attend
from cognizer_ros.core.checks.check import earlier_name
from cognizer_ros.core.evidence import Moment, Refusal, Subject
from cognizer_ros.core.gathering import gather, gather_now
from cognizer_ros.core.guard import Guard
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Do
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.permission import is_repeat
from cognizer_ros.core.read_back import confirm_settings
from cognizer_ros.core.settings import Point, State
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.weighing import Weighing


def without_acting(claim: Obligation, point: Point, inquiry: Inquiry) -> Trial | None:
    """Return the trial of a claim whose `do` must not run, or `None` if it is due."""
    unit, trial = claim.unit, inquiry.trial(claim, point)
    done, occasion = inquiry.performed.get(claim.key, {}), (point, inquiry.world.revision)
    if occasion in done:
        return done[occasion]
    if done and not unit.repeatable:
        return replace(trial, blocked=Unavailable("its `do` has run, and is not repeatable"))
    if not (original := _repeated(claim)) or not (repeat := inquiry.repeats.get(original)):
        return None
    names = (*map(earlier_name, unit.earlier), *unit.quantities)
    if claim.timing or repeat.state != trial.state or not {*names} <= repeat.subjects.keys():
        return replace(trial, blocked=Unavailable("the action has been repeated once already"))
    trial = replace(repeat, point=point, subjects={name: repeat.subjects[name] for name in names})
    inquiry.performed[claim.key] = {occasion: trial}
    return trial


async def perform(claim: Obligation, point: Point, inquiry: Inquiry) -> Trial:
    unit, world = claim.unit, inquiry.world
    assert unit.do
    trial, occasion = inquiry.trial(claim, point), (point, world.revision)
    while True:
        subjects = _read_ahead(claim, trial.state, inquiry)
        ahead = await _gather_finest(claim, replace(trial, subjects=subjects), inquiry)
        if obstacle := ahead.blocked or _unread(unit, ahead, inquiry):
            return replace(trial, blocked=obstacle)
        if (guard := _guard(unit, ahead, inquiry)) and guard.trips({}):
            held = Unavailable(f"'{guard.check.text}' may hold already, so nothing was done")
            return replace(trial, blocked=held)
        ending = await Do(claim, trial.state, unit.do, guard)
        if isinstance(ending, str) or ending.final:
            break  # otherwise another `do` came first, and outdated what was read ahead of this
    earlier = {name: ahead.subjects[name] for name in map(earlier_name, unit.earlier)}
    after = {q: world.subject(q, trial.state, claim.moment) for q in unit.quantities}
    gaps = {key: gap for key, gap in ahead.gaps.items() if key[0] in earlier}
    trial = replace(trial, subjects=earlier | after, gaps=gaps, ahead=ahead.subjects)
    if isinstance(ending, Unavailable) and not ending.attempted:
        return replace(trial, blocked=ending)
    done, original = inquiry.performed.setdefault(claim.key, {}), _repeated(claim)
    is_over = isinstance(ending, str)
    trial = (
        replace(trial, remark=ending) if isinstance(ending, str) else replace(trial, blocked=ending)
    )
    done[occasion] = trial  # before anything can interrupt
    if original:
        inquiry.repeats[original] = trial
    if is_over and claim.timing:
        trial = await attend(claim, trial, inquiry)
    elif is_over:
        trial = await gather(trial, lambda t: Weighing(claim, t, inquiry).wanted())
    done[occasion] = trial = await confirm_settings(claim, trial, inquiry)
    if original and not claim.timing:
        inquiry.repeats[original] = await _with_witnesses(claim, trial, inquiry)
    return trial


def _repeated(claim: Obligation) -> Key | None:
    """Return the key of the written claim whose action a pattern's `claim` does again."""
    parent = claim.parent
    return parent.key if parent and claim.is_proposed and is_repeat(claim.unit, parent) else None


async def _gather_finest(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Trial:
    trial = await gather_now(
        trial, lambda t: Weighing(claim, t, inquiry).finest(), inquiry.world, trial.subjects
    )
    return await confirm_settings(claim, trial, inquiry)


async def _with_witnesses(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Trial:
    """Read now what other patterns would ask of this action, since it is not done for them."""
    names = _witnesses(claim.unit, inquiry)
    after = {q: inquiry.world.subject(q, trial.state, claim.moment) for q in names}
    seen = await _gather_finest(claim, replace(trial, subjects=after), inquiry)
    earlier = {name: trial.ahead[name] for name in map(earlier_name, names)}
    return replace(seen, subjects={**earlier, **seen.subjects, **trial.subjects})


def _witnesses(unit: Unit, inquiry: Inquiry) -> list[str]:
    return [quantity for quantity in unit.witnesses if not _is_relative(quantity, inquiry)]


def _read_ahead(claim: Obligation, state: State, inquiry: Inquiry) -> dict[str, Subject]:
    """Each `before()`, a mark for each relative quantity, and a fresh look at what ends it."""
    unit = claim.unit
    assert unit.do
    world, until, units = inquiry.world, unit.do.until, list(unit.and_assumptions())
    earlier = [*(q for each in units for q in each.earlier), *(until.earlier if until else ())]
    earlier += _witnesses(unit, inquiry)
    subjects = {earlier_name(q): world.subject(q, state, claim.moment) for q in earlier}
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
        polled=frozenset(seen[q].channel.name for q in until.quantities if not seen[q].unbroken),
    )
