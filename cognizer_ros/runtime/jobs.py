"""Carries out the planner's jobs, one step at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from math import inf

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Acted, Entry, Phase, Priced
from cognizer_ros.core.evidence import Moment
from cognizer_ros.core.guard import Guard
from cognizer_ros.core.needs import Repair
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, overlay
from cognizer_ros.core.unit import ASK
from cognizer_ros.planning.bench import Batch, Bench, Job, Keep, Send, Step
from cognizer_ros.planning.prices import Prices
from cognizer_ros.runtime.protocol import Call, Interrupt
from cognizer_ros.runtime.request_memory import COUNTED
from cognizer_ros.runtime.requests import (
    Acknowledgement,
    Handwork,
    Intervene,
    Observation,
    Observations,
    Observe,
    ObserveMany,
    Perform,
)
from cognizer_ros.runtime.station import exposing
from cognizer_ros.runtime.vigil import Vigil

_FEW = 8
_LATE_BY_S = 0.02
"""How long a last read of an `until` may delay the end of its action."""


@dataclass(frozen=True)
class Ended:
    job: Job
    observations: tuple[tuple[Channel, Observation], ...] = ()
    failure: str | None = None
    """A command that was not acknowledged. The state of the bench is then unknown."""
    handwork: tuple[Repair, str] | None = None
    """What a person was asked for, with the reason if it was not done."""
    vigil: Vigil | None = None
    took_s: float = 0.0
    """From the request for its observations to their reply."""


@dataclass(eq=False)
class _UnderWay:
    job: Job
    ahead: Iterator[Step]
    keep: Keep | None = None
    """The step that it is at, if it is that one."""
    vigil: Vigil | None = None
    settles_at: float = 0.0
    """When the controls that it has set without waiting for each will have settled."""


class JobRunner:
    def __init__(
        self,
        holder: str,
        rig: Rig,
        prices: Prices,
        *,
        send: Callable[[Call | Interrupt], None],
        log: Callable[[Entry], None],
    ) -> None:
        self.bench = Bench()
        self.exposed: list[str] = []
        """Controls that may be away from safe, in the order set."""
        self.moving: set[str] = set()
        """Those of them that are motions."""
        self.touched: set[str] = set()
        """Devices that were sent a command."""
        self._holder, self._rig, self._prices = holder, rig, prices
        self._send, self._log = send, log
        self._calls: dict[Call, tuple[_UnderWay, Step]] = {}
        self._waiting: dict[_UnderWay, float] = {}
        """The jobs that are waiting, each with the time at which it goes on."""
        self._patience: dict[Job, tuple[float, Call]] = {}
        """For each plain read under way, when it is overdue."""
        self._guarded: _UnderWay | None = None
        """The action whose `until` is being followed."""
        self._request_ids = count(1)

    @property
    def wake_at(self) -> float:
        overdue_at = (at for at, _ in self._patience.values())
        late_at = self._guarded.vigil.late_at if self._guarded and self._guarded.vigil else inf
        return min(late_at, *overdue_at, *self._waiting.values(), inf)

    def newly_overdue(self, now: float) -> list[tuple[Job, float]]:
        """Each with how long it has taken, which its channel is now known to cost at least."""
        late = [
            (job, now - call.sent_at) for job, (at, call) in self._patience.items() if at <= now
        ]
        for job, _ in late:
            del self._patience[job]
            self.bench.overdue.add(job)
        return late

    def start(self, job: Job, now: float, remaining_s: float) -> None:
        bench = self.bench
        bench.has_read_here = bool(job.channels) or (
            bench.has_read_here and bench.state == job.state
        )
        bench.state = job.state
        bench.jobs.append(job)
        for device in job.devices if bench.turns else ():
            bench.samples_in_a_row[device] = job.moment.watched * (
                bench.samples_in_a_row[device] + 1
            )
        bench.asked.update((channel.name, job.moment) for channel in job.channels)
        self._next(_UnderWay(job, iter(job.steps)), now, remaining_s)

    def tick(self, now: float, remaining_s: float) -> Ended | None:
        if (work := self._guarded) and work.vigil and work.vigil.late_at <= now:
            work.vigil.give_up(now)
            self._cut_short(work, now)
        if not (work := next((work for work, at in self._waiting.items() if at <= now), None)):
            return None
        del self._waiting[work]
        if work.settles_at and not work.job.channels:
            self.bench.settled_s = self.bench.now_s
        return self._next(work, now, remaining_s)

    def hear(
        self,
        call: Call,
        answer: Observation | Observations | Acknowledgement,
        now: float,
        remaining_s: float,
    ) -> Ended | None:
        if (entry := self._calls.pop(call, None)) is None:
            return None
        work, step = entry
        if isinstance(answer, Observations):
            assert isinstance(step, Batch)
            ended = self._end(work, self._price(step, answer, now - call.sent_at))
            return replace(ended, took_s=now - call.sent_at)
        if isinstance(answer, Observation):
            assert isinstance(step, Channel)
            if work.vigil:
                self._watch(work, step, answer, now, remaining_s)
                return None
            if answer.value is not None and not work.job.moment.sample:
                self._learn(step, now - call.sent_at - self._prices.of_link(step.device))
            return replace(self._end(work, ((step, answer),)), took_s=now - call.sent_at)
        phase = Phase.ACKNOWLEDGED if answer.accepted else Phase.FAILED
        if isinstance(step, Repair):
            self._log(Acted(Setting(ASK, step.claim.unit.ask), phase, answer.reason, answer.raw))
            self.bench.commanded.clear()  # they may have turned any knob
            self.bench.settled_s = self.bench.now_s
            if answer.accepted:
                self._prices.learn_handwork(step.claim.unit.ask, now - call.sent_at)
            return replace(self._end(work), handwork=(step, answer.reason))
        assert isinstance(step, Setting)
        self._log(Acted(step, phase, answer.reason, answer.raw))
        if not answer.accepted:
            return self._end(work, failure=f"{call.device} did not take {step}: {answer.reason}")
        if work.keep and work.keep.motion:
            self._log(Acted(step := work.keep.motion[1], Phase.ACKNOWLEDGED))
        elif isinstance(call.request, Intervene) and call.request.settle_later:
            settles_at = now + self._rig.controls[step.control].settle_s
            work.settles_at = max(work.settles_at, settles_at)
        else:
            self._prices.learn_setting(step.control, now - call.sent_at)
            self._log(Priced(step.control, now - call.sent_at))
        self.bench.commanded[step.control] = step
        if step.control not in self._rig.routing:
            self.bench.settled_s = self.bench.now_s
        if self._rig.is_safe(step):
            self.exposed.remove(step.control)
            self.moving.discard(step.control)
        return self._next(work, now, remaining_s)

    def abandon(self) -> list[Job]:
        """Take no further step. A command that is on its way stays counted as exposed."""
        jobs, self.bench.jobs = self.bench.jobs, []
        self._calls.clear()
        self._patience.clear()
        self.bench.asked.clear()
        self._waiting.clear()
        self._guarded = None
        return jobs

    def _price(
        self, batch: Batch, answer: Observations, round_trip_s: float
    ) -> tuple[tuple[Channel, Observation], ...]:
        made = tuple(zip(batch.channels, answer.observations, strict=False))
        if len(made) <= _FEW:  # the link of a long one is mostly the handling of its readings
            self._prices.learn_link(batch.channels[0].device, round_trip_s - sum(answer.took_s))
        for (channel, seen), seconds in zip(made, answer.took_s, strict=True):
            if seen.value is not None:
                self._learn(channel, seconds)
        return made

    def _learn(self, channel: Channel, seconds: float) -> None:
        self._prices.learn_read(channel, max(0.0, seconds))
        self._log(Priced(channel.name, seconds + self._prices.of_link(channel.device)))

    def _end(
        self,
        work: _UnderWay,
        observations: tuple[tuple[Channel, Observation], ...] = (),
        failure: str | None = None,
    ) -> Ended:
        self._end_action(work)
        self.bench.jobs.remove(work.job)
        self.bench.overdue.discard(work.job)
        self._patience.pop(work.job, None)
        self.bench.asked.difference_update((c.name, work.job.moment) for c in work.job.channels)
        return Ended(work.job, observations, failure, vigil=work.vigil)

    def _next(self, work: _UnderWay, now: float, remaining_s: float) -> Ended | None:
        if work.keep:
            self._end_action(work)
        step, work.keep = next(work.ahead, None), None
        while work.vigil and work.vigil.ended_after_s is not None and _is_of_the_action(step):
            step, work.settles_at = next(work.ahead, None), 0.0
        if work.settles_at > now and self._waits_for_settling(step, work):
            work.ahead = chain([step] if step else [], work.ahead)
            self._waiting[work] = work.settles_at
            return None
        if step is None:
            return self._end(work)
        if isinstance(step, Batch):
            names = tuple(channel.quantity for channel in step.channels)
            many = ObserveMany(names, self._holder, self._new_id(), remaining_s, step.within_s)
            self._call(call := Call(step.channels[0].device, many, now), work, step)
            self._expect(work, call, step.channels, remaining_s)
        elif isinstance(step, Channel):
            self._read(work, step, work.job.moment, now, remaining_s)
        elif isinstance(step, Setting):
            self._command(work, step, now, remaining_s, later=self._is_first_to_safe(step, work))
        elif isinstance(step, Repair):
            self._log(Acted(Setting(ASK, step.claim.unit.ask), Phase.COMMANDED))
            # It outlasts the budget, so nothing is powered under hands that have yet to answer.
            self._call(Call("", Handwork(step.claim.unit.ask, remaining_s + 1), now), work, step)
        else:
            self._act(work, step, now, remaining_s)
        return None

    def _act(self, work: _UnderWay, step: Send | Keep, now: float, remaining_s: float) -> None:
        """Take one step of a `do`. Its `until` is followed from the first of them."""
        if isinstance(step, Send):
            self._command(work, step.setting, now, remaining_s, later=True)
        else:
            work.keep, work.settles_at = step, 0.0
            if step.motion:
                self._command(work, step.motion[0], now, remaining_s, later=False)
            else:
                self._waiting[work] = now + step.seconds
        if step.guard and not work.vigil:
            work.vigil, self._guarded = Vigil(step.guard, now), work
            for channel in step.guard.channels:
                self._read_guard(work, step.guard, channel, now, remaining_s)

    def _end_action(self, work: _UnderWay) -> None:
        if self._guarded is work:
            self._guarded = None

    def _waits_for_settling(self, step: Step | None, work: _UnderWay) -> bool:
        if isinstance(step, Send):
            return step.waits
        if isinstance(step, Keep):
            return step.motion is not None
        return not self._is_first_to_safe(step, work)

    def _is_first_to_safe(self, step: Step | None, work: _UnderWay) -> bool:
        """On the way to its start from safe, controls settle side by side, unless interlocked."""
        return (
            isinstance(step, Setting)
            and not work.job.do
            and step.control not in self.bench.commanded
            and self._rig.is_safe(step)
            and not any(step.control in lock.controls for lock in self._rig.interlocks.values())
        )

    def _watch(
        self, work: _UnderWay, channel: Channel, seen: Observation, now: float, remaining_s: float
    ) -> None:
        vigil, do = work.vigil, work.job.do
        if self._guarded is not work or not vigil or vigil.ended_after_s is not None:
            return
        assert do and do.guard
        if vigil.ends_with(channel, seen, now):
            self._cut_short(work, now)
        else:
            self._read_guard(work, do.guard, channel, now, remaining_s)

    def _read_guard(
        self, work: _UnderWay, guard: Guard, channel: Channel, now: float, remaining_s: float
    ) -> None:
        assert work.vigil and work.job.do
        device, action, rig = self._rig.devices[channel.device], work.job.do.action, self._rig
        period_s = self._prices.of_read(channel)
        if device.reads_at_once == 1:
            acted = [s for s in action.settings if rig.controls[s.control].device == device.name]
            ends_at = self._waiting.get(work, inf) if work.keep else now + action.duration_s
            if acted and now + period_s > ends_at + _LATE_BY_S:
                return  # the read would hold the port, and so keep the action on past its time
            shared = (each for each in guard.channels if each.device == device.name)
            commands_s = self._prices.of_settings(acted)
            commands_s -= sum(rig.controls[setting.control].settle_s for setting in acted)
            period_s = sum(map(self._prices.of_read, shared)) + max(0.0, commands_s)
        work.vigil.expect(channel, now, period_s)
        self._read(work, channel, guard.moment, now, remaining_s)

    def _cut_short(self, work: _UnderWay, now: float) -> None:
        if work.keep and work.keep.motion:
            self._send(Interrupt(next(c for c in self._calls if isinstance(c.request, Perform))))
        elif work in self._waiting:
            self._waiting[work] = now

    def _read(
        self, work: _UnderWay, channel: Channel, moment: Moment, now: float, remaining_s: float
    ) -> None:
        watch = f"{self._holder}/{moment.occasion}" if moment.watched else ""
        request_id = self._new_id()
        frame_later = not work.vigil  # most of a vigil's readings are never recorded
        request = Observe(
            channel.quantity, self._holder, request_id, remaining_s, watch, moment.mark, frame_later
        )
        self._call(call := Call(channel.device, request, now), work, channel)
        if not moment.occasion:
            self._expect(work, call, (channel,), remaining_s)

    def _expect(
        self, work: _UnderWay, call: Call, channels: Iterable[Channel], remaining_s: float
    ) -> None:
        twice_s = 2 * sum(map(self._prices.of_read, channels))
        patience_s = min(max(twice_s, 0.5 * remaining_s), 0.8 * remaining_s)
        self._patience[work.job] = call.sent_at + patience_s, call

    def _new_id(self) -> str:
        return f"{COUNTED}{next(self._request_ids)}"

    def _command(
        self, work: _UnderWay, setting: Setting, now: float, remaining_s: float, *, later: bool
    ) -> None:
        """With `later`, the answer does not wait for the control to settle."""
        control = self._rig.controls[setting.control]
        acted = work.job.do.action.settings if work.job.do else ()
        order = tuple(named.control for named in overlay(work.job.state.settings, acted))
        fields = (control.name, setting.value, self._holder, self._new_id(), order, remaining_s)
        request: Intervene | Perform = Intervene(*fields, later)
        if work.keep and work.keep.motion:
            request = Perform(*fields, work.keep.seconds, work.keep.motion[1].value)
        self.bench.commanded.pop(control.name, None)
        self.touched.add(control.device)
        self.exposed = exposing(self.exposed, control, order)
        if control.max_time_s and not self._rig.is_safe(setting):
            self.moving.add(control.name)
        self._log(Acted(setting, Phase.COMMANDED))
        self._call(Call(control.device, request, now), work, setting)

    def _call(self, call: Call, work: _UnderWay, step: Step) -> None:
        self._calls[call] = work, step
        self._send(call)


def _is_of_the_action(step: Step | None) -> bool:
    return isinstance(step, Keep) or (isinstance(step, Send) and not step.is_undoing)
