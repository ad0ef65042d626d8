"""Drives a run against the real `Device` on virtual time, for tests and benchmarks."""

import heapq
import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from cognizer_ros.core.entries import Entry
from cognizer_ros.core.errors import CognizerError, DeviceError
from cognizer_ros.core.report import Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.drivers.base import Complete, Deadline, Driver
from cognizer_ros.drivers.person.question import Put
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.handwork import ask_for
from cognizer_ros.runtime.protocol import Call, Event, Finish, Interrupt, Log, Reply, Tick
from cognizer_ros.runtime.requests import (
    Answer,
    Consult,
    Handwork,
    Intervene,
    Observe,
    ObserveMany,
    Perform,
)
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.station import Station


class VirtualClock:
    def __init__(self) -> None:
        self.time = 0.0

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        self.time += seconds


class VirtualBench:
    """A device's blocking call runs at once and moves the clock, which is then put back, and its
    reply is queued for the time that it reached. So calls to different devices overlap."""

    def __init__(self, rig: Rig, drivers: Mapping[str, Driver], clock: VirtualClock) -> None:
        self.clock = clock
        self.station = Station(rig, clock)
        self.devices = {name: Device(name, drivers[name], self.station) for name in rig.devices}
        self.entries: list[Entry] = []
        self.delay: Callable[[Call], float | None] = lambda call: 0.0
        """How long a call takes to reach its device. `None` loses it."""
        self.put: Put
        """Stands for a person, where a remedy asks for one."""
        self.complete: Complete
        self._heap: list[tuple[float, int, Callable[[], Event | None]]] = []
        self._order = count()
        self._run: Run
        self._result: Report | CognizerError | None = None
        self._interrupted: set[Call] = set()
        for device in self.devices.values():
            if fault := device.open():
                raise DeviceError(fault)
            device.active = True

    def describe(self) -> Rig:
        return Rig(device.describe() for device in self.devices.values())

    def at(self, time: float, happening: Callable[[], Event | None]) -> None:
        """Have something happen. If it returns an event, the run hears it."""
        heapq.heappush(self._heap, (time, next(self._order), happening))

    def drive(self, run: Run) -> Report:
        self._run, self._result = run, None
        self._hear(Tick())
        self._play(until=math.inf)
        if isinstance(self._result, CognizerError):
            raise self._result
        assert self._result
        return self._result

    def _play(self, until: float) -> None:
        while not self._result:
            is_queued = self._heap and self._heap[0][0] <= self._run.wake_at
            if (time := self._heap[0][0] if is_queued else self._run.wake_at) > until:
                return
            happening = heapq.heappop(self._heap)[2] if is_queued else Tick
            self.clock.time = time = max(time, self.clock.time)
            self.station.watch()
            self.clock.time = time
            if event := happening():
                self._hear(event)

    def _hear(self, event: Event) -> None:
        for command in self._run.step(event, self.clock.time):
            if isinstance(command, Log):
                self.entries.append(command.entry)
            elif isinstance(command, Finish):
                self._result = command.result
            elif isinstance(command, Interrupt):
                self._interrupted.add(command.call)
            elif (delay := self.delay(command)) is not None:
                self.at(self.clock.time + delay, partial(self._serve, command))

    def _serve(self, call: Call) -> None:
        request, started = call.request, self.clock.time
        answer: Answer
        if isinstance(request, Handwork):
            answer = ask_for(request, self.put, Deadline(self.clock))
        elif isinstance(request, Consult):
            answer = self.complete(request.prompt, Deadline(self.clock).within(request.timeout_s))
        elif isinstance(request, Observe):
            answer = self.devices[call.device].observe(request)
        elif isinstance(request, ObserveMany):
            answer = self.devices[call.device].observe_many(request)
        elif isinstance(request, Perform):
            answer = self.devices[call.device].perform(request, partial(self._is_interrupted, call))
            started = self.clock.time
        elif isinstance(request, Intervene):
            answer = self.devices[call.device].intervene(request)
        else:
            answer = self.devices[call.device].lease(request)
        self.at(self.clock.time, lambda: Reply(call, answer))
        self.clock.time = started

    def _is_interrupted(self, call: Call) -> bool:
        """A motion depends on what the run does meanwhile, so the run goes on whenever it asks."""
        self._play(until=self.clock.time)
        return call in self._interrupted
