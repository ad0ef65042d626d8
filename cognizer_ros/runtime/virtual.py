"""Drives a run against the real `Device` on virtual time, for tests and benchmarks."""

import heapq
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from cognizer_ros.core.entries import Entry
from cognizer_ros.core.errors import CognizerError, DeviceError
from cognizer_ros.core.report import Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.drivers.base import Driver
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.protocol import Call, Event, Finish, Interrupt, Log, Reply, Tick
from cognizer_ros.runtime.requests import Answer, Intervene, Observe, Perform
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
        self._heap: list[tuple[float, int, Callable[[], Event | None]]] = []
        self._order = count()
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
        event: Event | None = Tick()
        while True:
            for command in run.step(event, self.clock.time) if event else ():
                if isinstance(command, Log):
                    self.entries.append(command.entry)
                elif isinstance(command, Finish):
                    if isinstance(command.result, CognizerError):
                        raise command.result
                    return command.result
                elif isinstance(command, Interrupt):
                    continue  # the call has run to its end already
                elif (delay := self.delay(command)) is not None:
                    self.at(self.clock.time + delay, partial(self._serve, command))
            if self._heap and self._heap[0][0] <= run.wake_at:
                time, _, happening = heapq.heappop(self._heap)
            else:
                time, happening = run.wake_at, Tick
            self.clock.time = time = max(time, self.clock.time)
            self.station.watch()
            self.clock.time = time
            event = happening()

    def _serve(self, call: Call) -> None:
        device, request, started = self.devices[call.device], call.request, self.clock.time
        answer: Answer
        if isinstance(request, Observe):
            answer = device.observe(request)
        elif isinstance(request, Perform):
            answer = device.perform(request, cancelled=lambda: False)
        elif isinstance(request, Intervene):
            answer = device.intervene(request)
        else:
            answer = device.lease(request)
        self.at(self.clock.time, lambda: Reply(call, answer))
        self.clock.time = started
