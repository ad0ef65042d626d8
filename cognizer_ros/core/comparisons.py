"""The numbers behind an outcome: what each side of a check came to, and against which limits.

They are worked out from the operands that `admit` used, by the same evaluator, so that no report
has to read or judge a check again.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cognizer_ros.core.checks.check import Operands, amount_of, truth_of
from cognizer_ros.core.checks.sides import Side, condition_of, sides_of
from cognizer_ros.core.checks.syntax import Node
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, Trial
from cognizer_ros.core.report import Comparison, Scope, Status
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.si import parse_unit
from cognizer_ros.core.totals import totals_over
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.weighing import Weighing, agreement
from cognizer_ros.core.world import World

_MOST_SAMPLES = 300
"""Of one side in one watch. A curve has room for no more."""


class _Sample(NamedTuple):
    """What was known at one point of a claim, or at one sample of its watch."""

    operands: Operands
    readings: dict[str, list[Reading]]
    commanded: Settings
    repeat: int
    is_fair: bool
    too_weak: set[str]
    """The names whose readings are all below the standing required."""


def comparisons(claim: Obligation, outcome: Outcome, inquiry: Inquiry) -> tuple[Comparison, ...]:
    """Return what `claim` compared on the way to `outcome`, side by side and point by point."""
    if not (outcome.evidence and (sides := _sides(claim.unit, inquiry.rig))):
        return ()
    points = [*_points(claim, outcome, _with_only(outcome.evidence, inquiry))]
    if claim.unit.check.totals:
        found = [*_across(claim, outcome, sides, [samples[-1] for samples in points])]
    else:
        found = [c for side in sides for samples in points for c in _at(claim, side, samples)]
    if outcome.failed:
        return tuple(found)
    # In an open claim, a limit that seems broken was not confirmed to be.
    instead = Status.NOT_RUN if outcome.passed else Status.INCONCLUSIVE
    return tuple(replace(c, status=instead) if c.status is Status.FAILED else c for c in found)


def extremes(series: Sequence[Comparison], most: int) -> list[int]:
    """Return the places of about `most` that lose no excursion, and always the last."""
    if len(series) <= most:
        return [*range(len(series))]
    stride, kept = 1 + 3 * len(series) // most, {0, len(series) - 1}
    for start in range(0, len(series), stride):
        stretch = range(start, min(start + stride, len(series)))
        kept.add(min(stretch, key=lambda place: series[place].low))
        kept.add(max(stretch, key=lambda place: series[place].high))
        kept.add(min(stretch, key=lambda place: series[place].closeness))
    return sorted(kept)


@lru_cache(maxsize=256)
def _sides(unit: Unit, rig: Rig) -> list[Side]:
    return sides_of(unit.check, unit.named, rig.quantities)


def _with_only(evidence: Sequence[Reading], inquiry: Inquiry) -> Inquiry:
    """Leave out what other claims read afterwards, since the outcome does not rest on that."""
    world = World(inquiry.rig)
    passed_over = {other for reading in evidence for other in reading.passed_over}
    for reading in dict.fromkeys(evidence):
        if reading not in passed_over:
            world.add(reading)
    return Inquiry(inquiry.task, inquiry.rig, inquiry.policy, world)


def _points(claim: Obligation, outcome: Outcome, inquiry: Inquiry) -> Iterator[list[_Sample]]:
    def weighed(trial: Trial, repeat: int) -> _Sample:
        seen = Weighing(claim, trial, inquiry)
        known, readings = seen.operands, seen.counted
        too_weak = {name for name, each in seen.readings.items() if each and not readings[name]}
        if too_weak:
            readings = {name: readings[name] or each for name, each in seen.readings.items()}
            agreed = ((name, agreement(readings[name])) for name in too_weak)
            known = known | {name: value for name, value in agreed if value is not None}
        is_fair = bool(seen.fair) and not trial.blocked
        return _Sample(known, readings, trial.state.settings, repeat, is_fair, too_weak)

    for trial in outcome.trials:
        yield [weighed(each, trial.point.repeat) for each in trial.samples or (trial,)]


def _at(claim: Obligation, side: Side, samples: list[_Sample]) -> list[Comparison]:
    """Compare one side at one point, which in a watch has many samples."""
    timing = claim.unit.timing
    scope = Scope.AWAITED if timing.eventually_s else Scope.SAMPLE if timing.for_s else Scope.POINT
    found = [
        comparison
        for sample in samples
        for each in _value_by_value(side, sample)
        if (comparison := _compare(side, side.conditions, each, scope))
    ]
    if len(samples) > 1:  # a slow channel's reading serves several samples
        found = [*{(each.evidence, each.status): each for each in found}.values()]
    if scope is Scope.AWAITED and truth_of(claim.unit.check.tree, samples[-1].operands):
        # It came true, so the samples from before that count for nothing.
        found = [
            c if c.status is Status.PASSED else replace(c, status=Status.NOT_RUN) for c in found
        ]
    return [found[place] for place in extremes(found, _MOST_SAMPLES)]


def _value_by_value(side: Side, sample: _Sample) -> Iterator[_Sample]:
    """Split a sample that stands for a stretch of time into the extremes that were seen in it.

    If several of its quantities varied, nobody knows which values went together.
    """
    varied = [n for n in side.reads if any(r.passed_over for r in sample.readings.get(n, ()))]
    if len(varied) != 1:
        yield sample
        return
    (name,) = varied
    for reading in (each for r in sample.readings[name] for each in (*r.passed_over, r)):
        yield sample._replace(
            operands={**sample.operands, name: reading.operand},
            readings=sample.readings | {name: [reading]},
        )


def _across(
    claim: Obligation, outcome: Outcome, sides: list[Side], points: list[_Sample]
) -> Iterator[Comparison]:
    """Compare the sides of a check that has totals across its sweep."""
    sound = [point for point in points if point.is_fair and not point.too_weak]
    # A failure may come before the last point. Its totals are then shown as far as they got.
    breadth = len(sound) if outcome.is_settled else len(claim.breadth)
    totals = totals_over(claim.unit.check.totals, [point.operands for point in sound], breadth)
    judged = (outcome.telling and outcome.telling.totals) or totals
    points = [point._replace(operands={**point.operands, **totals}) for point in points]
    for side in sides:
        if not side.parts:
            yield from (each for point in points for each in _at(claim, side, [point]))
            continue
        cited = {n: [r for point in sound for r in point.readings.get(n, ())] for n in side.reads}
        across = _Sample(totals, cited, (), 0, is_fair=True, too_weak=set())
        # A side such as `max(vout) - vout` has a value, or a limit, at each point.
        for whole in [across] if side.is_across else points:
            known = {**whole.operands, **judged}
            scope = Scope.TOTAL if whole is across else Scope.POINT
            if comparison := _compare(side, side.conditions, whole, scope, known):
                yield comparison
        for part in side.parts:
            conditions = [condition_of(part, bound) for bound in part.bounds]
            for point in points:
                if each := _compare(part, conditions, point, Scope.PART):
                    counts = conditions or outcome.passed
                    yield each if counts else replace(each, status=Status.NOT_RUN)


def _compare(
    side: Side,
    conditions: Sequence[Node],
    sample: _Sample,
    scope: Scope,
    judged: Operands | None = None,
) -> Comparison | None:
    """Return `None` if the side has no value. `judged` are the operands that decide its status."""
    known = sample.operands
    if not isinstance(value := amount_of(side.tree, known), Interval):
        return None
    factor = parse_unit(side.unit).factor
    low, high = float(value.low / factor), float(value.high / factor)
    if not math.isfinite(high - low):
        return None
    floors, ceilings = [], []
    for bound in side.bounds:
        if isinstance(limit := amount_of(bound.limit, known), Interval):
            at = (limit.low + limit.high) / 2 / factor
            if bound.is_upper and math.isfinite(at):
                ceilings.append((at, not bound.is_strict))
            elif math.isfinite(at):
                floors.append((at, bound.is_strict))
    # Of two limits at one place, the strict one binds.
    floor, low_strict = max(floors, default=(None, False))
    ceiling, high_included = min(ceilings, default=(None, True))
    middle = (value.low + value.high) / 2 / factor
    margins = [middle - floor] if floor is not None else []
    margins += [ceiling - middle] if ceiling is not None else []
    counts = sample.is_fair and sample.too_weak.isdisjoint(side.reads)
    readings = (r for name in side.reads for r in sample.readings.get(name, ()))
    return Comparison(
        name=side.name,
        unit=side.unit,
        low=low,
        high=high,
        low_limit=None if floor is None else float(floor),
        high_limit=None if ceiling is None else float(ceiling),
        low_strict=low_strict,
        high_strict=not high_included,
        fixed_limits=side.has_fixed_limits,
        margin=float(min(margins)) if margins else None,
        status=_status(conditions, judged or known) if counts else Status.NOT_RUN,
        scope=scope,
        commanded=sample.commanded,
        repeat=sample.repeat,
        evidence=tuple(sorted({reading.id for reading in readings})),
    )


def _status(conditions: Sequence[Node], known: Operands) -> Status:
    truths = [truth_of(condition, known) for condition in conditions]
    if False in truths:
        return Status.FAILED
    return Status.INCONCLUSIVE if None in truths else Status.PASSED
