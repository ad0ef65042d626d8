"""Prints what the written order costs beside `order: any`, on virtual time; see docs/speed.md.

The workloads are those of `compare.py`, whose claims are written grouped by state. Virtual time
leaves out the solver's own work, which `--cpu` gives instead.
"""

import argparse
import json
import tempfile
import time
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean, mean

from workloads import COMMAND_S, SERIAL, board

from cognizer_ros.drivers.base import Identity, Sample
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock
from cognizer_ros.store.ledger import Ledger

LINK_S = 0.0004
"""What a ROS call adds to each request, as `timings.py` measures it."""
ORDERS = {"written": False, "any": True}


class _Instrument:
    """One of a workload's instruments. All of them share `settings`."""

    def __init__(self, name, channels, values, settings):
        self._channels = {c.quantity: c for c in channels if c.device == name}
        self._command_s = min(COMMAND_S, *(channel.seconds for channel in channels))
        self._values, self._settings = values, settings

    def open(self, deadline):
        return Identity("ACME")

    def read(self, quantity, deadline):
        channel, settings = self._channels[quantity], self._settings
        deadline.sleep(channel.seconds)
        is_routed = not channel.relay_s or settings.get("relay") == quantity
        shown = channel.shows(self._values[quantity, int(settings.get("amps", 0))]) * is_routed
        return Sample(Decimal(text := f"{shown:.7f}"), text.encode())

    def write(self, setting, deadline):
        self._settings[setting.control] = setting.value
        deadline.sleep(2 * self._command_s)  # the command, and the query that acknowledges it
        return b""

    def close(self):
        pass


def play(workload, task, boards):
    """Test the boards in turn on one store, and yield each one's bench time and CPU time."""
    rig, channels = read_rig(Document("rig.yaml", workload.rig(Path()))).rig, workload.channels
    request = SolveRequest(task)
    with tempfile.TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger:
        for each in boards:
            settings = {}
            drivers = {
                name: _Instrument(name, channels, each.values, settings) for name in rig.devices
            }
            bench = VirtualBench(rig, drivers, VirtualClock())
            bench.delay = lambda call: LINK_S
            attempt = Attempt(ledger, request, request.bind(rig), bench.describe())
            started = time.process_time()
            report = bench.drive(attempt.run)
            cpu_s = time.process_time() - started
            cause = next((cause.claim for cause in report.causes), None)
            assert report.verdict.value == ("verified" if each.is_good else "refuted")
            assert cause in (each.causes or {None})
            ledger.finish(report.run, report)
            attempt.learn(report)
            ledger.leave(report.run)
            yield bench.clock.time, cpu_s


def bench_s(workload, *, any_order):
    """Return the mean time of the boards that follow the workload's history."""
    boards = [*workload.history, *workload.boards]
    played = [*play(workload, workload.task(any_order=any_order), boards)]
    return mean(seconds for seconds, _ in played[len(workload.history) :])


def many_claims(*, any_order):
    workload = board(101, 10_000, speed=50)
    return workload, workload.task(any_order=any_order)


def long_sweep(*, any_order):
    workload = board(101, 1, speed=50)
    task = json.loads(workload.task(any_order=any_order))
    task["claims"]["c0"]["sweep"] = {"volts": [round(1 + n / 200, 3) for n in range(2000)]}
    return workload, json.dumps(task)


LARGE = {"10,000 claims": many_claims, "a sweep of 2,000 points": long_sweep}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202])
    parser.add_argument("--orders", nargs="+", choices=ORDERS, default=[*ORDERS])
    parser.add_argument("--only", default="", help="workloads with this in their names")
    parser.add_argument("--cpu", action="store_true", help="time the solver on two large tasks")
    options = parser.parse_args()

    def figure(label, any_order):
        if options.cpu:
            workload, task = LARGE[label](any_order=any_order)
            return min(cpu_s for _, cpu_s in play(workload, task, workload.boards[:1] * 3))
        workloads = map(SERIAL[label], options.seeds)
        return geometric_mean(bench_s(workload, any_order=any_order) for workload in workloads)

    print(f"| workload | {' | '.join(options.orders)} |")
    for label in (each for each in (LARGE if options.cpu else SERIAL) if options.only in each):
        times = (f"{figure(label, ORDERS[order]):.3f} s" for order in options.orders)
        print(f"| {label} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
