"""Under a system's Python, which may have pydantic 1 and no rosbags."""

import os
import subprocess
import sys

import pytest
from conftest import COGNIZER, TASK
from virtual_world import CONFIG

RIG = CONFIG / "bench.rig.yaml"


@pytest.fixture
def run(tmp_path):
    def under(package, source, *command):
        (tmp_path / f"{package}.py").write_text(source)
        path = f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )

    return under


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ([COGNIZER, "check", TASK, "--rig", RIG], 2),
        ([sys.executable, "-c", "from cognizer_ros import solve"], 1),
    ],
)
def test_pydantic_1_is_met_with_the_command_that_mends_it(run, command, status):
    done = run(
        "pydantic",
        "BaseModel = Field = None  # and none of the names that version 2 added",
        *command,
    )
    assert done.returncode == status
    assert "Cognizer needs pydantic>=2.6" in done.stderr and "-m pip install" in done.stderr


def test_so_is_a_missing_rosbags(run):
    source = "raise ModuleNotFoundError(name='rosbags')"
    done = run("rosbags", source, COGNIZER, "run", TASK, "--rig", RIG, "--bag", "drive")
    assert (done.returncode, "pip install 'rosbags>=" in done.stderr) == (2, True)
