"""Carries out the planner's jobs, one step at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Acted, Entry, Phase, Priced
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.planning.bench import Bench, Job, Keep, Step
from cognizer_ros.planning.prices import Prices
from cognizer_ros.runtime.protocol import Call, Interrupt
from cognizer_ros.runtime.requests import Acknowledgement, Intervene, Observation, Observe, Perform
from cognizer_ros.runtime.station import exposing
from cognizer_ros.runtime.vigil import Vigil


@dataclass(frozen=True)
class Ended:
    job: Job
    observation: Observation | None = None
    failure: str | None = None
    """A command that was not acknowledged. The state of the bench is then unknown."""
    vigil: Vigil | None = None


@dataclass
class _UnderWay:
    job: Job
    ahead: Iterator[Step]
    keep: Keep | None = None
    """The step that it is at, if it is that one."""
    vigil: Vigil | None = None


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
        self._calls: dict[Call, tuple[_UnderWay, Channel | Setting]] = {}
        self._waiting: tuple[float, _UnderWay] | None = None
        self._patience: dict[Job, tuple[float, Call]] = {}
        """For each plain read under way, when it is overdue."""
        self._request_ids = count(1)

    @property
    def wake_at(self) -> float:
        waits = (*self._patience.values(), *([self._waiting] if self._waiting else ()))
        return min((until for until, _ in waits), default=float("inf"))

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
        self.bench.state = job.state
        self.bench.jobs.append(job)
        self._next(_UnderWay(job, iter(job.steps)), now, remaining_s)

    def tick(self, now: float, remaining_s: float) -> Ended | None:
        if not self._waiting or now < self._waiting[0]:
            return None
        (_, work), self._waiting = self._waiting, None
        return self._next(work, now, remaining_s)

    def hear(
        self, call: Call, answer: Observation | Acknowledgement, now: float, remaining_s: float
    ) -> Ended | None:
        if (entry := self._calls.pop(call, None)) is None:
            return None
        work, step = entry
        if isinstance(answer, Observation):
            assert isinstance(step, Channel)
            if work.vigil:
                self._watch(work, step, answer, now, remaining_s)
                return None
            if answer.value is not None and not work.job.moment.sample:
                self._learn(step.name, now - call.sent_at)
            return self._end(work, observation=answer)
        assert isinstance(step, Setting)
        phase = Phase.ACKNOWLEDGED if answer.accepted else Phase.FAILED
        self._log(Acted(step, phase, answer.reason, answer.raw))
        if not answer.accepted:
            return self._end(work, failure=f"{call.device} did not take {step}: {answer.reason}")
        if work.keep and work.keep.motion:
            self._log(Acted(step := work.keep.motion[1], Phase.ACKNOWLEDGED))
        else:
            self._learn(step.control, now - call.sent_at)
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
        self._waiting = None
        return jobs

    def _learn(self, name: str, seconds: float) -> None:
        self._prices.learn(name, seconds)
        self._log(Priced(name, seconds))

    def _end(
        self, work: _UnderWay, observation: Observation | None = None, failure: str | None = None
    ) -> Ended:
        self.bench.jobs.remove(work.job)
        self.bench.overdue.discard(work.job)
        self._patience.pop(work.job, None)
        return Ended(work.job, observation, failure, work.vigil)

    def _next(self, work: _UnderWay, now: float, remaining_s: float) -> Ended | None:
        step, work.keep = next(work.ahead, None), None
        if step is None:
            return self._end(work)
        if isinstance(step, Channel):
            self._read(work, step, work.job.moment, now, remaining_s)
        elif isinstance(step, Setting):
            self._command(work, step, now, remaining_s)
        else:
            work.keep = step
            if step.motion:
                self._command(work, step.motion[0], now, remaining_s)
            else:
                self._waiting = (now + step.seconds, work)
            if step.guard:
                work.vigil = Vigil(step.guard, now)
                for channel in step.guard.channels:
                    self._read(work, channel, step.guard.moment, now, remaining_s)
        return None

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
            self._waiting = (now, work)

    def _read(
        self, work: _UnderWay, channel: Channel, moment: Moment, now: float, remaining_s: float
    ) -> None:
        watch = f"{self._holder}/{moment.occasion}" if moment.watched else ""
        request_id = str(next(self._request_ids))
        frame_later = not work.vigil  # most of a vigil's readings are never recorded
        request = Observe(
            channel.quantity, self._holder, request_id, remaining_s, watch, moment.mark, frame_later
        )
        self._call(call := Call(channel.device, request, now), work, channel)
        if moment == ANY_MOMENT:
            patience_s = max(remaining_s / 2, 2 * self._prices.of_read(channel))
            self._patience[work.job] = now + patience_s, call

    def _command(self, work: _UnderWay, setting: Setting, now: float, remaining_s: float) -> None:
        control = self._rig.controls[setting.control]
        order = tuple(named.control for named in work.job.state.settings)
        request_id = str(next(self._request_ids))
        fields = (control.name, setting.value, self._holder, request_id, order, remaining_s)
        request = Intervene(*fields)
        if work.keep and work.keep.motion:
            request = Perform(*fields, work.keep.seconds, work.keep.motion[1].value)
        self.bench.commanded.pop(control.name, None)
        self.touched.add(control.device)
        self.exposed = exposing(self.exposed, control, order)
        if control.max_time_s and not self._rig.is_safe(setting):
            self.moving.add(control.name)
        self._log(Acted(setting, Phase.COMMANDED))
        self._call(Call(control.device, request, now), work, setting)

    def _call(self, call: Call, work: _UnderWay, step: Channel | Setting) -> None:
        self._calls[call] = work, step
        self._send(call)
