"""Prints how soon the mock bench is safe after a signal, for docs/safety.md."""

import os
import signal
import tempfile
import time
from contextlib import closing

from commands import children, isolate, start

from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts

REGULATOR = shipped("config/regulator.task.yaml")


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
            (pid,) = children(pid)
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
    isolate(folder)
    for label, generation, number in (
        ("SIGINT to `cognizer run`", 0, signal.SIGINT),
        ("SIGKILL to it", 0, signal.SIGKILL),
        ("SIGSTOP to it", 0, signal.SIGSTOP),
        ("SIGKILL to the guardian", 1, signal.SIGKILL),
        ("SIGKILL to the worker", 2, signal.SIGKILL),
        ("SIGSTOP to the worker", 2, signal.SIGSTOP),
    ):
        worst = max(time_to_safe(generation, number, 0.06 * turn) for turn in range(5))
        print(f"| {label} | {worst:.2f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
