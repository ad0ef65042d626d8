"""An episode on virtual time: the real run, devices, serial driver, note and ledger.

Only the wire and the processes are stood in for. A death drops the objects where they stand.
"""

import random
from collections import deque
from contextlib import closing
from functools import partial
from unittest.mock import patch

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.task import Policy
from cognizer_ros.drivers.base import POLL_S, UnreachableError
from cognizer_ros.drivers.serial import port_schema
from cognizer_ros.drivers.serial.port import Port
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task
from cognizer_ros.nodes.touch_note import TouchNote
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.protocol import Cancel, Finish, Log, Reply
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.station import Station
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock
from faults.bench import Bench, draw_faults
from faults.cases import Case
from faults.judge import judge, judge_next_start

PROCESS_FAULTS = ("cancel", "kill the solver", "freeze the solver", "kill the worker", "kill all")
BUDGET_S = 30
_RESTART_S, _AFTERMATH_S = 0.03, 4.0


class _Killed(BaseException):
    """Passes every `except Exception`, as a kill does."""


class _Cable:
    def __init__(self):
        self.replies = deque()
        self.busy_until = self.unplugged_until = 0.0
        self.pulls = 0


class _Port(Port):
    def __init__(self, world, wiring):
        super().__init__(wiring)
        self._world, self._cable, self._pulls = world, world.cables[wiring.port], None

    @property
    def is_open(self):
        return self._pulls is not None

    def open(self):
        if self._world.clock.time < self._cable.unplugged_until:
            raise UnreachableError(f"{self.wiring.port} does not exist")
        self._pulls = self._cable.pulls
        while self._has_reply_by(self._world.clock.time):
            self._cable.replies.popleft()

    def close(self):
        self.losses += self.is_open
        self._pulls = None

    def send(self, data, deadline):
        self._require_life()
        world, cable = self._world, self._cable
        self.active_at = world.clock.time
        heard_at = max(self.active_at, cable.busy_until)
        reply, cable.busy_until = world.bench.hear(
            self.wiring.port, data.decode().strip(), heard_at
        )
        if reply and self._pulls == cable.pulls:
            cable.replies.append((cable.busy_until, reply))
        return self.active_at + self.wiring.timeout_s

    def receive(self, deadline, until=float("-inf")):
        clock, replies, data = self._world.clock, self._cable.replies, b""
        if (wait_s := min(POLL_S, until - clock.time)) > 0:
            deadline.check(self.heard)
            ends_at = clock.time + wait_s
            clock.time = max(clock.time, replies[0][0]) if self._has_reply_by(ends_at) else ends_at
        self._require_life()
        while self._has_reply_by(clock.time):
            data += replies.popleft()[1]
        self.heard += data
        return data

    def _has_reply_by(self, time):
        return self._cable.replies and self._cable.replies[0][0] <= time

    def _require_life(self):
        if self._world.clock.time >= self._world.worker_dies_at:
            raise _Killed
        if self._pulls != self._cable.pulls:
            self.close()
            raise UnreachableError(f"{self.wiring.port} failed")


class _Solver:
    """A run, and its ledger, in a process that can freeze or die."""

    def __init__(self, run, ledger):
        self._run, self._ledger, self._backlog = run, ledger, deque()
        self.frozen_from = self.frozen_until = float("inf")
        self.wake_at = 0.0

    def step(self, event, now):
        if not (isinstance(event, Reply) and event.answer is None):
            self._backlog.append(event)
        if self.frozen_from <= now < self.frozen_until:
            self.wake_at = now + POLL_S
            is_over = self.frozen_until == float("inf") and now > self.frozen_from + _AFTERMATH_S
            if is_over:
                self._run.step(Cancel(), now)  # unheard, and only so that its coroutines end
            return [Finish(DeviceError("killed"))] * is_over
        commands = []
        while self._backlog and not (commands and isinstance(commands[-1], Finish)):
            commands += self._run.step(self._backlog.popleft(), now)
        if self._ledger:
            entries = [(log.at_s, log.entry) for log in commands if isinstance(log, Log)]
            self._ledger.write(self._run.id, entries)
            if commands and isinstance(commands[-1], Finish):
                self._ledger.finish(self._run.id, commands[-1].result)
        self.wake_at = self._run.wake_at
        return commands


class _Node:
    def __init__(self, world, name):
        self._world, self._name = world, name

    def __getattr__(self, service):
        world = self._world
        return lambda *args: world.in_worker(
            lambda: getattr(world.devices[self._name], service)(*args)
        )


class _World:
    def __init__(self, bench, notes):
        self.bench, self.clock, self._notes = bench, VirtualClock(), notes
        self.cables = {name: _Cable() for name in bench.names}
        self.worker_dies_at, self.is_guarded, self.is_up = float("inf"), True, True
        self._note, self._journal, read = None, [], self._read_rig()
        self._driver = VirtualBench(read.rig, read.drivers, self.clock)
        self._driver.station = self
        self._driver.devices = {name: _Node(self, name) for name in bench.names}
        self.start()
        self.rig = self._driver.describe()
        bench.strike, bench.unplug = self._strike, self._unplug

    def start(self):
        """As a guardian does."""
        self.close()
        if self._notes:
            self._note = TouchNote(self._notes, dict.fromkeys(self.bench.device_of, ("rig",)))
            self._journal = self._note.open()
        self._start_worker()

    def close(self):
        if self._note:
            self._note.close()

    def run(self, name, options, ledger, delay):
        text, policy = self.bench.case.task(BUDGET_S), Policy(**options)
        task = read_task(Document("task.yaml", text), self.rig)
        self._solver = _Solver(Run(name, task, self.rig, policy), ledger)
        self._driver.delay = delay
        if ledger:
            ledger.begin(name, "task.yaml", text, task, self.rig, policy)
        try:
            return self._driver.drive(self._solver).as_json
        except DeviceError:
            return None
        finally:
            if ledger:
                ledger.leave(name)

    def watch(self):
        self.in_worker(lambda: self.station.watch())

    def in_worker(self, work):
        """What `work` returns, unless the worker dies first."""
        try:
            if self.clock.time >= self.worker_dies_at:
                raise _Killed
            return work() if self.is_up else None
        except _Killed:
            self.worker_dies_at, self.is_up = float("inf"), False
            if self.is_guarded:
                self.clock.sleep(_RESTART_S)
                self._start_worker()
            return None

    def _read_rig(self):
        with patch.object(port_schema, "Port", partial(_Port, self)):
            return read_rig(Document("rig.yaml", self.bench.rig))

    def _start_worker(self):
        read, self.is_up = self._read_rig(), True
        journal = partial(setattr, self, "_journal")
        self.station = Station(
            read.rig, self.clock, journal=journal, note=self._note, together=self._together
        )
        self.devices = {name: Device(name, d, self.station) for name, d in read.drivers.items()}
        self.station.recover(self._journal)
        for device in self.devices.values():
            device.active = not device.open()

    def _together(self, jobs):
        began, ends = self.clock.time, []
        for job in jobs:
            self.clock.time = began
            job()
            ends.append(self.clock.time)
        self.clock.time = max(ends)

    def _strike(self, fault, now):
        at, solver = now + fault.after_s, self._solver
        if fault.kind == "cancel":
            self._driver.at(at, Cancel)
        if fault.kind in ("kill the solver", "freeze the solver", "kill all"):
            solver.frozen_from = at
        if fault.kind == "freeze the solver":
            solver.frozen_until = at + 2 + fault.lasts_s
        if fault.kind in ("kill the worker", "kill all"):
            self.worker_dies_at, self.is_guarded = at, fault.kind != "kill all"

    def _unplug(self, device, until):
        cable = self.cables[device]
        cable.pulls, cable.unplugged_until = cable.pulls + 1, until
        cable.replies.clear()


def plan(seed, process_faults, only):
    """A case, the options of its run, and faults at lines that a run without any would reach."""
    rng, case = random.Random(f"faults {seed}"), Case(seed, powered=True)
    options = {"repair": rng.random() < 0.3, "settle_all": rng.random() < 0.5}
    world = _World(bench := Bench(case, seed), None)
    first = len(bench.exchanges)
    world.run("rehearsal", options, None, lambda call: 0.0)
    return case, options, draw_faults(rng, first + 1, len(bench.exchanges), process_faults, only)


def episode(seed, only, folder, ledger):
    case, options, faults = plan(seed, PROCESS_FAULTS, only)
    rng, name = random.Random(seed), f"episode-{seed}"
    with closing(_World(bench := Bench(case, seed, faults), folder / f"notes-{seed}")) as world:
        result = world.run(name, options, ledger, lambda call: rng.uniform(0, 0.003))
        named = " ".join(result["unsafe"] if result else world.station.unsafe(bench.names))
        outcome = judge(seed, bench, result, named if world.is_up else None, ledger.path, name)
        bench.faults, world.worker_dies_at, since = (), float("inf"), len(bench.commands)
        world.clock.sleep(60)
        world.start()
        judge_next_start(outcome, bench, since)
    return outcome
