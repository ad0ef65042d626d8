"""Exit status 1 is a verdict. No other way of ending gives it."""

import json
import os
import subprocess
import sys

import pytest
from conftest import COGNIZER, SIMULATED, TASK, eventually
from stores import sql

RIG = "devices: {sheet: {driver: store, file: v.csv, where: {part: A}, observe: {v: {unit: V}}}}"
RUN = "run passes.yaml --rig rig.yaml --store store"
NEEDING_ROS = [RUN, "run passes.yaml", "up --rig rig.yaml", "attend", "scan", "demo", "mock rover"]


@pytest.fixture
def shell(tmp_path):
    files = {"rig.yaml": RIG, "v.csv": "part,v\nA,5 V\n"}
    files |= {"passes.yaml": "check: v > 1 V", "fails.yaml": "patterns: []\ncheck: v > 9 V"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(words, before="", **keys):
        command = ["bash", "-c", f'{before} exec "$0" {words}', COGNIZER]
        keys.setdefault("stdout", subprocess.PIPE)
        # The limit only turns a hang into a failure.
        return subprocess.run(
            command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, timeout=120, **keys
        )

    return run


@pytest.mark.parametrize(
    ("before", "named"),
    [
        ("ROS_DOMAIN_ID=233", "from 0 to 232"),
        ("ROS_DOMAIN_ID=left", "from 0 to 232"),
        ("RMW_IMPLEMENTATION=rmw_absent_cpp", "cannot load"),
        ("ulimit -v 300000;", "ulimit -v"),
        ("ulimit -d 100000;", "ulimit -d"),
    ],
)
def test_an_environment_that_ros_cannot_start_in_is_named(shell, before, named):
    for words in NEEDING_ROS:
        done = shell(words, before)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert named in done.stderr
    assert named in json.loads(shell(f"{RUN} --json", before).stdout)["error"]


def test_a_run_fits_in_the_least_memory_that_is_accepted_and_a_report_in_less(shell):
    assert shell(RUN, "ulimit -v 1048576; RMW_IMPLEMENTATION=rmw_fastrtps_cpp").returncode == 0
    for kind, status in (("html", 0), ("mcap", 2)):
        done = shell(f"report last -o r.{kind} --store store", "ulimit -v 300000;")
        assert done.returncode == status, done.stderr


def test_output_that_is_lost_is_no_verdict(shell, tmp_path):
    stored = (f"{words} --store store" for words in ("runs", "yield", "audit last", "report last"))
    for words in (f"{RUN} --json", *stored, "schema rig", "--help", "completion bash"):
        done = shell(f"{words} > /dev/full")
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), (words, done.stderr)
        assert "cannot be written: No space left" in done.stderr
    assert sql(tmp_path / "store", "SELECT verdict FROM runs") == [("verified",)]
    assert shell("runs --store store >&-").returncode == 2
    assert shell("run absent.yaml --rig rig.yaml --json > /dev/full 2>&1").returncode == 2
    assert shell(f"{RUN} 2> /dev/full").returncode == 0


def test_a_reader_that_has_left_does_not_change_the_status(shell):
    reading, writing = os.pipe()
    os.close(reading)
    expected = {RUN: 0, RUN.replace("passes", "fails"): 1, "yield --store store": 0}
    expected |= {"schema rig": 0, "--help": 0, "check absent.yaml": 2}
    with os.fdopen(writing, "wb") as pipe:
        found = {words: shell(f"{words} 2>&1", stdout=pipe).returncode for words in expected}
    assert found == expected


def test_no_further_unit_is_tested_once_a_result_was_lost(shell, tmp_path):
    assert shell(f"{RUN} --loop --json > /dev/full", input="A\nB\nC\n").returncode == 2
    assert sql(tmp_path / "store", "SELECT subject FROM runs") == [("A",)]


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [
        ("ctypes.CDLL(None).exit(1)", 70, "library ended the process"),
        ("sys.exit(1)", 70, "SystemExit"),
        ("raise click.Abort", 3, "interrupted"),
    ],
)
def test_a_library_cannot_choose_the_status(shell, tmp_path, ending, status, said):
    (tmp_path / "yaml.py").write_text(f"import click, ctypes, sys\n{ending}")
    done = shell(f"{RUN} --json", f"PYTHONPATH={tmp_path}")
    assert (done.returncode, said in json.loads(done.stdout)["error"]) == (status, True)


def test_the_bench_is_made_safe_when_a_library_ends_the_command_in_mid_run(lab):
    program = """
import ctypes, os, threading
from cognizer_ros.cli.main import main
threading.Thread(target=lambda: os.read(0, 1) and ctypes.CDLL(None).exit(1), daemon=True).start()
main()
"""
    stalled = lab.stall_under_load()
    words = ["run", TASK, "--rig", lab.bench.rig, "--store", lab.store, *SIMULATED]
    with subprocess.Popen(
        [sys.executable, "-c", program, *words], stdin=subprocess.PIPE
    ) as process:
        assert stalled.wait(60) and not lab.is_safe()
        process.communicate(b"!", timeout=60)
    assert process.returncode == 70
    eventually(lab.is_safe)


@pytest.mark.parametrize(("inside", "status"), [("hang()", 3), ("pass", 0)])
def test_the_verdicts_status_is_given_even_if_leaving_ros_hangs(inside, status):
    program = f"""
import ctypes, time
from cognizer_ros.cli.native_exit import exiting_after
hang = ctypes.PyDLL(None).pause  # holds the GIL, as Fast DDS does
with exiting_after(1, 3):
    {inside}
time.sleep(1.5)
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == status
