"""The pages that a newcomer follows, done as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COGNIZER

DOCS = Path(__file__).parents[1] / "docs"
STATUS = {"refuted": 1, "inconclusive": 3}


def follow(page, lab, **variables):
    """A block that starts with `# NAME` is saved, `sh` is run, and `text` is what that printed."""
    path = os.pathsep.join(
        (str(Path(COGNIZER).parent), str(Path(sys.executable).parent), os.environ["PATH"])
    )
    env = os.environ | {"PATH": path, "XDG_DATA_HOME": str(lab.folder / "home"), **variables}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
    for (kind, body), (next_kind, shown) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if kind == "sh" and body.startswith("cognizer mock"):
            command, _, copy = body.strip().partition(" | tee ")
            mock = lab.spawn(command.split(), env=env)  # no shell, so that the lab can stop it
            printed = mock.stdout.readline()
            assert printed, mock.stderr.read()
            lab.write(copy or "printed", printed)
        elif kind == "sh":
            shell = lab.spawn(["bash", "-ec", body], env=env, stdin=subprocess.DEVNULL)
            out, errors = shell.communicate()
            lines = shown.splitlines() if next_kind == "text" else []
            assert shell.returncode == (STATUS.get(lines[0].split()[0], 0) if lines else 0), (
                out + errors
            )
            assert {*map(alike, lines)} <= {*map(alike, out.splitlines())}, out
        elif kind != "text":
            lab.write(body.splitlines()[0].removeprefix("# "), body)


def alike(line):
    """Readings are noisy in their decimals."""
    return re.sub(r"\.\d+", "", " ".join(line.split()))


@pytest.mark.parametrize(
    ("page", "report", "said"),
    [
        ("bench", "rail.html", "verified after repair"),
        ("gazebo", "box.html", "This box can be moved"),
        ("robot", "parked.html", "The robot is parked with room ahead"),
    ],
)
def test_a_tutorial_ends_with_its_report(lab, request, page, report, said):
    if page == "gazebo":
        request.getfixturevalue("gazebo_installed")
    follow(f"tutorials/{page}.md", lab)
    assert said in (lab.folder / report).read_text()


def test_the_example_driver_installs_and_runs(lab):
    target = str(lab.folder / "home/site")
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "false"}  # false turns it on
    path = os.pathsep.join(filter(None, (target, os.environ.get("PYTHONPATH"))))
    follow("drivers.md", lab, PIP_TARGET=target, PYTHONPATH=path, **offline)
