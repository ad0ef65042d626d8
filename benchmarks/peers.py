"""The same test plan in OpenHTF, py_trees and plain threads.

Each takes a workload and a bench, builds its program once, and returns a function that tests one
board and gives whether it is good, and the cause. None confirms a failure or a command, and none
waits for the bench to settle in its safe state.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import openhtf as htf
import py_trees
import serial
from openhtf.output.callbacks import json_factory
from openhtf.util import console_output
from workloads import POWER

console_output.CLI_QUIET = True
_PER_TUNED_PHASE = 100


class SerialBench(ExitStack):
    """The ports stay open from board to board, and no setting is sent twice."""

    def __init__(self, workload, folder):
        super().__init__()
        self._controls, self._settings = workload.controls, {}
        self._ports = {
            name: self.enter_context(serial.Serial(str(folder / name), timeout=2))
            for name in workload.devices
        }

    def set_up(self, amps):
        for name, value in (POWER | {"amps": amps}).items() if self._controls else ():
            self._set(*self._controls[name], name, value)

    def read(self, channel):
        if channel.relay_s:
            self._set(channel.device, channel.relay_s, "relay", channel.quantity)
        port = self._ports[channel.device]
        port.write(f"{channel.quantity}?\n".encode())
        return float(port.readline())

    def tear_down(self):
        for name, (device, _) in reversed(self._controls.items()):
            self._set(device, 0, name, 0)
        self._settings.clear()

    def _set(self, device, settle_s, name, value):
        if self._settings.get(name, 0) != value:
            self._ports[device].write(f"{name} {value}\n".encode())
            self._settings[name] = value
            time.sleep(settle_s)


def adequate(claim):
    """The quickest channel with the customary 4:1 ratio of tolerance to uncertainty."""
    fit = [c for c in claim.channels if 4 * c.accuracy <= claim.tolerance]
    return min(fit or claim.channels[-1:], key=lambda channel: channel.cost_s)


def by_setup(claims):
    groups = {}
    for claim in claims:
        groups.setdefault(claim.amps, []).append(claim)
    return groups


def holds(claim, value):
    return claim.low <= value <= claim.high


def _cause(claim, measure):
    return next((k.name for k in claim.assumes if not holds(k, measure(k))), None)


def _openhtf(phases, measure, bench, folder):
    """`phases` is a list of lists of claims."""
    found = {}

    def phase(claims):
        @htf.PhaseOptions(name=claims[0].name)
        @htf.measures(*(htf.Measurement(c.name).in_range(c.low, c.high) for c in claims))
        def run(test):
            bench.set_up(claims[0].amps)
            for claim in claims:
                test.measurements[claim.name] = value = measure(claim)
                if not holds(claim, value):
                    found["cause"] = _cause(claim, measure)
                    return htf.PhaseResult.STOP
            return htf.PhaseResult.CONTINUE

        return run

    def tear_down(test):
        bench.tear_down()

    test = htf.Test(htf.PhaseGroup(main=[*map(phase, phases)], teardown=[tear_down]))
    test.configure(stop_on_first_failure=True)
    test.add_output_callbacks(json_factory.OutputToJSON(str(folder / "openhtf.json")))
    return lambda: (test.execute(test_start=lambda: "board"), found.pop("cause", None))


def openhtf_grouped(workload, bench, folder):
    phases = [[claim] for claims in by_setup(workload.claims).values() for claim in claims]
    return _openhtf(phases, lambda claim: bench.read(adequate(claim)), bench, folder)


def openhtf_tuned(workload, bench, folder):
    """It is told the true share of faults of each claim, and has few phases and guard bands."""

    def tried(claim):
        able = [channel for channel in claim.channels if channel.accuracy < claim.tolerance]
        return sorted(able or claim.channels, key=lambda channel: channel.cost_s)

    def measure(claim):
        for channel in tried(claim):
            value = bench.read(channel)
            if len({holds(claim, value * (1 + side * channel.accuracy)) for side in (-1, 1)}) == 1:
                break
        return value

    def promise(claims):
        return -sum(c.weight for c in claims) / (1e-4 + sum(tried(c)[0].cost_s for c in claims))

    groups = [*by_setup(workload.claims).values()]
    if not all(board.is_good for board in workload.boards):
        groups = [sorted(g, key=lambda c: promise([c])) for g in sorted(groups, key=promise)]
    size = _PER_TUNED_PHASE
    phases = [group[at : at + size] for group in groups for at in range(0, len(group), size)]
    return _openhtf(phases, measure, bench, folder)


def behaviour_tree(workload, bench, folder):
    status, found = py_trees.common.Status, {}

    def measure(claim):
        return bench.read(adequate(claim))

    class Check(py_trees.behaviour.Behaviour):
        def __init__(self, claim):
            super().__init__(claim.name)
            self.claim = claim

        def update(self):
            bench.set_up(self.claim.amps)
            if holds(self.claim, measure(self.claim)):
                return status.SUCCESS
            found["cause"] = _cause(self.claim, measure)
            return status.FAILURE

    groups = [
        py_trees.composites.Sequence(f"at {amps}", memory=True, children=[*map(Check, claims)])
        for amps, claims in by_setup(workload.claims).items()
    ]
    root = py_trees.composites.Sequence("board", memory=True, children=groups)

    def test():
        root.tick_once()
        bench.tear_down()
        return root.status is status.SUCCESS, found.pop("cause", None)

    return test


def threads(workload, bench, folder):
    """As QCoDeS reads: all that a set-up needs, with one thread for each instrument."""
    pool = bench.enter_context(ThreadPoolExecutor(len(workload.devices)))

    def failing(claims):
        queues = {}
        for claim in claims:
            queues.setdefault((channel := adequate(claim)).device, []).append((claim, channel))

        def work(queue):
            return [claim for claim, channel in queue if not holds(claim, bench.read(channel))]

        return [claim for failed in pool.map(work, queues.values()) for claim in failed]

    def test():
        try:
            for amps, claims in by_setup(workload.claims).items():
                bench.set_up(amps)
                if failed := failing(claims):
                    return False, next((k.name for k in failing(failed[0].assumes)), None)
            return True, None
        finally:
            bench.tear_down()

    return test


PEERS = {
    "OpenHTF, grouped": openhtf_grouped,
    "OpenHTF, tuned": openhtf_tuned,
    "py_trees": behaviour_tree,
    "threads": threads,
}
