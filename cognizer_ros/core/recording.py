"""Values that a task keeps whether or not a claim needs them. They settle nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from cognizer_ros.core.checks.check import Formula, Operand
from cognizer_ros.core.evidence import ANY_MOMENT, Moment, Reading, Refusal
from cognizer_ros.core.gathering import gather_now
from cognizer_ros.core.inquiry import Inquiry, Kept
from cognizer_ros.core.needs import Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.read_back import confirm_settings
from cognizer_ros.core.report import Recorded
from cognizer_ros.core.rig import operands
from cognizer_ros.core.settings import NO_SWEEP
from cognizer_ros.core.totals import totals_over
from cognizer_ros.core.weighing import agreement
from cognizer_ros.core.world import TASK


async def keep_for_task(inquiry: Inquiry, obstacle: Unavailable | None = None) -> None:
    """With an `obstacle`, nothing is read and the record says why."""
    if formulas := inquiry.task.record:
        kept = Kept(formulas, Trial(NO_SWEEP, inquiry.task_state, {}), inquiry.task.standing, 1)
        if obstacle:
            inquiry.kept[TASK, NO_SWEEP] = kept._replace(
                trial=replace(kept.trial, blocked=obstacle)
            )
        else:
            await _keep(None, kept, ANY_MOMENT, inquiry)


async def keep_for_claim(claim: Obligation, trial: Trial, inquiry: Inquiry) -> None:
    """Right behind one point of it, and so after its `do`, its `hold` and its watch."""
    if not claim.unit.record or trial.blocked:
        return
    moment = claim.moment
    if claim.timing:
        moment = trial.subjects[claim.unit.quantities[0]].moment
        moment = Moment(moment.occasion, moment.sample + 1 if claim.timing.watch_s else 0)
    kept = Kept(claim.unit.record, trial, claim.standing, len(claim.breadth))
    await _keep(claim, kept, moment, inquiry)


async def _keep(claim: Obligation | None, kept: Kept, moment: Moment, inquiry: Inquiry) -> None:
    """On the most accurate channel, so that every unit's record is of the same one."""
    world, state = inquiry.world, kept.trial.state
    asker = claim if claim and claim.gated else None
    names = {name: None for formula in kept.formulas for name in formula.expression.quantities}

    def wanted(trial: Trial) -> dict[str, Read]:
        reads = {}
        for name in names:
            channels = inquiry.rig.channels[name]
            counting = [c for c in channels if c.counts(kept.standing)] or channels
            finest = min(counting, key=lambda channel: channel.coarseness())
            is_due = (
                world.is_current(trial.subjects[name]) and (name, finest.name) not in trial.gaps
            )
            if is_due and finest.name not in world.answers(trial.subjects[name]):
                reads[name] = Read(
                    asker, state, (finest,), best=True, moment=moment, recorded_for=claim
                )
        return reads

    subjects = {
        **kept.trial.subjects,
        **{name: world.subject(name, state, moment) for name in names},
    }
    key = (claim.key if claim else TASK, kept.trial.point)
    trial = Trial(kept.trial.point, state, subjects)
    inquiry.kept[key] = kept._replace(trial=trial)  # in case it is dropped on the way
    trial = await gather_now(trial, wanted, world, names)
    if (confirmed := await confirm_settings(asker, trial, inquiry)) is not trial:
        trial = replace(confirmed, subjects={})
    inquiry.kept[key] = kept._replace(trial=trial)


def recorded(inquiry: Inquiry) -> tuple[Recorded, ...]:
    by_claim = sorted(inquiry.kept.items(), key=lambda entry: entry[0][0])
    return tuple(
        each
        for key, entries in groupby(by_claim, lambda entry: entry[0][0])
        for each in _of_claim(key[-1][2] if key else "", [kept for _, kept in entries], inquiry)
    )


def _of_claim(claim: str, points: list[Kept], inquiry: Inquiry) -> Iterator[Recorded]:
    known = [_operands(kept, inquiry) for kept in points]
    for formula in points[0].formulas:
        if not (totals := formula.expression.totals):
            for kept, values in zip(points, known, strict=True):
                yield _record(claim, formula, [kept], values, inquiry)
        else:
            values = {**totals_over(totals, known, points[0].breadth)}
            yield replace(_record(claim, formula, points, values, inquiry), commanded=())


def _readings(kept: Kept, name: str, inquiry: Inquiry) -> list[Reading]:
    found = inquiry.world.readings(kept.trial.subjects[name]) if name in kept.trial.subjects else []
    return [reading for reading in found if reading.counts(kept.standing)] or found


def _operands(kept: Kept, inquiry: Inquiry) -> dict[str, Operand]:
    agreed = {name: agreement(_readings(kept, name, inquiry)) for name in kept.trial.subjects}
    values = {name: value for name, value in agreed.items() if value is not None}
    return operands(kept.trial.state.settings) | values


def _record(
    claim: str, formula: Formula, points: list[Kept], values: dict[str, Operand], inquiry: Inquiry
) -> Recorded:
    names = formula.expression.measured
    cited = [r for kept in points for name in names for r in _readings(kept, name, inquiry)]
    value, error = formula.amount(values) or (None, 0)
    low = high = None
    if value is not None and not isinstance(value, str):
        low, high = float(value - error), float(value + error)
    obstacles = (each for kept in points for each in _obstacles(kept.trial, names, inquiry))
    return Recorded(
        name=formula.name,
        claim=claim,
        value=value,
        unit=formula.unit,
        low=low,
        high=high,
        standing=min((reading.standing for reading in cited), default=None),
        commanded=points[0].trial.state.settings,
        evidence=tuple(reading.id for reading in cited),
        reason=next(obstacles, "its readings do not give it") if value is None else "",
    )


def _obstacles(trial: Trial, names: tuple[str, ...], inquiry: Inquiry) -> Iterator[str]:
    for subject in (trial.subjects[name] for name in names if name in trial.subjects):
        answers = inquiry.world.answers(subject).values()
        yield from (str(answer) for answer in answers if isinstance(answer, Refusal))
    yield from (gap.reason for (name, _), gap in trial.gaps.items() if name in names)
    if trial.blocked:
        yield trial.blocked.reason
