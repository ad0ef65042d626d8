"""Runs task after task on the same nodes, and prints what their processes hold."""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from commands import children, isolate, nodes, processor_s, running, start
from faults.bench import Bench, Fault
from faults.cases import Case

from cognizer_ros import Session
from cognizer_ros.core.errors import CognizerError
from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.pty_instrument import PtyInstrument

_CASE, _STAGES = 24, 10
_MOST_GROWTH_MB, _MOST_HANDLES = 5.0, 2
"""From the end of the second stage, by when caches are full, to the end of the last."""
_MOVE = """claims: {creeps: {do: {speed: 0.001 m/s, for: 20 ms, until: abs(push_force) > 15 N},
  check: abs(tilt) < 5 deg}}"""


def bench(folder, stack):
    """Instant instruments. One board in five differs, and one run in fifty meets a restart."""
    case, rng = Case(_CASE, powered=True), random.Random(0)
    case.rig = case.rig.replace("200 ms", "0 ms").replace("20 ms", "0 ms")
    case.claims["claim 0"].keys.pop("hold", None)
    case.latency = dict.fromkeys(case.latency, 0.0)
    mock, good = Bench(case, _CASE, port=folder.joinpath), case.weights

    def respond(name, line):
        return mock.hear(name, line, time.monotonic())[0]

    def next_board():
        mock.forget_the_past()
        mock.faults = [Fault("restart", rng.randint(8, 20), 0, 0)] * (rng.random() < 0.02)
        other = {name: [w + rng.uniform(-9, 9) for w in each] for name, each in good.items()}
        case.weights = other if rng.random() < 0.2 else good

    for name in mock.names:
        stack.callback(PtyInstrument(folder / name, partial(respond, name)).unplug)
    (folder / "rig.yaml").write_text(mock.rig)
    return folder / "rig.yaml", case.task(30), next_board


def rover(folder, stack):
    """Each run is a short motion under a guard."""
    stack.enter_context(running(start("mock", "rover"))).stdout.readline()
    return shipped("config/rover.rig.yaml"), _MOVE, lambda: None


def holdings(pid):
    """Resident megabytes, open files and threads."""
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    handles = len([*Path(f"/proc/{pid}/fd").iterdir()])
    return int(status["VmRSS"].split()[0]) / 1024, handles, int(status["Threads"])


def soak(make_rig, runs, folder):
    """Returns the holdings of each process after each stage."""
    with ExitStack() as stack:
        rig, text, next_board = make_rig(folder, stack)
        (task := folder / "task.yaml").write_text(text)
        guardian, solver = children(stack.enter_context(nodes(rig)).pid)
        pids = {"client": os.getpid(), "solver": solver, "guardian": guardian}
        pids |= zip(("worker", "standby"), children(guardian), strict=False)
        session, stages, verdicts = stack.enter_context(Session()), [], Counter()
        for stage in range(1, _STAGES + 1):
            before_s = sum(map(processor_s, pids.values()))
            for _ in range(runs // _STAGES):
                next_board()
                try:
                    result = session.solve(task, accept="simulated")
                except CognizerError:  # the restart came while the instrument was being opened
                    verdicts["refused"] += 1
                else:
                    verdicts[result["verdict"] if result["safe"] else "not confirmed safe"] += 1
            each_ms = 1000 * (sum(map(processor_s, pids.values())) - before_s) * _STAGES / runs
            stages.append({name: holdings(pid) for name, pid in pids.items()})
            cells = (
                f"{n} {mb:.1f} MB, {f} files, {t} threads" for n, (mb, f, t) in stages[-1].items()
            )
            print(
                f"| {stage * runs // _STAGES} | {each_ms:.0f} ms of CPU | {' | '.join(cells)} |",
                flush=True,
            )
        print("verdicts:", dict(verdicts))
    return stages


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", choices=["bench", "rover"])
    parser.add_argument("runs", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(scratch)
        _, warm, *_, last = soak(globals()[options.rig], options.runs, Path(scratch))
    limits = _MOST_GROWTH_MB, _MOST_HANDLES, _MOST_HANDLES
    grown = [
        name
        for name in last
        if any(b - a > most for a, b, most in zip(warm[name], last[name], limits, strict=True))
    ]
    sys.exit(f"not flat: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main()
