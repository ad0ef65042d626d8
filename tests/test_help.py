"""`--help`, and completion in a shell."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from conftest import COGNIZER
from stores import restore

from cognizer_ros.cli.completers import FAULTS
from cognizer_ros.cli.main import main
from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim import scenes


def paths(command, *path):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from paths(inner, *path, name)


def offered(line):
    *words, begun = line.split(" ")
    items = ShellComplete(main, {}, "cognizer", "").get_completions(words, begun)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


@pytest.mark.parametrize("path", [*paths(main)], ids=" ".join)
def test_each_command_has_examples_that_it_would_accept(path):
    shown = CliRunner().invoke(main, [*path, "--help"]).output.replace("\\\n", "")
    examples = re.findall(r"^ +cognizer (.*)", shown.partition("Example")[2], re.M)
    assert examples and not re.search(r"\.\.\.$", shown.partition("Commands:")[2], re.M)
    for example in examples:
        words, command = shlex.split(example.partition(">")[0], comments=True), main
        assert words[: len(path)] == [*path]
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context("cognizer", [word for word in words if word != "--network"])


def test_help_loads_none_of_the_work():
    script = "import sys, cognizer_ros.cli.main; print({'pydantic', 'rclpy', 'rich', 'sqlite3'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ru", ["run", "runs"]),
        ("run ", ["<file>"]),
        ("run t.yaml --ba", ["--bag"]),
        ("run t.yaml --bag ", ["<file>"]),
        ("run t.yaml --store ", ["<dir>"]),
        ("run t.yaml --accept s", ["simulated"]),
        ("probe /dev/tty", ["<file>"]),
        ("mock g", ["gazebo"]),
        ("mock --fault lo", ["lossy-lead"]),
        ("mock gazebo --fault lo", ["loose-box"]),
        ("demo buck --fault lo", ["lossy-inductor"]),
        ("report last --format j", ["junit", "json"]),
        ("audit --store /nowhere ", ["last"]),
    ],
)
def test_what_is_offered(line, expected):
    assert offered(line) == expected


def test_stored_runs_are_offered_newest_first(tmp_path):
    last, *runs = offered(f"report --store {restore(2, tmp_path / 'store')} ")
    assert (last, len(runs) > 1, runs) == ("last", True, sorted(runs, reverse=True))


def test_the_faults_offered_are_those_of_the_simulators():
    bench, buck = (
        yaml.safe_load(shipped(f"hardware/circuits/{name}.yaml").read_text())
        for name in ("regulator", "buck.faults")
    )
    assert {"bench": [*bench["faults"]], "rover": [*scenes.FAULTS], "buck": [*buck]} == FAULTS


PRESS_TAB = {
    "bash": 'eval "$(cognizer completion bash)"; COMP_WORDS=(cognizer mock g); COMP_CWORD=2; '
    '_cognizer_completion cognizer; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() {}; compadd() { print ${(P)@[-1]} }; eval "$(cognizer completion zsh)"; '
    "words=(cognizer mock g); CURRENT=3; _cognizer_completion",
    "fish": "cognizer completion fish | source; complete --do-complete 'cognizer mock g'",
}


@pytest.mark.parametrize("shell", PRESS_TAB)
def test_a_shell_completes(shell, tmp_path):
    assert "_COGNIZER_COMPLETE" in CliRunner().invoke(main, ["completion", shell]).output
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    env = os.environ | {
        "PATH": f"{Path(COGNIZER).parent}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
    }
    assert subprocess.check_output([shell, "-c", PRESS_TAB[shell]], env=env, text=True).split() == [
        "gazebo"
    ]
