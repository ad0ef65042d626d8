"""The admission rule. `admit` is the one place where a claim becomes passed or failed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cognizer_ros.core.evidence import Reading, Refusal
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Argument, Basis, Outcome, Trial
from cognizer_ros.core.report import Status
from cognizer_ros.core.settings import Point, show_estimate, show_settings
from cognizer_ros.core.totals import most_telling, totals_over
from cognizer_ros.core.weighing import Weighing, agreement
from cognizer_ros.core.window import Window

ARGUED = "argument stood in for measurement"


def admit(
    claim: Obligation, trials: Sequence[Trial], inquiry: Inquiry, argument: Argument | None = None
) -> Outcome:
    """Recompute `claim` from the readings on record. It takes nobody's word for a result.

    A failure needs one counterexample. A pass needs every point of the claim, each measured at
    sufficient standing or else entailed by premises that were.
    """
    own = [trial for trial in trials if _is_of(claim, trial, inquiry)]
    if claim.unit.check.totals:
        parts = _admit_across(claim, own, inquiry)
    else:
        parts = {trial.point: _admit_point(claim, trial, inquiry) for trial in own}
    evidence = _distinct(reading for part in parts.values() for reading in part.evidence)
    basis = Basis(claim, inquiry.world.revision)
    whole = Outcome(Status.NOT_RUN, "", evidence, tuple(own), argument=argument, basis=basis)
    if failure := next((part for part in parts.values() if part.failed), None):
        return replace(whole, status=Status.FAILED, reason=failure.reason, telling=failure.telling)

    unsettled = [point for point in claim.points if point not in parts or not parts[point].passed]
    if not unsettled:
        first, *rest = parts.values()
        is_one = not rest or claim.unit.check.totals
        reason = first.reason if is_one else f"holds at all {len(parts)} points"
        return replace(whole, status=Status.PASSED, reason=reason)

    unaffordable = tuple(point for point, part in parts.items() if part.unaffordable)
    if (
        argument
        and _entails(argument, claim)
        and {*unsettled} <= {*unaffordable} & {*argument.points}
    ):
        premises = (reading for premise in argument.premises for reading in premise.evidence)
        reason = f"not measured, but entailed by '{argument.backbone}'"
        return replace(whole, status=Status.PASSED, reason=reason, evidence=(*evidence, *premises))

    open_parts = [parts[point] for point in unsettled if point in parts]
    ran = any(part.status is not Status.NOT_RUN for part in parts.values())
    reason = open_parts[0].reason if open_parts else "not every point was checked"
    return replace(
        whole,
        status=Status.INCONCLUSIVE if ran else Status.NOT_RUN,
        reason=f"{reason}; {ARGUED}" if argument else reason,
        telling=open_parts[0].telling if open_parts else None,
        unaffordable=unaffordable,
    )


def assemble(outcomes: Sequence[Outcome]) -> Outcome:
    """The conjunction of admitted outcomes. Of nothing at all, it is not a pass."""
    if failure := next((outcome for outcome in outcomes if outcome.failed), None):
        return failure
    evidence = _distinct(reading for outcome in outcomes for reading in outcome.evidence)
    if still_open := sum(not outcome.passed for outcome in outcomes):
        return Outcome(
            Status.INCONCLUSIVE, f"{still_open} of {len(outcomes)} claims open", evidence
        )
    if not evidence:
        return Outcome(Status.NOT_RUN, "nothing was checked")
    return Outcome(Status.PASSED, "every claim passed", evidence)


def _is_of(claim: Obligation, trial: Trial, inquiry: Inquiry) -> bool:
    """Evidence from another state, or from before a remedy changed this one, is no evidence."""
    state = inquiry.state(claim, trial.point)
    subjects = (trial.subjects[q] for q in claim.unit.quantities if q in trial.subjects)
    waited = not claim.timing or trial.blocked is not None
    return trial.state == state and all(
        subject.state == state and (waited or subject.moment.occasion) for subject in subjects
    )


def _entails(argument: Argument, claim: Obligation) -> bool:
    return (
        argument.entails
        # Premises speak of none of these.
        and not (claim.unit.valid_if or claim.timing.watch_s or claim.unit.check.totals)
        and bool(argument.premises)
        and all(premise.passed for premise in argument.premises)
        and all(r.counts(claim.standing) for premise in argument.premises for r in premise.evidence)
    )


def admit_sample(claim: Obligation, sample: Trial, inquiry: Inquiry) -> Outcome:
    key = claim.key, (*sample.subjects.values(),)
    if key not in inquiry.sampled:
        inquiry.sampled[key] = _admit_trial(claim, sample, inquiry)
    return inquiry.sampled[key]


def _admit_across(claim: Obligation, trials: list[Trial], inquiry: Inquiry) -> dict[Point, Outcome]:
    """Each point with the totals of all, the most telling first.

    Only a fair point counts, and only with the readings that would confirm a failure.
    """
    totals, sound = claim.unit.check.totals, {}
    if not claim.unit.sweep:
        return {}
    for trial in trials:
        seen = Weighing(claim, trial, inquiry)
        is_confirmed = all(_confirmed(name, trial, seen, inquiry) for name in trial.subjects)
        if seen.fair and is_confirmed and not (trial.blocked or seen.disputed):
            sound[trial.point] = seen.operands
    across = totals_over(totals, points := [*sound.values()], len(claim.breadth))
    telling = [*sound][most_telling(totals[0], points)] if sound else None
    # What kept a point out explains an open claim best.
    ordered = sorted(trials, key=lambda trial: (trial.point in sound, trial.point != telling))
    return {t.point: _admit_point(claim, replace(t, totals=across), inquiry) for t in ordered}


def _admit_point(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Outcome:
    watched = claim.timing.watch_s and not trial.blocked
    outcome = (_admit_watch if watched else _admit_trial)(claim, trial, inquiry)
    swept, again = show_settings(trial.point.settings), " again" * bool(trial.point.repeat)
    remarks = [trial.remark, f"at {swept}{again}" if swept else ""]
    if any(remarks):
        return replace(outcome, reason=f"{outcome.reason} ({'; '.join(filter(None, remarks))})")
    return outcome


def _admit_watch(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Outcome:
    window = Window(claim.timing)
    parts = [admit_sample(claim, sample, inquiry) for sample in trial.samples]
    for sample, part in zip(trial.samples, parts, strict=True):
        window.see_sample(sample, part.status, part.reason)
    ran = any(part.status is not Status.NOT_RUN for part in parts)
    # A recording's samples are picked from many, so their number and spacing say nothing.
    is_digest = parts and not any(s.moment.watched for s in trial.subjects.values())
    return Outcome(
        (window.status or Status.INCONCLUSIVE) if ran else Status.NOT_RUN,
        parts[-1].reason if is_digest else window.reason,
        _distinct(reading for part in parts for reading in part.evidence),
        telling=trial,
        unaffordable=parts[-1].unaffordable if parts and not window.status else (),
    )


def _admit_trial(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Outcome:
    weighing = Weighing(claim, trial, inquiry)
    status, reason = _judge(claim, trial, weighing, inquiry)
    settled = status.is_settled
    cited = weighing.counted if settled else weighing.readings
    obstacles = [*trial.gaps.values(), *([trial.blocked] if trial.blocked else [])]
    hopeless = settled or weighing.disputed or weighing.fair is False
    return Outcome(
        status,
        reason,
        _distinct(each for rs in cited.values() for r in rs for each in (*r.passed_over, r)),
        telling=trial,
        unaffordable=(trial.point,) * (not hopeless and any(o.unaffordable for o in obstacles)),
    )


def _judge(claim: Obligation, trial: Trial, seen: Weighing, inquiry: Inquiry) -> tuple[Status, str]:
    check, valid_if = claim.unit.check, claim.unit.valid_if

    def show(names: Iterable[str], *, every: bool = False) -> str:
        shown = []
        for name in names:
            readings = seen.counted[name] or seen.readings[name]
            finest = sorted(readings, key=lambda reading: reading.channel.coarseness())
            when = "" if name == trial.subjects[name].quantity else " before"
            shown += [f"{reading}{when}" for reading in (finest if every else finest[:1])]
        return ", ".join(shown)

    def grounds(names: Sequence[str]) -> str:
        if not (claim.unit.named or check.totals):
            return show(names or own)
        covered = {name for each in claim.unit.named for name in each.expression.measured}
        rest = [name for name in names if name not in covered and not check.totals]
        return ", ".join(filter(None, (_worked_out(claim, seen), show(rest)))) or show(own)

    def obstacles(names: Iterable[str]) -> list[str]:
        wanted = set(names)
        gaps = [gap.reason for (name, _), gap in trial.gaps.items() if name in wanted]
        answers = (
            a for n in sorted(wanted) for a in inquiry.world.answers(trial.subjects[n]).values()
        )
        return list(dict.fromkeys([*(str(a) for a in answers if isinstance(a, Refusal)), *gaps]))

    if trial.blocked:
        status = Status.INCONCLUSIVE if trial.blocked.attempted else Status.NOT_RUN
        return status, trial.blocked.reason
    if seen.disputed:
        return Status.INCONCLUSIVE, f"channels disagree: {show(seen.disputed, every=True)}"
    own = [name for name in check.measured if name in trial.subjects]
    if not any(seen.readings[name] for name in own):
        return Status.NOT_RUN, "; ".join(obstacles(own)) or "nothing measures it"
    if valid_if and seen.fair is False:
        return Status.INCONCLUSIVE, (
            f"not a fair test: {show(seen.decisive(valid_if)) or 'the state'} "
            f"breaks '{valid_if.text}'"
        )
    if seen.fair and seen.truth is not None and any(seen.counted[name] for name in own):
        names = seen.decisive(check)
        if seen.truth:
            return Status.PASSED, grounds(names)
        if unconfirmed := [name for name in names if not _confirmed(name, trial, seen, inquiry)]:
            failure = f"{show(names)} fails, but the most accurate channel did not confirm it"
            return Status.INCONCLUSIVE, "; ".join([failure, *obstacles(unconfirmed)])
        return (
            Status.FAILED,
            f"{grounds(names)} breaks '{check.text}'",
        )

    if weak := [r for name, rs in seen.readings.items() if not seen.counted[name] for r in rs]:
        return Status.INCONCLUSIVE, _finding(claim, seen, weak[0], show(own))
    undecided = check if seen.fair or not valid_if else valid_if
    names = seen.decisive(undecided)
    if missing := [name for name in names if not seen.counted[name]]:
        return Status.INCONCLUSIVE, "; ".join(obstacles(missing)) or f"{missing[0]} was not read"
    shown = grounds(names) if undecided is check else show(names)
    straddle = f"{shown or 'the state'} cannot decide '{undecided.text}'"
    return Status.INCONCLUSIVE, "; ".join([straddle, *obstacles(names or own)])


def _worked_out(claim: Obligation, seen: Weighing) -> str:
    """What its totals and named expressions come to."""
    unit = claim.unit
    totals = (total.formula for total in unit.check.totals if "#" not in total.name)
    amounts = ((formula, formula.amount(seen.operands)) for formula in (*unit.named, *totals))
    shown = {f"{f.name} = {show_estimate(*amount, f.unit)}": 0 for f, amount in amounts if amount}
    return ", ".join(shown)


def _confirmed(name: str, trial: Trial, seen: Weighing, inquiry: Inquiry) -> bool:
    """No more accurate channel exists, unless it could not be afforded."""
    if not seen.counted[name]:
        return True  # the failure does not rest on it
    channels = inquiry.rig.channels[trial.subjects[name].quantity]
    finer = seen.finer(name, (channel for channel in channels if channel.counts(seen.required)))
    gaps = (trial.gaps.get((name, channel.name)) for channel in finer)
    return all(gap and gap.unaffordable for gap in gaps)


def _finding(claim: Obligation, seen: Weighing, weak: Reading, shown: str) -> str:
    """Weak evidence is kept and described, though it settles nothing."""
    agreed = {name: agreement(readings) for name, readings in seen.readings.items()}
    truth = claim.unit.check.truth(
        {name: value for name, value in agreed.items() if value is not None} | seen.operands
    )
    would = {True: "would pass", False: "would fail", None: "would not decide"}[truth]
    if weak.channel.setpoint:
        return f"{shown} {would}, but {weak.channel.name} only reads a set-point back"
    return (
        f"{shown} {would}, but {weak.channel.name} is {weak.standing.word} "
        f"and this needs {claim.standing.word} or better"
    )


def _distinct(readings: Iterable[Reading]) -> tuple[Reading, ...]:
    return tuple(dict.fromkeys(readings))
