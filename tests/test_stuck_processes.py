"""Making safe gets past a driver that ignores its deadline, and past the loss of two processes."""

import os
import signal
import time

import pytest
from commands import children
from conftest import eventually, is_running
from geometry_msgs.msg import Twist

PLUGIN = '''
import time
from decimal import Decimal

from cognizer_ros.drivers.base import Identity, Sample
from cognizer_ros.files.device_schema import DeviceSection
from cognizer_ros.files.schema import FilePath


class Section(DeviceSection):
    log: FilePath
    stuck_in: str = ""

    def make_driver(self, description):
        return Blocking(self)


class Blocking:
    """It connects only in `open`, and one kind of call outlasts the test."""

    def __init__(self, keys):
        self.keys, self.was_on = keys, False

    def open(self, deadline):
        self.file = self.keys.log.open("a", buffering=1)
        return Identity("blocking")

    def read(self, quantity, deadline):
        self.call("read")
        return Sample(Decimal(1), b"1")

    def write(self, setting, deadline):
        self.was_on |= setting.value == "on"
        self.call(str(setting))
        return b""

    def call(self, what):
        self.file.write(f"{what}\\n")
        while self.was_on and what == self.keys.stuck_in and self.keys.log.exists():
            time.sleep(0.05)

    def close(self):
        pass
'''
RIG = """
devices:
  supply:
    driver: blocking
    log: log
    stuck_in: %s
    observe: {volts: {}}
    act: {power: {choices: {on: 1, off: 0}, safe: off}}
  fan: {driver: blocking, log: log, act: {air: {choices: {on: 1, off: 0}, safe: off}}}
"""
TASK = "budget: 5 min\ngiven: {air: on, power: on}\ncheck: volts > 0"


@pytest.fixture
def blocking(lab, monkeypatch):
    """Returns a function that starts a run whose supply never returns from a given call."""
    (info := lab.folder / "blocking-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: blocking\nVersion: 1")
    (info / "entry_points.txt").write_text("[cognizer_ros.drivers]\nblocking = blocking:Section")
    lab.write("blocking.py", PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(lab.folder), prepend=os.pathsep)
    log = lab.write("log", "")
    yield lambda call: lab.run_rig(lab.write("rig.yaml", RIG % call), lab.write("t.yaml", TASK))
    log.unlink(missing_ok=True)


def calls_since_power_on(lab):
    _, on, later = (lab.folder / "log").read_text().partition("power = on")
    return (on + later).splitlines()


@pytest.mark.parametrize("call", ["read", "power = on"])
def test_ctrl_c_makes_safe_though_a_driver_never_returns(lab, blocking, call):
    run = blocking(call)
    eventually(lambda: call in calls_since_power_on(lab), within_s=60)
    run.send_signal(signal.SIGINT)
    status, result = lab.finish(run)
    assert (status, result["safe"]) == (3, True)
    assert calls_since_power_on(lab)[-2:] == ["air = off", "power = off"]
    assert "the driver of supply is stuck" in lab.stderr


def test_a_safe_command_that_never_returns_holds_up_no_other_instrument(lab, blocking):
    run = blocking("power = off")
    eventually(lambda: "air = off" in calls_since_power_on(lab), within_s=60)
    assert calls_since_power_on(lab)[-2:] == ["power = off", "air = off"]
    (lab.folder / "log").unlink()
    assert lab.finish(run)[0] == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_standby_stops_a_robot_whose_guardian_and_worker_are_lost(robot, notes, number):
    heard = robot.subscribe(Twist, "cmd_vel")
    limits = "unit: m/s, range: [0 m/s, 1 m/s], safe: 0 m/s, rate: 20 Hz, max_time: 99 s"
    rig = robot.rig(
        "n: {topic: n, field: data}", f"v: {{topic: cmd_vel, field: linear.x, {limits}}}"
    )
    run = robot.start(rig, "budget: 5 min\nclaims: {c: {do: {v: 1 m/s, for: 90 s}, check: n > 0}}")
    eventually(lambda: heard and heard[-1].linear.x, within_s=60)
    (guardian,) = children(run.pid)
    worker, standby = children(guardian)
    os.kill(worker, signal.SIGSTOP)
    os.kill(guardian, signal.SIGKILL)
    os.kill(worker, number)
    lost_at = time.monotonic()
    eventually(lambda: heard[-1].linear.x == 0)
    print(f"stopped after {time.monotonic() - lost_at:.2f} s")
    eventually(lambda: not is_running(standby) and not is_running(worker))
    assert not any(notes.iterdir())
