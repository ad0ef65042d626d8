"""Interlocks hold on every way to safe, together with the settling that they depend on."""

import itertools
import os
import random
import signal
import threading
import time
from decimal import Decimal

import pytest
from commands import children
from conftest import eventually, is_running
from virtual_world import VirtualWorld

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.rig import operands
from cognizer_ros.runtime.protocol import Cancel
from cognizer_ros.runtime.requests import Intervene, Lease, Operation
from cognizer_ros.sim.pty_instrument import PtyInstrument

COOLING = "heater == off or pump == on"
RIG = """
interlocks: {cooling: "%s"}
devices:
  oven:
    driver: serial
    port: FOLDER/oven
    timeout: 500 ms
    identify: {query: "ID?", expect: oven}
    observe: {warmth: {query: "W?"}}
    act:
      heater: {choices: {on: heater on, off: heater off}, safe: off, settle: 1 s}
      power: {command: "power {value}", range: [0, 9], safe: 0}
  loop:
    driver: serial
    port: FOLDER/loop
    identify: {query: "ID?", expect: loop}
    act:
      pump: {choices: {on: pump on, off: pump off}, safe: off}
      lamp: {choices: {on: lamp on, off: lamp off}, safe: off}
      flow: {command: "flow {value}", range: [0, 9], safe: 0}
      lid: {choices: {open: lid open, shut: lid shut}, safe: hold}
"""
TASK = "given: {pump: on, heater: on}\nclaims: {warm: {hold: HOLD, check: warmth > 0}}"
ORDER = ("lamp", "heater", "pump")
"""Its reverse would stop the pump first."""


class Plant(VirtualWorld):
    def __init__(self, interlock=COOLING):
        super().__init__(RIG % interlock, lambda _: {"warmth": 1})
        self.station = self.bench.station

    def lease(self, operation, holder="me"):
        devices = self.bench.devices.values()
        return [device.lease(Lease(operation, holder, duration_s=10)) for device in devices]

    def set(self, control, value, **keys):
        device = self.bench.devices[self.rig.controls[control].device]
        value = value if isinstance(value, str) else Decimal(value)
        return device.intervene(Intervene(control, value, "me", order=ORDER, **keys))

    def heat(self):
        self.lease(Operation.ACQUIRE)
        assert all(self.set(control, "on").accepted for control in ("lamp", "pump", "heater"))
        self.events.clear()
        return self

    def idle(self, seconds):
        for _ in range(round(seconds / 0.02)):
            self.clock.sleep(0.02)
            self.station.watch()

    def set_at(self, control):
        return [at for _, name, _, at in self.events if name == control][-1]


ENDINGS = {
    "release": lambda plant: plant.lease(Operation.RELEASE),
    "lapse": lambda plant: plant.idle(12),
    "shutdown": lambda plant: plant.station.revoke(plant.rig.devices),
    "recovery": lambda plant: plant.station.recover(ORDER),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_pump_runs_until_the_heater_has_cooled_and_nothing_else_waits(ending):
    plant = Plant() if ending == "recovery" else Plant().heat()
    ENDINGS[ending](plant)
    assert plant.commands == [("heater", "off"), ("lamp", "off"), ("pump", "off")]
    assert plant.set_at("lamp") - plant.set_at("heater") < 0.01
    assert 1 <= plant.set_at("pump") - plant.set_at("heater") < 1.05
    assert not plant.station.unsafe(plant.rig.devices)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_pump_stays_on_until_a_heater_that_hangs_is_confirmed_off(ending):
    plant = Plant() if ending == "recovery" else Plant().heat()
    plant.broken.add(("heater", "off"))
    ENDINGS[ending](plant)
    plant.idle(5)
    assert {*plant.commands} == {("heater", "off"), ("lamp", "off")}
    assert plant.station.unsafe(plant.rig.devices) == [
        "heater: no acknowledgement",
        "pump: left as it is, since interlock 'cooling' forbids pump = off "
        "while the value of heater is not confirmed",
    ]
    assert not any(answer.held for answer in plant.lease(Operation.ACQUIRE, "next"))
    plant.broken.clear()
    plant.idle(4)
    assert plant.set_at("pump") - plant.set_at("heater") >= 1
    assert not plant.station.unsafe(plant.rig.devices)


def test_a_worker_that_died_while_the_heater_cooled_does_not_cut_that_short():
    plant = Plant()
    plant.station.recover(["pump"])
    assert plant.commands == [("pump", "off")] and plant.set_at("pump") >= 1


def test_a_run_waits_for_a_long_cooling_and_ends_safe():
    world = VirtualWorld((RIG % COOLING).replace("1 s", "40 s"), lambda _: {"warmth": 1})
    result = world.run("budget: 5 min\n" + TASK.replace("HOLD", "1 s"))
    assert (result["verdict"], result["safe"]) == ("verified", True)
    (*_, heater_at), (*_, pump_at) = world.events[-2:]
    assert world.commands[-1] == ("pump", "off") and pump_at - heater_at >= 40


def test_a_run_says_which_control_was_held_back_and_blames_only_the_other():
    plant = Plant()
    plant.bench.at(4, lambda: plant.broken.add(("heater", "off")) or Cancel())
    result = plant.run(TASK.replace("HOLD", "9 s"))
    assert (result["safe"], plant.settings["pump"]) == (False, "on")
    assert any("pump: left as it is, since interlock 'cooling'" in e for e in result["unsafe"])
    assert "control of oven was lost" in result["reason"]


def test_a_command_to_safe_is_refused_while_the_other_control_is_in_doubt():
    plant = Plant().heat()
    plant.broken.add(("heater", "off"))
    assert not plant.set("heater", "off").accepted
    refused = plant.set("pump", "off")
    assert not refused.sent and "interlock 'cooling'" in refused.reason


def test_a_command_to_safe_waits_until_the_other_control_has_settled():
    plant = Plant().heat()
    assert plant.set("heater", "off", settle_later=True).accepted
    assert plant.set("pump", "off").accepted
    assert plant.set_at("pump") - plant.set_at("heater") >= 1


def test_a_control_that_nobody_touched_holds_nothing_back():
    plant = Plant()
    plant.lease(Operation.ACQUIRE)
    assert plant.set("pump", "off").accepted and plant.set("pump", "on").accepted
    assert not any(answer.unsafe for answer in plant.lease(Operation.RELEASE))
    assert plant.commands[-1] == ("pump", "off") and plant.clock.time < 0.1


def test_a_control_that_holds_its_value_can_keep_another_from_safe():
    plant = Plant("lid == open or pump == on")
    plant.lease(Operation.ACQUIRE)
    assert plant.set("pump", "on").accepted and plant.set("lid", "shut").accepted
    (entry,) = plant.lease(Operation.RELEASE)[1].unconfirmed
    assert (entry.control, entry.held_back) == ("pump", True)
    plant.idle(5)
    assert entry.reason.endswith("while lid is at shut") and plant.settings["pump"] == "on"


@pytest.mark.parametrize(
    "interlock",
    [
        "power <= flow",
        "not (power > 2 and flow < 5)",
        f"({COOLING}) and (power == 0 or flow > 3)",
        "(heater == off and power == 0) or (pump == on and flow > 3)",
    ],
)
def test_recovery_finds_the_way_in_any_order_with_no_value_known(interlock):
    for left in itertools.permutations(("heater", "power", "pump", "flow")):
        plant = Plant(interlock)
        plant.station.recover(left)
        names = [name for name, _ in plant.commands]
        assert sorted(names) == sorted(left) and names.index("power") < names.index("flow")


def random_interlock(rng, depth=2):
    if depth == 0 or rng.random() < 0.2:
        word = f"{rng.choice(['heater', 'pump', 'lamp'])} == {rng.choice(['on', 'off'])}"
        return rng.choice([word, word, "power > 4", "flow < 4", "power <= flow"])
    left, right = random_interlock(rng, depth - 1), random_interlock(rng, depth - 1)
    return f"{rng.choice(['', 'not '])}({left} {rng.choice(['and', 'or'])} {right})"


def test_no_way_to_safe_passes_through_a_state_that_breaks_a_random_interlock():
    steps = 0
    for rng in map(random.Random, range(150)):
        try:
            plant = Plant(random_interlock(rng))
        except InputError:  # the safe settings break it
            continue
        controls = [control for control in plant.rig.controls.values() if control.safe is not None]
        plant.lease(Operation.ACQUIRE)
        assert all(plant.set(control.name, control.safe).accepted for control in controls)
        for control in rng.choices(controls, k=6):
            plant.set(control.name, "on" if control.choices else rng.randrange(10))
        state = {c.name: c.parse(str(plant.settings[c.name])) for c in controls}
        if rng.random() < 0.5:
            plant = Plant(plant.rig.interlocks["cooling"].text)
            plant.station.recover(rng.sample([*state], len(state)))
        else:
            plant.events.clear()
            plant.lease(Operation.RELEASE)
        for name, _ in plant.commands:
            state[name], steps = plant.rig.controls[name].safe_setting, steps + 1
            assert plant.rig.interlocks["cooling"].truth(operands(state.values()))
    assert steps > 200


@pytest.fixture
def heating(lab):
    """A real run with the heater on. Yields it, and when each command was last heard."""
    heard, is_hung = {}, threading.Event()

    def respond(name, line):
        heard[line] = time.monotonic()
        replies = {"ID?": f"{name}\n".encode(), "W?": b"1\n"}
        return None if name == "oven" and is_hung.is_set() else replies.get(line)

    ptys = [
        PtyInstrument(lab.folder / name, lambda line, name=name: respond(name, line))
        for name in ("oven", "loop")
    ]
    rig = lab.write("rig.yaml", (RIG % COOLING).replace("FOLDER", str(lab.folder)))
    run = lab.run_rig(rig, lab.write("task.yaml", "budget: 5 min\n" + TASK.replace("HOLD", "99 s")))
    eventually(lambda: "heater on" in heard, within_s=60)
    heard.clear()
    yield run, heard, is_hung
    for pty in ptys:
        pty.unplug()


@pytest.mark.parametrize("ending", ["Ctrl-C", "worker killed", "guardian killed"])
def test_on_real_processes_the_heater_cools_before_the_pump_stops(lab, heating, ending):
    run, heard, _ = heating
    (guardian,) = children(run.pid)
    (worker,) = children(guardian)
    if ending == "Ctrl-C":
        run.send_signal(signal.SIGINT)
    else:
        os.kill(worker if ending == "worker killed" else guardian, signal.SIGKILL)
    assert lab.finish(run)[0] == 3
    eventually(lambda: not is_running(worker))
    assert heard["pump off"] - heard["heater off"] >= 1


def test_a_heater_that_hangs_exits_4_and_the_next_start_finishes_in_order(lab, heating):
    run, heard, is_hung = heating
    is_hung.set()
    run.send_signal(signal.SIGINT)
    status, result = lab.finish(run)
    assert (status, "pump off" in heard) == (4, False)
    assert any("interlock 'cooling' forbids pump = off" in entry for entry in result["unsafe"])
    is_hung.clear()
    assert lab.finish(lab.run_rig("rig.yaml", lab.write("t.yaml", "check: warmth > 0")))[0] == 0
    assert heard["pump off"] - heard["heater off"] >= 1
