"""The oracle: a careful person performs the task as written, one step after another.

The task does not fix when a reading is taken within a visit, nor how long a step takes. So a
reading is the range of all that the subject shows while it could be taken, widened by the
instrument's accuracy, and the task is performed at several paces. Where a range leaves a claim
in doubt, each performance picks one answer.
"""

import random
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from oracle.checks import hull
from oracle.rigs import HOLD
from oracle.tasks import RECORD, WHOLE
from oracle.ways import way_between

PASSED, FAILED, OPEN = "passed", "failed", "inconclusive"
VERIFIED, REFUTED = "verified", "refuted"
QUICK, SLOW = 0, 1
_LOOKS_IN_A_WATCH = 20


@dataclass
class Performance:
    verdict: str = OPEN
    statuses: dict = field(default_factory=dict)
    reached: set = field(default_factory=set)
    """The numbers of the steps that the rules let a run come to."""
    suspect: set = field(default_factory=set)
    """The numbers of the steps that did not pass, and so may be diagnosed."""
    is_clear: bool = True
    seen: dict = field(default_factory=dict)
    """By claim, the ranges that were read at each of its points."""


class Person:
    def __init__(self, rig, task, subject, settings, pace, *, settle_all, now=0.0):
        """`pace` is `QUICK`, `SLOW`, or the seed of a pace that changes from step to step."""
        self._rig, self._task, self._subject, self._pace = rig, task, subject, pace
        self._settings, self._now = dict(settings), now
        self._goes_on = settle_all or task.any_order
        self._random = random.Random(pace) if pace > SLOW else None
        self._steps, self._result = task.steps(rig), Performance()
        self._points, self._named, self._was_set = {}, task.named(), set()
        self._is_over = self._is_gated = self._has_surely_failed = False
        subject.obeys_trips = False  # What is read behind a trip is void, whatever its value.

    def perform(self):
        self._start_from_safe()
        for visit in self._visits():
            if self._is_over:
                break
            self._visit(visit)
        result = self._result
        statuses = {
            result.statuses.get(step.claim.name, OPEN) for step in self._steps if step.claim.check
        }
        result.verdict = REFUTED if FAILED in statuses else OPEN if OPEN in statuses else VERIFIED
        return result

    def _between(self, earliest, latest):
        share = self._pace
        if self._random:
            share = self._random.choice([0, 0, 1, self._random.random(), self._random.random()])
        return earliest + share * (latest - earliest)

    def _guess(self):
        """Return the answer of this performance to a question that the task leaves in doubt."""
        self._result.is_clear &= self._has_surely_failed
        return self._random.random() < 0.6 if self._random else self._pace == QUICK

    def _set(self, control, value, *, settles=True):
        self._subject.command(self._now, control, value)
        self._settings[control] = value
        self._was_set.add(control)
        self._now += self._between(0.002, 0.005 + self._rig.slack_s)
        self._now += self._rig.controls[control].settle_s if settles else 0.0

    def _start_from_safe(self):
        controls = self._rig.controls
        instruments = {controls[name].device for name in self._named}
        for name, control in controls.items():
            is_reset = control.routes or control.device in instruments
            if is_reset and control.safe not in (HOLD, self._settings[name]):
                self._set(name, control.safe)

    def _visits(self):
        """Return the numbers of the steps, with neighbours in one state together."""
        visits = []
        for number, step in enumerate(self._steps):
            last = self._steps[number - 1]
            is_again = step.claim.do or step.claim is last.claim
            if number and not is_again and step.state == last.state:
                visits[-1].append(number)
            else:
                visits.append([number])
        return visits

    def _may_run(self, step, passing=()):
        claim, statuses = step.claim, self._result.statuses
        if self._is_gated and (step.state != self._rig.safe or claim.do):
            return False
        if claim.name == RECORD:
            earlier = (self._steps[number].state for number in self._result.reached)
            if self._task.any_order and step.state in earlier:  # Nothing has held that state back.
                return True
            has_all_run = all(each.name in statuses for each in self._task.claims)
            return has_all_run and (self._task.any_order or not self._has_surely_failed)
        return all(name in passing or statuses.get(name) == PASSED for name in claim.after)

    def _visit(self, numbers):
        steps, result = self._steps, self._result
        if steps[numbers[0]].claim.do and not self._may_run(steps[numbers[0]]):
            self._is_over = True  # The claims behind a `do` are checked only if it ran.
            return
        if not any(self._may_run(steps[number]) for number in numbers):
            has_failed = FAILED in result.statuses.values()
            self._is_over = self._is_gated or not (has_failed or self._task.any_order)
            return
        first = steps[numbers[0]]
        target = {c: value for c, value in first.state.items() if c in self._named}
        # A control that holds could be anywhere until the task has set it.
        unknown = dict.fromkeys(target.keys() - self._rig.safe.keys() - self._was_set)
        way = way_between(self._rig, self._settings | unknown, target, self._task.order)
        for command in (command for phase in way for command in phase):
            self._set(*command)
        result.reached.add(numbers[0])
        before = self._do(first.claim) if first.claim.do else {}
        if before is None:
            result.statuses.setdefault(first.claim.name, OPEN)
            result.suspect.add(numbers[0])
            self._is_over = True
            return
        self._look(numbers, before)

    def _do(self, claim):
        """Return what was read before the action, or None if its `until` forbids it."""
        rig, began = self._rig, self._now
        guarded = claim.until.quantities if claim.until else ()
        quantities = [*claim.quantities, *guarded]
        lag_s = self._reading_s(quantities) + 2 * rig.slack_s
        before = self._ranges(quantities, began, began + lag_s)
        if claim.until:
            holds = claim.until.holds(before)
            if holds or (holds is None and not self._guess()):
                return None
        self._now = self._between(began, began + lag_s)
        old = {control: self._settings[control] for control in claim.do}
        for control, value in claim.do.items():
            self._set(control, value, settles=not claim.do_s)
        if claim.do_s:
            ends_at = self._now + claim.do_s + self._between(-0.004, 0.02 + rig.slack_s)
            if claim.until:
                ends_at = min(ends_at, self._guard_ends_at(claim.until, ends_at))
            self._now = ends_at
        for control in reversed(old):
            self._set(control, old[control], settles=not claim.do_s)
        if claim.do_s:
            self._now += max(rig.controls[control].settle_s for control in old)
        return before

    def _guard_ends_at(self, until, ends_at):
        """A quick person stops once the guard may hold, and a slow one well after it does."""

        def first(answers):
            early, late = self._now, ends_at + 1
            for _ in range(12):
                middle = (early + late) / 2
                if until.holds(self._ranges(until.quantities, middle, middle)) in answers:
                    late = middle
                else:
                    early = middle
            return late

        reaction_s = reaction_time(self._rig, until)
        return self._between(first((True, None)), first((True,)) + reaction_s)

    def _look(self, numbers, before):
        """Check the claims of one visit, whose reads are concurrent."""
        rig, result, began = self._rig, self._result, self._now
        claims = [self._steps[number].claim for number in numbers]
        lag_s = self._reading_s(self._all_read(claims)) + rig.slack_s * (1 + len(claims))
        ends, gates_end, watches_end, action_ends = {}, began, began, began
        for number, claim in zip(numbers, claims, strict=True):
            step = self._steps[number]
            if not self._may_run(step) and (claim.after or claim.name == RECORD):
                continue
            result.reached.add(number)
            if not claim.check:
                continue
            waits = [ends[name] for name in claim.after if name in ends]
            waits = [*ends.values()] if claim.name == WHOLE else waits
            early = max([began, *(end[0] for end in waits)]) + claim.hold_s
            late = max([action_ends, *(end[1] for end in waits)]) + claim.hold_s
            late += self._routing_wait_s(claim, claims)
            if claim.watch_s:
                if self._is_routed(claim):
                    late = max(late, gates_end) + lag_s
                answer, end = self._watch(claim, claims, early, late, before)
            else:
                end = (early, max(late, gates_end, watches_end) + lag_s)
                answer = self._read(step, *end, before)
            ends[claim.name] = end
            gates_end = max(gates_end, end[1]) if claim.gate else gates_end
            watches_end = max(watches_end, end[1]) if claim.watch_s else watches_end
            action_ends = end[1] if claim.do else action_ends
            if self._has_tripped(began, *end):
                result.suspect.add(number)
                self._is_over = True
            else:
                self._note(number, answer)
        earliest = max((end[0] for end in ends.values()), default=began)
        latest = max((end[1] for end in ends.values()), default=began) + lag_s
        if result.suspect.intersection(numbers):  # Diagnosis may look at anything meanwhile.
            latest += 2 * self._reading_s(rig.channels_of)
        self._now = self._between(earliest, latest)
        self._is_over |= self._has_surely_failed and not self._goes_on

    def _has_tripped(self, began, earliest, latest):
        trips_at = self._subject.trips_at(began)
        return trips_at <= earliest or (trips_at <= latest and not self._guess())

    def _note(self, number, answer):
        """`answer` is True, False, None if in doubt, or `OPEN` if the test was not fair."""
        step, result = self._steps[number], self._result
        claim = step.claim
        if answer is None:
            status = PASSED if self._guess() else FAILED
        else:
            status = {True: PASSED, False: FAILED, OPEN: OPEN}[answer]
        if answer is not True:
            points = [n for n, each in enumerate(self._steps) if each.claim is claim]
            result.suspect.update(points if claim.is_total else [number])
        points = self._points.setdefault(claim.name, [])
        points.append(status)
        if FAILED in points:
            result.statuses[claim.name] = FAILED
        elif step.is_last_point:
            result.statuses[claim.name] = OPEN if OPEN in points else PASSED
        # A run may be unsure of a watch, and may judge a total only at its last point.
        is_sure = not claim.watch_s and (step.is_last_point or not claim.is_total)
        self._has_surely_failed |= answer is False and is_sure
        self._is_gated |= claim.gate and status != PASSED

    def _read(self, step, early, late, before):
        claim = step.claim
        points = self._result.seen.setdefault(claim.name, [])
        seen = self._ranges(claim.quantities, early, late) | {"before": before}
        points.append(seen)
        if claim.valid_if:
            is_fair = claim.valid_if.holds(seen)
            if is_fair is False or (is_fair is None and not self._guess()):
                return OPEN
        answer = claim.check.holds(seen | {"points": points})
        return True if claim.is_total and answer is None and not step.is_last_point else answer

    def _watch(self, claim, neighbours, early, late, before):
        """Return the answer of a watch that starts between two times, and when it may end."""
        blind_s = self._blind_s(claim, neighbours)
        reach_s = blind_s + self._reading_s(claim.quantities)
        end = late + claim.watch_s + 2 * reach_s
        stretches = self._stretches(claim, early, end, before)
        settled = early + claim.eventually_s
        self._result.seen.setdefault(claim.name, []).append(
            self._ranges(claim.quantities, settled, end) | {"before": before}
        )
        broken = [(a, b) for holds, a, b in stretches if holds is False]

        def breaks_within(start, stop):
            return any(min(b, stop) - max(a, start) > blind_s for a, b in broken)

        hopeful = [(holds, a, b) for holds, a, b in stretches if holds is not False]
        if not claim.eventually_s:
            doubts = [a for holds, a, _ in stretches if holds is not True]
            ends = (min([early + claim.for_s, *doubts]), end)
            is_false = not hopeful or breaks_within(late, early + claim.for_s)
            return (False if is_false else None if doubts else True), ends
        last_start = late + claim.eventually_s + reach_s
        starts = [(holds, a, b) for holds, a, b in hopeful if a <= last_start]
        if not starts:
            return False, (settled, end)
        holds, a, b = starts[0]
        seen_by = max(a, late) + reach_s
        if holds and seen_by <= settled and b >= seen_by + claim.for_s + reach_s:
            return True, (a + claim.for_s, seen_by + claim.for_s + reach_s)
        never_lasts = all(breaks_within(min(b, last_start), a + claim.for_s) for _, a, b in starts)
        return (False if never_lasts else None), (a, end)

    def _stretches(self, claim, start, end, before):
        """Return each stretch of time over which the check has one answer."""
        count = _LOOKS_IN_A_WATCH if self._subject.traits.thermal_s else 1
        edges = [start + (end - start) * n / count for n in range(count + 1)]
        edges = sorted(edges + self._subject.edges(start, end))
        pieces = []
        for a, b in pairwise(edges):
            seen = self._ranges(claim.quantities, a + 1e-7, b - 1e-7) | {"before": before}
            pieces.append((claim.check.holds(seen), a, b))
        runs = [(holds, list(run)) for holds, run in groupby(pieces, lambda piece: piece[0])]
        return [(holds, run[0][1], run[-1][2]) for holds, run in runs]

    def _blind_s(self, claim, neighbours):
        """Return how long a polled watch may see nothing, while others use its instruments."""
        rig = self._rig
        own = [c for quantity in claim.quantities for c in rig.channels_of[quantity]]
        others = self._all_read(each for each in neighbours if each is not claim)
        others += claim.quantities * (len(claim.quantities) > 1)
        devices = {channel.device for channel in own}
        shared = [
            c for quantity in others for c in rig.channels_of[quantity] if c.device in devices
        ]
        period_s = min(0.25, max(0.005, claim.watch_s / 20))
        own_s = 2 * max(channel.latency_s for channel in own)
        return period_s + own_s + sum(map(rig.reading_s, shared)) + 2 * rig.slack_s

    def _is_routed(self, claim):
        channels = (c for quantity in claim.quantities for c in self._rig.channels_of[quantity])
        return any(self._rig.routing_of[channel.device] for channel in channels)

    def _routing_wait_s(self, claim, neighbours):
        """Return how long the watches of others may keep this claim's routing busy."""
        if not self._is_routed(claim):
            return 0.0
        others = (each for each in neighbours if each is not claim and each.watch_s)
        return sum(each.hold_s + 1.1 * each.watch_s for each in others if self._is_routed(each))

    def _all_read(self, claims):
        read = [quantity for claim in claims for quantity in (*claim.quantities, *claim.record)]
        return [*read, *self._task.record]

    def _reading_s(self, quantities):
        rig = self._rig
        return sum(rig.reading_s(c) for quantity in quantities for c in rig.channels_of[quantity])

    def _ranges(self, quantities, start, end):
        subject, seen = self._subject, {}
        times = {start, end}
        for edge in subject.edges(start, end):
            times |= {edge - 1e-9, edge + 1e-9}
        for quantity in quantities:
            found = hull([subject.value(quantity, at) for at in times])
            # An instrument may be off by its accuracy, and its reading is as wide again.
            width = 2 * self._rig.accuracy[quantity]
            seen[quantity] = (found[0] - width, found[1] + width) if width else found
        return seen


def reaction_time(rig, until):
    """Return how long an action may go on once its `until` holds."""
    channels = [c for quantity in until.quantities for c in rig.channels_of[quantity]]
    return sum(2 * rig.reading_s(channel) for channel in channels) + 0.05 + 2 * rig.slack_s
