"""Recomputes what it can of a run from before format 3, which has no derivation."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cognizer_ros.auditing.setting_up import inquiry_of, reading_of
from cognizer_ros.core.admission import admit
from cognizer_ros.core.checks.check import earlier_name
from cognizer_ros.core.evidence import ANY_MOMENT, Moment, Reading, Subject
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, Trial
from cognizer_ros.core.plain import plain_settings
from cognizer_ros.core.report import Evidence, Status
from cognizer_ros.core.settings import Point, Settings, State, overlay
from cognizer_ros.core.si import from_float
from cognizer_ros.core.unit import ASK
from cognizer_ros.core.world import World
from cognizer_ros.store.archive import Row


def recompute(run: Row, report: Row, readings: Sequence[Row]) -> Iterator[Status | None]:
    """Each claim of the objective, from the readings that it cites. None if they cannot tell."""
    inquiry = inquiry_of(run)
    overrides: Settings = ()
    for repair in report["repairs"]:
        texts = repair["settings"].items()
        remedy = tuple(inquiry.rig.control(c).parse(text) for c, text in texts if c != ASK)
        overrides = overlay(overrides, remedy)
    by_id = {row["id"]: row for row in readings}
    stored = [claim for claim in report["claims"] if not claim["parent"]]
    for claim, told in zip(inquiry.objective, stored, strict=True):
        alone = replace(inquiry, world=World(inquiry.rig))
        alone.world.overrides = overrides
        status = None
        if not (claim.unit.earlier or claim.timing.watch_s or told["argued"]):
            status = _status(claim, [by_id[each] for each in told["evidence"]], alone)
        # Only a pass rests on nothing but what it cites: the rest also on what could not be had.
        yield status if told["status"] in (Status.PASSED, status) else None


def outcome_from(
    cited: Sequence[Evidence], status: Status, claim: Obligation, inquiry: Inquiry
) -> Outcome:
    """Arrange the readings that a stored claim cites into trials, under the status that it has.

    There is one trial for each state. A new sample begins where a channel is read again.
    """
    readings: list[Reading] = []
    ahead: dict[Settings, dict[str, Subject]] = {}
    samples: dict[Settings, list[dict[str, Subject]]] = {}
    read: set[tuple[str, Subject]] = set()
    for seen in sorted(cited, key=lambda each: each.id):
        state, quantity = State(seen.commanded), seen.quantity
        earlier = ahead.setdefault(seen.commanded, {})
        series = samples.setdefault(seen.commanded, [{}])
        if quantity in claim.unit.earlier and earlier_name(quantity) not in earlier:
            subject = earlier[earlier_name(quantity)] = Subject(quantity, state, 0)
        else:
            if (seen.channel, Subject(quantity, state, 0, Moment(1, len(series)))) in read:
                series.append({})
            subject = series[-1][quantity] = Subject(quantity, state, 0, Moment(1, len(series)))
            read.add((seen.channel, subject))
        (channel,) = (c for c in inquiry.rig.channels[quantity] if c.name == seen.channel)
        reading = Reading(seen.id, channel, subject, seen.value, seen.standing)
        readings.append(_with_noise(reading, seen.high))
    trials = []
    for settings, series in samples.items():
        each = [Trial(Point(), State(settings), ahead[settings] | subjects) for subjects in series]
        trials.append(replace(each[-1], samples=tuple(each)))
    return Outcome(status, "", tuple(readings), tuple(trials))


def _status(claim: Obligation, cited: Sequence[Row], inquiry: Inquiry) -> Status:
    by_state: dict[frozenset[tuple[str, str]], list[Row]] = {}
    states = {point: inquiry.state(claim, point) for point in claim.points}
    named = next(iter(states.values())).values
    for row in cited:  # a run with a model had more controls than its task names
        commanded = json.loads(row["commanded"]).items()
        by_state.setdefault(frozenset(s for s in commanded if s[0] in named), []).append(row)
    moment, trials = Moment(1) if claim.timing else ANY_MOMENT, []
    for point, state in states.items():
        subjects = {q: inquiry.world.subject(q, state, moment) for q in claim.unit.quantities}
        for row in by_state.get(frozenset(plain_settings(state.settings).items()), ()):
            reading = _with_noise(reading_of(row, inquiry.rig, state, moment), row["high"])
            inquiry.world.add(reading)
            subjects[row["quantity"]] = reading.subject
        trials.append(Trial(point, state, subjects))
    return admit(claim, trials, inquiry).status


def _with_noise(reading: Reading, stored_high: float | None) -> Reading:
    """An interval that is wider than its channel's accuracy has the noise of its samples in it."""
    if isinstance(reading.value, str) or stored_high is None:
        return reading
    high = float(reading.value + reading.error)
    return (
        reading if stored_high <= high else replace(reading, noise=from_float(stored_high - high))
    )
