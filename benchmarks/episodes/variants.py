"""The full system, and the same with one mechanism replaced. docs/results.md describes each.

A variant is a function of the bench. It gives the patches that are in force during one run.
"""

import random
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from cognizer_ros.core import admission, examination, settling, solve
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.outcome import Outcome
from cognizer_ros.core.report import Status
from cognizer_ros.core.unit import Backbone
from cognizer_ros.core.weighing import Weighing
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.proposers.library import Library
from cognizer_ros.runtime.requests import Observation
from cognizer_ros.runtime.run import Run
from episodes.bench import sample

FULL, NO_MEMORY, FLOOR = "full system", "no memory", "told the answer"
DEFAULTS = "no permit, written order"
FRESH = "the same on a store begun at 51"
PROPOSERS_CONFIDENCE = 0.9
_DRAWS = 20


def _as_shipped(bench):
    return []


def _filling_gaps(bench):
    """Where no channel gives a value, the proposer says what a nominal unit would show."""
    observed = Run._observed

    def fill(run, channel, seen, subject, took_s):
        others = {c.name for c in run._rig.channels[channel.quantity]} - {channel.name}
        is_gap = others <= {*run._world.answers(subject)} and not run._world.readings(subject)
        if seen.value is None and not seen.expired and is_gap:
            guess = sample(bench.value(channel.quantity, bench.episode.scenario.nominal))
            seen = Observation(guess.value, channel.standing, guess.raw)
        observed(run, channel, seen, subject, took_s)

    return [patch.object(Run, "_observed", fill)]


def _blending(threshold, bench):
    """A claim also passes once the mean of the proposer's and the checker's confidence is high."""
    judge, wanted = admission._judge, Weighing.wanted

    def clears(claim, seen):
        return (PROPOSERS_CONFIDENCE + _chance(claim.unit, seen)) / 2 >= threshold

    def judge_by_blend(claim, trial, seen, inquiry):
        status, reason = judge(claim, trial, seen, inquiry)
        is_open = status in (Status.INCONCLUSIVE, Status.NOT_RUN) and not trial.blocked
        return (Status.PASSED, "confident") if is_open and clears(claim, seen) else (status, reason)

    def wanted_until_confident(seen, **keys):
        reads = wanted(seen, **keys)
        return {} if reads and all(seen.readings.values()) and clears(seen._claim, seen) else reads

    return [
        patch.object(admission, "_judge", judge_by_blend),
        patch.object(Weighing, "wanted", wanted_until_confident),
    ]


def _chance(unit, seen):
    """The share of values in the readings' intervals that pass; a half with nothing to go on."""
    if not seen.fair or seen.disputed:
        return 0.5
    if seen.truth is not None:
        return float(seen.truth)
    rng = random.Random(0)

    def within(value):
        if not isinstance(value, Interval):
            return value
        return Interval.around(value.low + (value.high - value.low) * rng.randrange(101) / 100)

    draws = ({name: within(v) for name, v in seen.operands.items()} for _ in range(_DRAWS))
    return sum({True: 1, None: 0.5, False: 0}[unit.check.truth(each)] for each in draws) / _DRAWS


def _editing_the_task(edit):
    bind = SolveRequest.bind
    return [patch.object(SolveRequest, "bind", lambda request, rig: edit(bind(request, rig)))]


def _no_whole_check(bench):
    """The written claims stand for the objective. With none, the check is the only unit."""
    return _editing_the_task(lambda task: replace(task, whole=None) if task.claims else task)


def _no_library(bench):
    return _editing_the_task(lambda task: replace(task, patterns=()))


def _no_parent_recheck(bench):
    """Once a remedy has made all of a claim's assumptions hold, the claim is taken as mended."""
    check, check_whole, mended = examination.check, solve._check_whole, {}

    async def credit(anchor, chain, inquiry):
        remedied = any(inquiry.remedy_of(c) in inquiry.world.remedies for c in chain.claims)
        if anchor.question and remedied and chain.holds_now():
            evidence = (reading for each in chain.outcomes.values() for reading in each.evidence)
            mended[anchor.question.key] = Outcome(Status.PASSED, "its child passed", (*evidence,))
        return await check_whole(anchor, chain, inquiry)

    async def check_unless_mended(claim, inquiry, **keys):
        return mended.get(claim.key) or await check(claim, inquiry, **keys)

    return [
        patch.object(solve, "_check_whole", credit),
        patch.object(examination, "check", check_unless_mended),
        patch.object(settling, "check", check_unless_mended),
    ]


def _fixed_decomposition(bench):
    """One checklist under each claim: the units of every pattern that applies, in their order."""

    def propose(library, anchor, rig):
        if not anchor.question or anchor.question.parent or "checklist" in anchor.tried:
            return None
        units = {unit.name: unit for backbone in library.window(anchor) for unit in backbone.units}
        return Backbone("checklist", (*units.values(),)) if units else None

    return [patch.object(Library, "propose", propose)]


def told(report):
    """For the floor under any order of work: only what led to the cause in `report` is tried."""
    failed = [claim for claim in report.claims if claim.status is Status.FAILED]
    names = {claim.name for claim in failed} | {cause.claim for cause in report.causes}
    patterns = tuple(claim.backbone.partition(" at ")[0] for claim in failed)

    def pruned(units):
        waited_for = {name for unit in units if unit.name in names for name in unit.after}
        kept = (unit for unit in units if unit.gate or unit.name in names | waited_for)
        return tuple(replace(unit, assumes=pruned(unit.assumes)) for unit in kept)

    return _editing_the_task(lambda t: replace(t, claims=pruned(t.claims), patterns=patterns))


VARIANTS = {
    FULL: _as_shipped,
    DEFAULTS: _as_shipped,
    "proposer fills gaps": _filling_gaps,
    "blended confidence, 0.65": partial(_blending, 0.65),
    "blended confidence, 0.85": partial(_blending, 0.85),
    "no whole-answer check": _no_whole_check,
    "no parent re-check": _no_parent_recheck,
    "fixed decomposition": _fixed_decomposition,
    "no pattern library": _no_library,
    NO_MEMORY: _as_shipped,
}
