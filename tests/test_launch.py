"""The launch files, under the genuine `ros2 launch`."""

import shutil
import signal
import subprocess

import pytest


@pytest.fixture(autouse=True)
def _ros2():
    if not shutil.which("ros2"):
        pytest.skip("`ros2` is not on PATH")
    if subprocess.run(["ros2", "pkg", "prefix", "cognizer_ros"], capture_output=True).returncode:
        pytest.skip("`ros2` does not know this package: build it with colcon and source that")


def launch(lab, file, *arguments):
    command = ["ros2", "launch", "cognizer_ros", file, f"namespace:={lab.namespace}", *arguments]
    return lab.spawn(command, stderr=subprocess.STDOUT)


def stop(process):
    process.send_signal(signal.SIGINT)
    log, _ = process.communicate()
    assert log.count("process has finished cleanly") == 2, log


def test_the_mock_launch_serves_a_faulty_board(lab):
    process = launch(lab, "mock.launch.py", "fault:=lossy-lead")
    status, result = lab.run("--accept", "simulated", own_nodes=False)
    assert (status, result["causes"][0]["claim"]) == (1, "enough headroom")
    stop(process)


def test_stopping_the_bench_launch_in_mid_run_ends_safe(lab):
    stalled = lab.stall_under_load()
    process = launch(lab, "bench.launch.py", f"rig:={lab.bench.rig}")
    run = lab.start("--json", "--accept", "simulated", own_nodes=False)
    assert stalled.wait(60)
    stop(process)
    status, result = lab.finish(run)
    assert (status, result["safe"], lab.is_safe()) == (3, True, True)
