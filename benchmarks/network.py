"""Prints the figures of docs/network.md. It needs root. Name sections to run only those."""

import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import fleet
from commands import COGNIZER, children, processor_s
from machines import machines, stop

from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts

REGULATOR = shipped("config/regulator.task.yaml")
SUBNET = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def finish(run):
    result = json.loads(run.communicate()[0])
    return run.returncode, result


@contextmanager
def remote_bench(**link):
    """The mock bench on one machine, and the solver on another."""
    with closing(MockBench(Parts.load(), seed=1)) as bench, machines(2) as (here, there):
        vars(there).update(link)
        there.up("--rig", bench.rig, "--network", "--no-solver")
        here.up("--network")
        yield bench, here, there


def exposure(folder):
    for options, environment in (
        ((), {}),
        ((), SUBNET),
        ((), {"ROS_LOCALHOST_ONLY": "1"}),
        (("--network",), {}),
    ):
        with closing(MockBench(Parts.load())) as bench, machines(2) as (here, there):
            here.up("--rig", bench.rig, *options, **environment)
            assert finish(here.run(REGULATOR, *options))[0] == 0
            sockets = [line.split() for line in here.output("ss", "-tulnH").splitlines()]
            statuses = [
                finish(there.run(REGULATOR, "--network", **peer))[0]
                for peer in ({}, {"ROS_STATIC_PEERS": here.address})
            ]
            row(options, environment, sorted(f"{s[0]} {s[4]}" for s in sockets), statuses)


def links(folder):
    for label, link in (
        ("clean", {}),
        ("20 ms round trip", {"delay_s": 0.01}),
        ("200 ms round trip", {"delay_s": 0.1}),
        ("20 ms, 5 % lost", {"delay_s": 0.01, "loss": 0.05}),
        ("20 ms, 20 % lost", {"delay_s": 0.01, "loss": 0.2}),
        ("clocks a day ahead", {"wall_ahead_s": 86400, "steady_ahead_s": 86400}),
        ("time of day a day behind", {"wall_ahead_s": -86400}),
    ):
        with remote_bench(**link) as (_, here, _):
            began = time.monotonic()
            while finish(here.run(REGULATOR, "--network"))[0] and time.monotonic() < began + 120:
                pass
            found_s = time.monotonic() - began
            runs = [finish(here.run(REGULATOR, "--network")) for _ in range(5)]
            spent = [result["spent_s"] for status, result in runs if status == 0] or [0]
            others = [(s, r.get("reason") or r["error"]) for s, r in runs if s]
            times = (f"{s:.2f} s" for s in (found_s, statistics.median(spent), max(spent)))
            row(label, f"{5 - len(others)} of 5", *times, others)


def prices(folder):
    """Two instruments read one quantity: in 30 ms beside the solver, and at once on the other."""
    with (
        fleet.gauge(folder, "near", 0.03) as near,
        fleet.gauge(folder, "far", 0.0) as far,
        machines(2) as (here, there),
    ):
        there.up("--rig", far, "--network", "--no-solver")
        here.up("--rig", near, "--network")
        (task := folder / "task.yaml").write_text("check: level > 0.5 V")
        for _ in range(3):  # until it has found both, and read each
            finish(here.run(task, "--network"))
        for round_trip_s in (0, 0.1, 0):
            there.delay_s = round_trip_s / 2
            (decision,) = finish(here.run(task, "--network"))[1]["decisions"]
            priced = (f"{o['channel']} {o['price_s']:.3f} s" for o in decision["options"][:2])
            row(f"{round_trip_s} s", *priced, decision["channel"])


def partition(folder):
    for cut_s in (0.5, 3, 60):
        with remote_bench(delay_s=0.01) as (bench, here, there):
            run = here.run(REGULATOR, "--network")
            while bench.volts != 9 or not bench.output:
                time.sleep(0.001)
            there.loss, cut_at, safe_s = 1.0, time.monotonic(), None
            while run.poll() is None:
                is_cut = time.monotonic() - cut_at < cut_s
                there.loss = float(is_cut)
                if is_cut and not (safe_s or bench.output or bench.volts or bench.load_current):
                    safe_s = round(time.monotonic() - cut_at, 2)
                time.sleep(0.001)
            ended_s, there.loss = time.monotonic() - cut_at, 0.0
            status, result = finish(run)
            after = finish(here.run(REGULATOR, "--network"))[0]
            row(
                cut_s,
                safe_s,
                f"{ended_s:.1f} s",
                status,
                result["verdict"],
                result["unsafe"],
                after,
            )


def robot(folder):
    """The mock rover and its devices on one machine, and the solver on another."""
    preflight = shipped("config/preflight.task.yaml")
    with machines(2) as (here, there):
        assert there.spawn(COGNIZER, "mock", "rover").stdout.readline()
        there.up("--rig", shipped("config/rover.rig.yaml"), "--network", "--no-solver")
        here.up("--network")
        for there.delay_s, there.loss in ((0.01, 0), (0.1, 0), (0.01, 0.05), (0.01, 0.2)):
            runs = [finish(here.run(preflight, "--network")) for _ in range(3)]
            row(
                2 * there.delay_s, there.loss, [(s, r.get("reason") or r["error"]) for s, r in runs]
            )


def size(folder):
    """50 instruments of 20 channels and a control each."""
    task = fleet.task(folder, range(50), 20)
    for apart in (0, 1, 5):
        with ExitStack() as stack:
            shares = [range(n, 50, apart or 1) for n in range(apart or 1)]
            rigs = [stack.enter_context(fleet.rig(folder, share, 20)) for share in shares]
            here, *others = stack.enter_context(machines(1 + apart))
            options = ["--network"] * bool(apart)
            began = time.monotonic()
            ups = [
                m.up("--rig", r, "--network", "--no-solver")
                for m, r in zip(others, rigs, strict=False)
            ]
            ups.append(here.up(*(options or ("--rig", rigs[0]))))
            seconds, spent = [], []
            for _ in range(4):
                status, result = finish(here.run(task, *options))
                if status:
                    print(status, result.get("error") or result["reason"])
                seconds.append(time.monotonic() - began)
                spent.append(result.get("spent_s", 0))
                began = time.monotonic()
            processes = [pid for up in ups for pid in _family(up.pid)]
            busy_s = -sum(map(processor_s, processes))
            time.sleep(5)
            busy_s += sum(map(processor_s, processes))
            times = (seconds[0], statistics.median(seconds[1:]), statistics.median(spent[1:]))
            memory = sum(map(_megabytes, processes))
            row(apart, *(f"{s:.2f} s" for s in times), f"{memory:.0f} MB", f"{busy_s / 5:.1%}")
            for up in reversed(ups):
                stop(up)


def _family(pid):
    return [pid, *(each for child in children(pid) for each in _family(child))]


def _megabytes(pid):
    """With shared pages divided among those who share them."""
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024


if __name__ == "__main__":
    for section in (exposure, links, prices, partition, robot, size):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(section.__name__)
            with tempfile.TemporaryDirectory() as scratch:
                section(Path(scratch))
