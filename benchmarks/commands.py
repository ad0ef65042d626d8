"""Running and timing the installed command."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cognizer_ros

COGNIZER = Path(sys.executable).with_name("cognizer")


def isolate(folder=None):
    """On this machine alone, with its stores in `folder`, and compiled as an install leaves it."""
    os.environ.setdefault("ROS_DOMAIN_ID", "59")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if folder:
        os.environ |= dict.fromkeys(("XDG_DATA_HOME", "XDG_STATE_HOME"), str(folder))
    compileall.compile_dir(Path(cognizer_ros.__file__).parent, quiet=1)


def start(*arguments):
    return subprocess.Popen([COGNIZER, *arguments], stdout=subprocess.PIPE, text=True)


def command_line(task, *options):
    return json.loads(start("run", task, "--json", *options).communicate()[0])


@contextmanager
def running(process):
    with process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def nodes(rig):
    with running(start("up", "--rig", rig)) as up:
        any(line.startswith("ready") for line in up.stdout)
        yield up


def children(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def median_seconds(repeats, solve, *arguments, **options):
    """Of the whole call, and of the budget that it spent."""
    samples = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = solve(*arguments, **options)
        samples.append((time.perf_counter() - started, result["spent_s"]))
        assert result["verdict"] == "verified", result
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def processor_s(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
