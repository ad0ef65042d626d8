"""From the moments that a monitor kept to the readings and the trial that `admit` weighs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cognizer_ros.core.admission import admit_sample
from cognizer_ros.core.checks.check import Operand
from cognizer_ros.core.checks.spans import truth_over
from cognizer_ros.core.evidence import Moment, Subject
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.report import Status
from cognizer_ros.core.settings import NO_SWEEP
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.replay.bag import Bag
from cognizer_ros.replay.monitor import Monitor, Snapshot, Streak
from cognizer_ros.replay.track import NOT_YET, Entry, NoValue, Track
from cognizer_ros.runtime.recorder import Recorder
from cognizer_ros.runtime.requests import Observation, Sighting

Extremes = Mapping[str, list[Entry]]


@dataclass(frozen=True)
class Witness:
    bag: Bag
    tracks: Mapping[str, Track]
    inquiry: Inquiry
    recorder: Recorder
    cut_short: str
    """Why the recording was not read to its end. Then only a counterexample counts."""

    def trial(self, claim: Obligation, monitor: Monitor) -> Trial:
        timing, streak, status = claim.unit.timing, monitor.streak, monitor.status
        is_search = bool(timing.eventually_s)
        if streak and status is Status.NOT_RUN:  # an assumption, at its parent's counterexample
            return self._at(claim, streak.last)
        if streak and status is Status.FAILED and not is_search:
            found = self._at(claim, streak.last)
            return self._watched(found, monitor, streak.last) if timing.for_s else found
        if self.cut_short:
            return self._open(claim, self.cut_short)
        if streak and status is Status.PASSED and not timing.for_s:
            return self._watched(self._at(claim, streak.last), monitor, streak.last)
        if streak and status is Status.PASSED and (is_search or not monitor.doubt):
            start = replace(self._at(claim, streak.first), at_s=monitor.seconds(streak.first.time))
            return self._watched(self._over(claim, streak), monitor, streak.last, start)
        if monitor.doubt and not (status is Status.FAILED and timing.for_s):
            seen = self._at(claim, monitor.doubt)
            then = admit_sample(claim, seen, self.inquiry)
            reason = "a topic was silent when its time began" if then.is_settled else then.reason
            return replace(seen, blocked=Unavailable(reason, attempted=True))
        if streak and status is Status.FAILED and timing.for_s:
            last = self._at(claim, streak.last)
            never = f"{last.remark}; it never held for {timing.for_s:g} s"
            return self._watched(replace(last, remark=never), monitor, streak.last)
        if streak and status is Status.FAILED:
            return self._watched(self._over(claim, streak), monitor, streak.last)
        if streak and not timing.watch_s:
            return self._over(claim, streak)
        if status:
            return self._open(claim, "it changes too near the time limit to tell")
        return self._open(claim, f"the recording ends too soon, at {self._when(self.bag.end)}")

    def read(self, subject: Subject, entry: Entry, extremes: Sequence[Entry] = ()) -> None:
        track = self.tracks[subject.quantity]
        raw, channel, others = track.kept(entry.raw), track.channel, {}

        def note(each: Entry) -> str:
            return f"at {self._when(each.time)} of the recording; {track.note}"

        try:
            if isinstance(entry.held, NoValue):
                raise RefusedError(entry.held.reason)
            value = track.value(entry.held)
            others = {v: each for each in extremes if (v := track.value(each.held)) != value}
            passed_over = tuple(Sighting(v, track.kept(each.raw)) for v, each in others.items())
            seen = Observation(
                value, channel.standing, raw, note=note(entry), passed_over=passed_over
            )
        except RefusedError as error:
            seen = Observation(raw=raw, reason=str(error))
        notes = [*map(note, others.values())]
        self.inquiry.world.add(self.recorder.record(channel, seen, subject, notes))

    def _open(self, claim: Obligation, reason: str) -> Trial:
        return replace(
            self.inquiry.trial(claim, NO_SWEEP), blocked=Unavailable(reason, attempted=True)
        )

    def _watched(self, last: Trial, monitor: Monitor, then: Snapshot, *earlier: Trial) -> Trial:
        last = replace(last, at_s=monitor.seconds(then.time))
        return replace(last, samples=(*earlier, last))

    def _over(self, claim: Obligation, streak: Streak) -> Trial:
        """With its extremes, unless the check rests on how its quantities move together."""
        extremes = {name: [*kept.values()] for name, kept in streak.extremes.items()}
        spans: dict[str, list[Operand]] = {
            name: [self.tracks[name].operand(entry.held) for entry in entries]
            for name, entries in extremes.items()
            if not isinstance(streak.last.entries[name].held, NoValue)
        }
        unit, holds = claim.unit, streak.status is Status.PASSED
        is_fair = not unit.valid_if or truth_over(unit.valid_if, {}, spans, sought=False)[0]
        tells = is_fair and truth_over(unit.check, {}, spans, sought=not holds)[0] is holds
        gap_s = max(self.tracks[name].longest_gap for name in unit.quantities) / 1e9
        stretch = f"{self._when(streak.first.time)} to {self._when(streak.last.time)}"
        how = "" if tells else "as at each moment "
        remark = f"{how}from {stretch} of the recording, at most {gap_s:.2g} s apart"
        return replace(self._at(claim, streak.last, extremes if tells else {}), remark=remark)

    def _at(self, claim: Obligation, then: Snapshot, extremes: Extremes | None = None) -> Trial:
        trial, moment = self.inquiry.trial(claim, NO_SWEEP), Moment(next(self.inquiry.occasions), 1)
        subjects = {}
        lacks = {entry.held for entry in then.entries.values() if isinstance(entry.held, NoValue)}
        for name, entry in then.entries.items():
            subject = subjects[name] = self.inquiry.world.subject(name, trial.state, moment)
            if entry.held is not NOT_YET or lacks == {NOT_YET}:  # or it would hide a real lack
                self.read(subject, entry, (extremes or {}).get(name, ()))
        remark = f"at {self._when(then.time)} of the recording"
        return replace(trial, subjects=subjects, remark=remark)

    def _when(self, time: int) -> str:
        return f"{self.bag.seconds(time):.3f} s"
