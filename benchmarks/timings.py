"""Prints the figures of docs/limits.md. Run it with the Python that has Cognizer installed."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cognizer_ros
from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.pty_instrument import PtyInstrument
from cognizer_ros.sim.regulator import Parts

COGNIZER = Path(sys.executable).with_name("cognizer")
REGULATOR = shipped("config/regulator.task.yaml")


def start(*arguments):
    return subprocess.Popen([COGNIZER, *arguments], stdout=subprocess.PIPE, text=True)


def command_line(task, *options):
    return json.loads(start("run", task, "--json", *options).communicate()[0])


def median_seconds(repeats, solve, *arguments, **options):
    """Of the whole call, and of the budget that it spent."""
    samples = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = solve(*arguments, **options)
        samples.append((time.perf_counter() - started, result["spent_s"]))
        assert result["verdict"] == "verified", result
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def time_to_verdict(label, repeats, task, rig):
    accept = ("--accept", "simulated")
    own, spent = median_seconds(repeats, command_line, task, "--rig", rig, *accept)
    python, _ = median_seconds(repeats, cognizer_ros.solve, task, rig, accept="simulated")
    with start("up", "--rig", rig) as up:
        any(line.startswith("ready") for line in up.stdout)
        running, _ = median_seconds(repeats, command_line, task, *accept)
        up.terminate()
    print(f"| {label} | {spent:.3f} s | {own:.2f} s | {running:.2f} s | {python:.2f} s |")


def instant_claims(folder, count):
    rig, task = folder / "rig.yaml", folder / "task.yaml"
    rig.write_text(
        f"devices:\n  dmm:\n    driver: serial\n    port: {folder / 'port'}\n"
        "    identify: {query: '*IDN?', expect: ACME}\n    observe:\n"
        + "".join(
            f"      q{n}: {{query: 'M{n}?', unit: V, accuracy: 1 mV}}\n" for n in range(count)
        )
    )
    task.write_text(
        "claims:\n" + "".join(f"  c{n}: q{n} within 1 % of 1 V\n" for n in range(count))
    )
    return task, rig


def time_to_safe(generation, number, delay_s):
    """Signals the solver, its child or its grandchild while the load is in a slow read."""
    with closing(MockBench(Parts.load())) as bench:
        bench.rig.write_text(bench.rig.read_text().replace("baud: 115200", "timeout: 15 s"))
        load = bench.instruments["load"]
        respond = load.respond
        load.respond = lambda line: None if "MEAS" in line and bench.load_current else respond(line)
        run = start("run", REGULATOR, "--rig", bench.rig, "--accept", "simulated")
        while not bench.load_current:
            time.sleep(0.001)
        time.sleep(0.3 + delay_s)
        pid = run.pid
        for _ in range(generation):
            pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        started = time.perf_counter()
        os.kill(pid, number)
        while bench.load_current or bench.output or bench.volts or bench.limit != 0.1:
            time.sleep(0.001)
        elapsed = time.perf_counter() - started
        time.sleep(0.2)  # the instruments must still be there to confirm it
        run.send_signal(signal.SIGCONT)
        run.communicate()
        return elapsed


def main(folder):
    os.environ |= {"XDG_DATA_HOME": str(folder), "ROS_DOMAIN_ID": "59"}
    with closing(MockBench(Parts.load())) as bench:
        time_to_verdict("regulator example", 5, REGULATOR, bench.rig)
    PtyInstrument(folder / "port", lambda line: b"ACME\n" if line == "*IDN?" else b"1.0\n")
    for count, repeats in ((1, 9), (1000, 3), (10_000, 1)):
        time_to_verdict(f"claims: {count:,}", repeats, *instant_claims(folder, count))
    for label, generation, number in (
        ("SIGINT to `cognizer run`", 0, signal.SIGINT),
        ("SIGKILL to it", 0, signal.SIGKILL),
        ("SIGSTOP to it", 0, signal.SIGSTOP),
        ("SIGKILL to the guardian", 1, signal.SIGKILL),
        ("SIGKILL to the worker", 2, signal.SIGKILL),
    ):
        worst = max(time_to_safe(generation, number, 0.06 * turn) for turn in range(5))
        print(f"| {label} | {worst:.2f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
