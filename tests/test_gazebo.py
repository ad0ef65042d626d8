"""The rover in Gazebo, judged by the simulator's own poses, which the solver never sees."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from commands import children
from conftest import SIMULATED, eventually
from nav_msgs.msg import Odometry
from virtual_world import CONFIG

from cognizer_ros.sim.gazebo import gazebo_environment, gazebo_prefix

pytestmark = pytest.mark.timeout(300)
RIG = CONFIG / "rover.rig.yaml"


class Scene:
    """Gazebo and the nodes, under `cognizer up` or under `ros2 launch`."""

    def __init__(self, lab, launched):
        self.lab, self.launched, self.places, self.updates = lab, launched, {}, 0
        self.env = os.environ | {"GZ_PARTITION": lab.namespace, "XDG_DATA_HOME": str(lab.folder)}
        self.gazebo = None

    def start(self, *faults):
        lab = self.lab
        if self.launched:
            self.nodes = lab.launch(
                "gazebo.launch.py", f"fault:={','.join(faults) or 'none'}", env=self.env
            )
            assert any("[solver-2]: process started" in line for line in self.nodes.stdout)
        else:
            self.gazebo = self.gazebo or lab.mock("gazebo", *faults, env=self.env)
            self.nodes = lab.up("--sim-time", rig=RIG)
        if not self.places:
            script = [
                gazebo_prefix() / "bin/python",
                "-I",
                Path(__file__).with_name("gazebo_truth.py"),
            ]
            env = gazebo_environment() | {"GZ_PARTITION": lab.namespace}
            truth = lab.spawn(script, env=env, stdin=subprocess.PIPE)
            threading.Thread(target=self._follow, args=(truth.stdout,), daemon=True).start()
        self.started = self.settled()

    def _follow(self, lines):
        for line in lines:
            self.places, self.updates = json.loads(line), self.updates + 1

    def settled(self, updates=5):
        seen = self.updates
        eventually(lambda: self.updates > seen + updates, within_s=60)
        return self.places

    def moved(self, model):
        return self.settled()[model] - self.started[model]

    def run(self, task, *options):
        return self.lab.run(
            "--budget", "60 s", *options, task=CONFIG / f"{task}.task.yaml", own_nodes=False
        )


@pytest.fixture(params=["up", "launch"])
def scene(request, lab):
    if request.param == "launch":
        request.getfixturevalue("ros2")
    request.getfixturevalue("gazebo_installed")
    return Scene(lab, request.param == "launch")


def failed(result):
    return [
        claim["name"]
        for claim in result["claims"]
        if claim["status"] == "failed" and claim["backbone"] == "written"
    ]


def assert_counts_for_nothing_by_default(scene, task):
    assert "standing" not in RIG.read_text()
    status, result = scene.run(task)
    assert (status, result["standing"]) == (3, "simulated")
    assert "passed" not in [claim["status"] for claim in result["claims"]]
    assert abs(scene.moved("rover")) < 0.005


def test_preflight_passes_and_the_rover_did_move(scene):
    scene.start()
    assert_counts_for_nothing_by_default(scene, "preflight")
    status, result = scene.run("preflight", *SIMULATED)
    assert (status, result["standing"]) == (0, "simulated"), result["reason"]
    *_, before, after = (e["value"] for e in result["evidence"] if e["quantity"] == "clearance")
    assert 0.1 <= scene.moved("rover") == pytest.approx(before - after, abs=0.03)
    assert scene.run("stuck", *SIMULATED)[0] == 0


@pytest.mark.parametrize(
    ("fault", "claim"), [("covered-camera", "camera sees"), ("dead-lidar", "lidar alive")]
)
def test_preflight_names_the_cause_and_leaves_the_rover_where_it_is(scene, fault, claim):
    scene.start(fault)
    status, result = scene.run("preflight", *SIMULATED)
    assert (status, failed(result)) == (1, [claim]), result["reason"]
    assert abs(scene.moved("rover")) < 0.005


@pytest.mark.parametrize("box", ["loose", "fixed"])
def test_a_push_tells_the_boxes_apart_although_odometry_reports_travel_for_both(scene, robot, box):
    scene.start(f"{box}-box")
    odometry = robot.subscribe(Odometry, "odom")
    assert_counts_for_nothing_by_default(scene, "box")
    status, result = scene.run("box", *SIMULATED)
    gave_way = scene.moved(f"{box}_box") >= 0.1
    assert (status, gave_way) == ((0, True) if box == "loose" else (1, False)), result["reason"]
    assert eventually(lambda: odometry)[-1].pose.pose.position.x > 0.3
    assert "act" in [decision["route"] for decision in result["decisions"]]


@pytest.mark.parametrize(
    ("fault", "claims", "most_m"),
    [
        ("fixed-box", ["moves", "nothing in the way"], 0.17),
        ("no-drive", ["drive takes commands"], 0.005),
        ("ice", ["moves", "wheels grip"], 0.05),
    ],
)
def test_why_it_will_not_move(scene, fault, claims, most_m):
    scene.start(fault)
    assert_counts_for_nothing_by_default(scene, "stuck")
    status, result = scene.run("stuck", *SIMULATED)
    assert (status, failed(result)) == (1, claims), result["reason"]
    assert [cause["claim"] for cause in result["causes"]] == claims[1:]
    assert scene.moved("rover") < most_m


@pytest.mark.parametrize(
    "ending", ["Ctrl-C to the run", "Ctrl-C to the nodes", "solver killed", "solver frozen"]
)
def test_the_rover_stops_within_half_a_second(scene, lab, ending):
    """Of the simulator's time, and measured as distance. Its drive has no watchdog of its own."""
    scene.start()
    task = lab.write(
        "task.yaml", "claims: {far: {do: {speed: 0.2 m/s, for: 3 s}, check: clearance > 1 m}}"
    )
    run = lab.start(*SIMULATED, task=task, own_nodes=False)
    (solver,) = (
        pid
        for pid in children(scene.nodes.pid)
        if b"solver_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
    )
    eventually(lambda: scene.places["rover"] - scene.started["rover"] > 0.05, within_s=60)
    victim, number = {
        "Ctrl-C to the run": (run.pid, signal.SIGINT),
        "Ctrl-C to the nodes": (-scene.nodes.pid, signal.SIGINT),
        "solver killed": (solver, signal.SIGKILL),
        "solver frozen": (solver, signal.SIGSTOP),
    }[ending]
    at_signal, updates = scene.places["rover"], scene.updates
    os.kill(victim, number)
    try:
        # A launch takes Gazebo down with it, once the nodes have gone.
        eventually(
            lambda: (
                scene.updates > updates + 60 or (scene.launched and scene.nodes.poll() is not None)
            )
        )
        assert scene.places["rover"] - at_signal < 0.2 * 0.5
    finally:
        if number == signal.SIGSTOP:
            os.kill(solver, signal.SIGCONT)
        run.kill()
