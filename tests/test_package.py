"""How the package is layered, and that it installs."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from bags import message, write_bag

ROOT = Path(__file__).parents[1]
OUTSIDE_WORLD = {"rclpy", "serial", "sqlite3", "os", "time", "threading", "asyncio", "pathlib"}


def imports(layer):
    found = set()
    for path in (ROOT / "cognizer_ros" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", alias.name) for alias in node.names]
                found |= {name.removeprefix("cognizer_ros.").split(".")[0] for name in names}
    return found


@pytest.mark.parametrize(
    ("layer", "allowed"),
    [
        ("core", set()),
        ("planning", {"core"}),
        ("proposers", {"core"}),
        ("runtime", {"core", "planning", "proposers", "drivers", "threading"}),
    ],
)
def test_imports_point_inward(layer, allowed):
    layers = {path.name for path in (ROOT / "cognizer_ros").iterdir()}
    assert (imports(layer) - {layer}) & (layers | OUTSIDE_WORLD) == allowed


def test_nothing_but_the_mock_commands_knows_of_the_simulator():
    layers = [path.name for path in (ROOT / "cognizer_ros").iterdir() if path.is_dir()]
    assert {layer for layer in layers if "sim" in imports(layer)} == {"cli", "sim"}


def test_checking_a_rig_loads_neither_ros_nor_opencv():
    """The guardian reads the rig before it forks, and a new worker before it makes safe."""
    script = (
        "import sys; from pathlib import Path; from cognizer_ros.nodes.device_process import *; "
        "read_rig(Document.load(Path(sys.argv[1]))); print({'rclpy', 'cv2'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", script, ROOT / "config/rover.rig.yaml"]
    assert subprocess.check_output(command, text=True) == "set()\n"


@pytest.mark.timeout(900)
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_pip_install_from_git_runs_the_demo_from_any_folder(tmp_path):
    """Installs the last commit, not the work tree."""
    # These tie a process to the ROS libraries of the environment that is running the tests.
    ours = ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "LD_LIBRARY_PATH", "PYTHONPATH", "AMENT_PREFIX_PATH")
    env = {name: value for name, value in os.environ.items() if name not in ours}

    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    programs = tmp_path / "env/bin"
    run(sys.executable, "-m", "venv", "env")
    pinned = ("-c", ROOT / "requirements.txt")
    # The compiler must not starve the leases of the tests that run beside it.
    run("nice", "-19", programs / "pip", "install", *pinned, f"git+{ROOT.as_uri()}", "pytest")
    for folder in (tmp_path, ROOT):
        assert "verified after repair (simulated)" in run(programs / "cognizer", "demo", cwd=folder)

    # What the demo does not need: rosbags, the fixture's entry point, and the page's template.
    write_bag(tmp_path / "drive", "mcap", [(0, "/v", message("std_msgs/Float64"))])
    (tmp_path / "r.yaml").write_text(
        "devices: {base: {driver: ros, observe: {v: {topic: v, field: data}}}}"
    )
    (tmp_path / "t.yaml").write_text("check: v == 0")
    asserting = "cognizer.assert_verified('t.yaml', 'r.yaml', bag='drive', store='store')"
    (tmp_path / "test_it.py").write_text(f"def test_it(cognizer):\n    {asserting}")
    run(programs / "pytest", "test_it.py")
    assert "base.v = 0" in run(programs / "cognizer", "report", "last", "--store", "store")
    run(programs / "cognizer", "report", "last", "--store", "store", "-o", "run.mcap")
    assert b"MSG: cognizer_ros/ClaimReport" in (tmp_path / "run.mcap").read_bytes()
