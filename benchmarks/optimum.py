"""The planner's expected cost against the exact optimum, on virtual time; see docs/speed.md."""

import json
import random
from decimal import Decimal
from functools import cache
from itertools import combinations, permutations
from statistics import mean

from cognizer_ros.core.checks.parts import Part
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.settings import NO_SWEEP
from cognizer_ros.core.task import Policy
from cognizer_ros.core.world import World
from cognizer_ros.drivers.base import Identity, Sample
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task
from cognizer_ros.planning.experience import Experience, case_of
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock

SETTLES = {"a": (0.02, 0.3), "b": (0.02, 0.3)}
_BOARDS = 1e6


def least_expected_cost(start, moves):
    """`moves(situation)` yields each move's cost, with its outcomes as (chance, situation)."""

    @cache
    def least(situation):
        costs = (
            cost + sum(chance * least(then) for chance, then in outcomes)
            for cost, outcomes in moves(situation)
        )
        return min(costs, default=0)

    return least(start)


def least_comparisons(count):
    """To sort `count` items, summed over all their orders. A situation is a set of those."""
    orders = [*permutations(range(count))]
    answers = [
        sum(1 << bit for bit, order in enumerate(orders) if order[i] < order[j])
        for i, j in combinations(range(count), 2)
    ]

    def moves(left):
        for answer in answers:
            if 0 != left & answer != left:
                halves = (left & answer, left & ~answer)
                yield 1, [(half.bit_count() / left.bit_count(), half) for half in halves]

    return round(len(orders) * least_expected_cost((1 << len(orders)) - 1, moves))


class Instance:
    """Up to 12 independent checks on one instrument. A tree is a check's number, or a junction."""

    def __init__(self, family, seed):
        rng = random.Random(f"{family} {seed}")
        checks = range(rng.randint(6, 12))
        self.seconds = [10 ** rng.uniform(-2, 0) for _ in checks]
        self.settles = {name: round(rng.uniform(*span), 3) for name, span in SETTLES.items()}
        states = [(0, 0)]
        if family == "and-or trees":
            self.failing = [rng.uniform(0.05, 0.8) for _ in checks]
            tree = _tree(rng, [*checks], "and")
        else:
            self.failing = [10 ** rng.uniform(-2.5, -0.4) for _ in checks]
            tree = ("and", *checks)
        if family == "several states":
            states = rng.sample([(a, b) for a in range(3) for b in range(3)], rng.randint(2, 5))
        self.states = [rng.choice(states) for _ in checks]
        self.tree = tree

    def switching_s(self, old, new):
        return sum(s for s, a, b in zip(self.settles.values(), old, new, strict=True) if a != b)

    def optimum_s(self):
        def moves(situation):
            tree, state = situation
            for n in _leaves(tree):
                outcomes = [
                    (chance, (_given(tree, n, holds), self.states[n]))
                    for holds, chance in ((True, 1 - self.failing[n]), (False, self.failing[n]))
                ]
                yield self.switching_s(state, self.states[n]) + self.seconds[n], outcomes

        return least_expected_cost((self.tree, (0, 0)), moves)

    def planner_s(self):
        """Exactly: the real `Run` is played once for each path of its decision tree."""
        read = read_rig(Document("rig", self._rig()))
        task = read_task(Document("task", self._task()), read.rig)
        inquiry = Inquiry(task, read.rig, Policy(), World(read.rig))
        failures = {
            claim.unit.name: {
                case_of(leaf.check.quantities, inquiry.state(claim, NO_SWEEP)): (
                    self._chance(leaf) * _BOARDS,
                    _BOARDS,
                )
                for leaf in claim.unit.shape.leaves()
            }
            for claim in inquiry.objective
        }
        prices = {f"d.q{n}": s for n, s in enumerate(self.seconds)} | dict.fromkeys(
            ("d.", *self.settles), 0.0
        )
        total, ahead = 0.0, [()]
        while ahead:
            instrument = _Scripted(self, script := ahead.pop())
            bench = VirtualBench(read.rig, {"d": instrument}, VirtualClock())
            experience = Experience(prices, _BOARDS, failures)
            bench.drive(Run("run", task, bench.describe(), Policy(), experience=experience))
            total += instrument.chance * instrument.spent_s
            unscripted = range(len(script), instrument.count)
            ahead += [(*script, *[True] * (n - len(script)), False) for n in unscripted]
        return total

    def _chance(self, leaf: Part):
        return self.failing[int(leaf.check.quantities[0][1:])]

    def _rig(self):
        act = {
            name: {"command": "S {value}", "range": [0, 2], "safe": 0, "settle": f"{s} s"}
            for name, s in self.settles.items()
        }
        observe = {f"q{n}": {"query": "Q"} for n in range(len(self.seconds))}
        keys = {"driver": "serial", "port": "none", "identify": {"query": "I", "expect": "X"}}
        return json.dumps({"devices": {"d": keys | {"observe": observe, "act": act}}})

    def _task(self):
        claims = {
            f"c{number}": {
                "check": _text(part),
                "given": dict(zip(self.settles, self.states[_leaves(part)[0]], strict=True)),
            }
            for number, part in enumerate(self.tree[1:])
        }
        return json.dumps({"order": "any", "claims": claims})


class _Scripted:
    """Answers as `script` says, and then that all is well."""

    def __init__(self, instance, script):
        self.instance, self.script = instance, script
        self.count, self.chance, self.spent_s = 0, 1.0, 0.0
        self.state = dict.fromkeys(instance.settles, 0)

    def open(self, deadline):
        return Identity("X")

    def read(self, quantity, deadline):
        number, instance = int(quantity[1:]), self.instance
        holds = self.count >= len(self.script) or self.script[self.count]
        self.count += 1
        self.chance *= 1 - instance.failing[number] if holds else instance.failing[number]
        self.spent_s += instance.seconds[number] + self.owed_s
        self.owed_s = 0.0
        deadline.sleep(instance.seconds[number])
        return Sample(Decimal(holds), b"")

    owed_s = 0.0
    """Settling counts once a read follows it, since making safe is no part of the cost."""

    def write(self, setting, deadline):
        self.owed_s += self.instance.settles[setting.control] * (
            self.state[setting.control] != setting.value
        )
        self.state[setting.control] = setting.value
        return b""

    def close(self):
        pass


def _tree(rng, checks, junction):
    if len(checks) == 1:
        return checks[0]
    cuts = sorted(rng.sample(range(1, len(checks)), min(rng.randint(1, 2), len(checks) - 1)))
    other = "or" if junction == "and" else "and"
    parts = (checks[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    return (junction, *(_tree(rng, part, other) for part in parts))


def _leaves(tree):
    if isinstance(tree, tuple):
        return [n for part in tree[1:] for n in _leaves(part)]
    return [] if isinstance(tree, str) else [tree]


def _given(tree, check, holds):
    """What is left of it to settle. One that is settled is "true" or "false"."""
    if not isinstance(tree, tuple):
        return ("true" if holds else "false") if tree == check else tree
    deciding, neutral = ("false", "true") if tree[0] == "and" else ("true", "false")
    parts = [left for part in tree[1:] if (left := _given(part, check, holds)) != neutral]
    return deciding if deciding in parts else (tree[0], *parts) if parts else neutral


def _text(tree):
    if isinstance(tree, tuple):
        return "(" + f" {tree[0]} ".join(map(_text, tree[1:])) + ")"
    return f"q{tree} == 1"


FAMILIES = ("one state", "several states", "and-or trees")


def ratios(family, seeds):
    instances = (Instance(family, seed) for seed in seeds)
    return [instance.planner_s() / instance.optimum_s() for instance in instances]


if __name__ == "__main__":
    print("least comparisons to sort 3 to 6 items:", [*map(least_comparisons, range(3, 7))])
    for family in FAMILIES:
        found = ratios(family, range(1000, 1100))
        print(f"| {family} | {mean(found):.3f}× | {max(found):.2f}× |", flush=True)
