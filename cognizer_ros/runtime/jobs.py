"""Carries out the planner's jobs, one step at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Acted, Entry, Phase, Priced
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.needs import Repair
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.core.unit import ASK
from cognizer_ros.planning.bench import Batch, Bench, Job, Keep, Step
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


@dataclass(frozen=True)
class Ended:
    job: Job
    observations: tuple[tuple[Channel, Observation], ...] = ()
    failure: str | None = None
    """A command that was not acknowledged. The state of the bench is then unknown."""
    handwork: tuple[Repair, str] | None = None
    """What a person was asked for, with the reason if it was not done."""
    vigil: Vigil | None = None


@dataclass(eq=False)
class _UnderWay:
    job: Job
    ahead: Iterator[Step]
    keep: Keep | None = None
    """The step that it is at, if it is that one."""
    vigil: Vigil | None = None
    settles_at: float = 0.0
    """Of the controls that it has brought to safe without waiting for each."""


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
        """Each until when."""
        self._patience: dict[Job, tuple[float, Call]] = {}
        """For each plain read under way, when it is overdue."""
        self._request_ids = count(1)

    @property
    def wake_at(self) -> float:
        overdue_at = (at for at, _ in self._patience.values())
        return min((*overdue_at, *self._waiting.values()), default=float("inf"))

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
        bench.asked.update((channel.name, job.moment) for channel in job.channels)
        self._next(_UnderWay(job, iter(job.steps)), now, remaining_s)

    def tick(self, now: float, remaining_s: float) -> Ended | None:
        if not (work := next((work for work, at in self._waiting.items() if at <= now), None)):
            return None
        del self._waiting[work]
        if work.settles_at and not work.job.channels:
            self.bench.settled_with_s = remaining_s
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
            return self._end(work, self._price(step, answer, now - call.sent_at))
        if isinstance(answer, Observation):
            assert isinstance(step, Channel)
            if work.vigil:
                self._watch(work, step, answer, now, remaining_s)
                return None
            if answer.value is not None and not work.job.moment.sample:
                self._learn(step, now - call.sent_at - self._prices.of_link(step.device))
            return self._end(work, ((step, answer),))
        phase = Phase.ACKNOWLEDGED if answer.accepted else Phase.FAILED
        if isinstance(step, Repair):
            self._log(Acted(Setting(ASK, step.claim.unit.ask), phase, answer.reason, answer.raw))
            self.bench.commanded.clear()  # they may have turned any knob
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
            self.bench.settled_with_s = remaining_s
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
        self.bench.jobs.remove(work.job)
        self.bench.overdue.discard(work.job)
        self._patience.pop(work.job, None)
        self.bench.asked.difference_update((c.name, work.job.moment) for c in work.job.channels)
        return Ended(work.job, observations, failure, vigil=work.vigil)

    def _next(self, work: _UnderWay, now: float, remaining_s: float) -> Ended | None:
        step, work.keep = next(work.ahead, None), None
        if work.settles_at > now and not self._is_first_to_safe(step, work):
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
            self._command(work, step, now, remaining_s)
        elif isinstance(step, Repair):
            self._log(Acted(Setting(ASK, step.claim.unit.ask), Phase.COMMANDED))
            # It outlasts the budget, so nothing is powered under hands that have yet to answer.
            self._call(Call("", Handwork(step.claim.unit.ask, remaining_s + 1), now), work, step)
        else:
            work.keep = step
            if step.motion:
                self._command(work, step.motion[0], now, remaining_s)
            else:
                self._waiting[work] = now + step.seconds
            if step.guard:
                work.vigil = Vigil(step.guard, now)
                for channel in step.guard.channels:
                    self._read(work, channel, step.guard.moment, now, remaining_s)
        return None

    def _is_first_to_safe(self, step: Step | None, work: _UnderWay) -> bool:
        """On the way to its start from safe, controls settle side by side."""
        return (
            isinstance(step, Setting)
            and not work.job.do
            and step.control not in self.bench.commanded
            and self._rig.is_safe(step)
        )

    def _watch(
        self, work: _UnderWay, channel: Channel, seen: Observation, now: float, remaining_s: float
    ) -> None:
        vigil = work.vigil
        if not vigil or not work.keep or vigil.ended_after_s is not None:
            return
        if not vigil.ends_with(channel, seen, now):
            self._read(work, channel, vigil.moment, now, remaining_s)
        elif work.keep.motion:
            self._send(Interrupt(next(c for c in self._calls if isinstance(c.request, Perform))))
        else:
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
        if moment == ANY_MOMENT:
            self._expect(work, call, (channel,), remaining_s)

    def _expect(
        self, work: _UnderWay, call: Call, channels: Iterable[Channel], remaining_s: float
    ) -> None:
        twice_s = 2 * sum(map(self._prices.of_read, channels))
        patience_s = min(max(twice_s, 0.5 * remaining_s), 0.8 * remaining_s)
        self._patience[work.job] = call.sent_at + patience_s, call

    def _new_id(self) -> str:
        return f"{COUNTED}{next(self._request_ids)}"

    def _command(self, work: _UnderWay, setting: Setting, now: float, remaining_s: float) -> None:
        control = self._rig.controls[setting.control]
        order = tuple(named.control for named in work.job.state.settings)
        fields = (control.name, setting.value, self._holder, self._new_id(), order, remaining_s)
        request: Intervene | Perform = Intervene(*fields, self._is_first_to_safe(setting, work))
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
