"""Carries out the planner's jobs, one step at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Acted, Entry, Phase, Priced
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.planning.bench import Bench, Job, Step, Wait
from cognizer_ros.planning.prices import Prices
from cognizer_ros.runtime.protocol import Call
from cognizer_ros.runtime.requests import Acknowledgement, Intervene, Observation, Observe
from cognizer_ros.runtime.station import exposing


@dataclass(frozen=True)
class Ended:
    job: Job
    observation: Observation | None = None
    failure: str | None = None
    """A command that was not acknowledged. The state of the bench is then unknown."""


@dataclass
class _UnderWay:
    job: Job
    ahead: Iterator[Step]
    step: Step | None = None


class JobRunner:
    def __init__(
        self,
        holder: str,
        rig: Rig,
        prices: Prices,
        *,
        send: Callable[[Call], None],
        log: Callable[[Entry], None],
    ) -> None:
        self.bench = Bench()
        self.exposed: list[str] = []
        """Controls that may be away from safe, in the order set."""
        self.touched: set[str] = set()
        """Devices that were sent a command."""
        self._holder, self._rig, self._prices = holder, rig, prices
        self._send, self._log = send, log
        self._calls: dict[Call, _UnderWay] = {}
        self._waiting: tuple[float, _UnderWay] | None = None
        self._request_ids = count(1)

    @property
    def wake_at(self) -> float:
        return self._waiting[0] if self._waiting else float("inf")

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
        if (work := self._calls.pop(call, None)) is None:
            return None
        step = work.step
        if isinstance(answer, Observation):
            assert isinstance(step, Channel)
            if answer.value is not None:
                self._learn(step.name, now - call.sent_at)
            return self._end(work, observation=answer)
        assert isinstance(step, Setting)
        phase = Phase.ACKNOWLEDGED if answer.accepted else Phase.FAILED
        self._log(Acted(step, phase, answer.reason, answer.raw))
        if not answer.accepted:
            return self._end(work, failure=f"{call.device} did not take {step}: {answer.reason}")
        self._learn(step.control, now - call.sent_at)
        self.bench.commanded[step.control] = step
        if self._rig.is_safe(step):
            self.exposed.remove(step.control)
        return self._next(work, now, remaining_s)

    def abandon(self) -> list[Job]:
        """Take no further step. A command that is on its way stays counted as exposed."""
        jobs, self.bench.jobs = self.bench.jobs, []
        self._calls.clear()
        self._waiting = None
        return jobs

    def _learn(self, name: str, seconds: float) -> None:
        self._prices.learn(name, seconds)
        self._log(Priced(name, seconds))

    def _end(
        self, work: _UnderWay, observation: Observation | None = None, failure: str | None = None
    ) -> Ended:
        self.bench.jobs.remove(work.job)
        return Ended(work.job, observation, failure)

    def _next(self, work: _UnderWay, now: float, remaining_s: float) -> Ended | None:
        work.step = step = next(work.ahead, None)
        if step is None:
            return self._end(work)
        if isinstance(step, Wait):
            self._waiting = (now + step.seconds, work)
            return None
        request_id = str(next(self._request_ids))
        if isinstance(step, Channel):
            call = Call(
                step.device, Observe(step.quantity, self._holder, request_id, remaining_s), now
            )
        else:
            control = self._rig.controls[step.control]
            order = tuple(setting.control for setting in work.job.state.settings)
            request = Intervene(
                control.name, step.value, self._holder, request_id, order, remaining_s
            )
            call = Call(control.device, request, now)
            self.bench.commanded.pop(control.name, None)
            self.touched.add(control.device)
            self.exposed = exposing(self.exposed, control, order)
            self._log(Acted(step, Phase.COMMANDED))
        self._calls[call] = work
        self._send(call)
        return None
