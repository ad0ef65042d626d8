"""Time to verdict, side by side with the peers. `make benchmark` runs it; see docs/speed.md."""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean, mean

from commands import isolate, running, start
from instruments import instruments
from peers import PEERS, SerialBench
from preflight import Preflight, RoverBench
from workloads import SERIAL

import cognizer_ros

WORKLOADS = SERIAL | {"rover pre-flight": Preflight}
OURS, FIRST, LIMIT, GROUPED = "Cognizer", "first run", "limit", "OpenHTF, grouped"


@contextmanager
def rover(workload, folder):
    with running(start("mock", "rover")) as mock:
        mock.stdout.readline()
        yield lambda board: None


def timed(test, boards, fit, wrong):
    """The mean time. Each wrong verdict or cause is added to `wrong`."""
    times = []
    for board in boards:
        fit(board)
        started = time.perf_counter()
        is_good, cause = test()
        times.append(time.perf_counter() - started)
        if is_good is not board.is_good or cause not in (board.causes or {None}):
            wrong.append((is_good, cause))
    return mean(times)


def race(workload, folder, wrong):
    world, bench = (
        (rover, RoverBench) if isinstance(workload, Preflight) else (instruments, SerialBench)
    )
    (rig := folder / "rig.yaml").write_text(workload.rig(folder))
    (task := folder / "task.yaml").write_text(workload.task())
    times = {}
    with world(workload, folder) as fit, cognizer_ros.Session(rig) as session:

        def ours():
            result = session.solve(task, accept="simulated", store=folder)
            is_good = {"verified": True, "refuted": False}.get(result["verdict"])
            return is_good, next((cause["claim"] for cause in result["causes"]), None)

        times[FIRST] = timed(ours, workload.history[:1], fit, wrong[OURS])
        if workload.history[1:]:
            timed(ours, workload.history[1:], fit, wrong[OURS])
        times[OURS] = timed(ours, workload.boards, fit, wrong[OURS])
    for name in PEERS:
        with world(workload, folder) as fit, bench(workload, folder) as connected:
            test = PEERS[name](workload, connected, folder)
            times[name] = timed(test, workload.boards, fit, wrong[name])
    if workload.controls and workload.boards[0].is_good:
        times[LIMIT] = mean(map(workload.limit_s, workload.boards))
        times["safe limit"] = times[LIMIT] + workload.safe_start_s
        times["first limit"] = workload.limit_s(workload.history[0])
    return times


def report(results, wrong):
    def over(rows, figure):
        return geometric_mean(map(figure, rows))

    def against_best(times):
        return min(times[name] for name in PEERS) / times[OURS]

    def against_grouped(times):
        return times[GROUPED] / times[OURS]

    print(f"| workload | {OURS} | {' | '.join(PEERS)} | against grouped | against the best |")
    for label, rows in results.items():
        times = (f"{geometric_mean(row[name] for row in rows):.2f} s" for name in (OURS, *PEERS))
        ratios = (f"{over(rows, figure):.2f}×" for figure in (against_grouped, against_best))
        print(f"| {label} | {' | '.join((*times, *ratios))} |")
    every = [row for rows in results.values() for row in rows]
    print(f"against grouped OpenHTF: {over(every, against_grouped):.2f}×")
    print(f"against the best peer: {over(every, against_best):.2f}×")
    print(f"against the best peer, at worst: {min(map(against_best, every)):.2f}×")
    for label, rows in results.items():
        line = f"{label}: first run {over(rows, lambda t: t[FIRST]):.2f} s"
        if LIMIT in rows[0]:
            known = over(rows, lambda t: t[OURS] / t[LIMIT])
            first = over(rows, lambda t: t[FIRST] / t["first limit"])
            line += f"; {known:.2f}× the limit, and {first:.2f}× on the first run"
            safe = over(rows, lambda t: t[OURS] / t["safe limit"])
            line += f"; {safe:.2f}× with the start from safe counted in"
            line += f"; grouped OpenHTF {over(rows, lambda t: t[GROUPED] / t[LIMIT]):.2f}×"
        print(line)
    print(f"wrong verdicts or causes: { {name: len(each) for name, each in wrong.items()} }")


def plot(results, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(8, 4.5), layout="constrained")
    for name, marker in zip(PEERS, "os^D", strict=True):
        ratios = [geometric_mean(t[name] / t[OURS] for t in rows) for rows in results.values()]
        axes.scatter(ratios, [*results], label=name, marker=marker, alpha=0.75)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over Cognizer's; left of 1, the peer is faster")
    axes.set_xticks(ticks := [0.25, 0.5, 1, 2, 4, 8], [f"{tick:g}×" for tick in ticks])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202])
    parser.add_argument("--only", default="", help="workloads with this in their names")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    isolate()
    results, wrong = {}, {name: [] for name in (OURS, *PEERS)}
    for label in (label for label in WORKLOADS if options.only in label):
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as scratch:
                times = race(WORKLOADS[label](seed), Path(scratch), wrong)
            results.setdefault(label, []).append(times)
            print(label, seed, {name: round(s, 3) for name, s in times.items()}, flush=True)
    report(results, wrong)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
