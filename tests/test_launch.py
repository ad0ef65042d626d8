"""The launch files, under the genuine `ros2 launch`."""

import signal

import pytest
from conftest import TASK
from virtual_world import CONFIG

pytestmark = pytest.mark.usefixtures("ros2")
PREFLIGHT = f"task:={CONFIG / 'preflight.task.yaml'}"


def stop(process):
    process.send_signal(signal.SIGINT)
    log, _ = process.communicate()
    assert log.count("process has finished cleanly") == 2, log


def test_the_mock_launch_serves_a_faulty_board(lab):
    process = lab.launch("mock.launch.py", "fault:=lossy-lead")
    status, result = lab.run("--accept", "simulated", own_nodes=False)
    assert (status, result["causes"][0]["claim"]) == (1, "enough headroom")
    stop(process)


def test_stopping_the_bench_launch_in_mid_run_ends_safe(lab):
    stalled = lab.stall_under_load()
    process = lab.launch("bench.launch.py", f"rig:={lab.bench.rig}")
    run = lab.start("--json", "--accept", "simulated", own_nodes=False)
    assert stalled.wait(60)
    stop(process)
    status, result = lab.finish(run)
    assert (status, result["safe"], lab.is_safe()) == (3, True, True)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([f"task:={TASK}", f"rig:={CONFIG / 'bench.rig.yaml'}"], 0, "verified (simulated)"),
        ([PREFLIGHT, f"rig:={CONFIG / 'rover.rig.yaml'}"], 0, "verified (simulated)"),
        ([PREFLIGHT, "fault:=flat-battery"], 1, "refuted (simulated)"),
        ([PREFLIGHT, "budget:=2s"], 1, "inconclusive"),
        ([f"task:={TASK}", "mock:=rover"], 1, "unknown control"),
    ],
)
def test_a_launch_with_a_task_ends_with_its_verdict(lab, arguments, status, said):
    process = lab.launch("mock.launch.py", "accept:=simulated", *arguments)
    log, _ = process.communicate()
    assert (process.returncode, said in log) == (status, True), log


def test_the_robot_launch_uses_a_robot_that_is_already_running(lab):
    lab.mock("rover")
    rig = f"rig:={CONFIG / 'rover.rig.yaml'}"
    process = lab.launch(
        "robot.launch.py", rig, PREFLIGHT, "accept:=simulated", "use_sim_time:=true"
    )
    log, _ = process.communicate()
    assert (process.returncode, "verified (simulated)" in log) == (0, True), log


def test_a_launch_of_devices_alone_serves_a_launch_of_a_solver_alone(lab):
    lab.launch("mock.launch.py", "network:=true", "solver:=false")
    process = lab.launch("bench.launch.py", "network:=true", f"task:={TASK}", "accept:=simulated")
    log, _ = process.communicate()
    assert (process.returncode, "verified (simulated)" in log) == (0, True), log
