"""A kind of task with the physics behind it, and the episodes that are drawn from one."""

import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig

FAULT_COUNTS = {0: 0.3, 1: 0.5, 2: 0.2}
DEAD_SENSOR = 0.15
COMMON_FAULTS, THEIR_SHARE = 0.2, 0.8
LIGHT_LOAD = "load draws less"
"""It breaks nothing, but may hide what would."""


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    rig_text: str
    task: str
    seconds: dict
    """By device, what a reading takes."""
    parts: dict
    """By parameter, its range in a healthy unit."""
    faults: dict
    """By name, a parameter and its range then. Each range starts where it barely matters."""
    physics: Callable
    """From the parameters, the settings in effect and the motions so far, every true value."""
    holds: Callable
    """From the parameters and the remedies, whether the objective is true. `None`: not fair."""
    blames: dict
    """By claim, the faults for which it is the right cause."""
    setpoints: tuple = ()
    """The faults that are set-points which lie."""
    repair: bool = False
    permit: dict = field(default_factory=dict)
    """For each control, the range from safe to the values that the task sets."""

    @cached_property
    def free_task(self):
        """The task with `order: any`, which suits subjects without memory, and with `permit`."""
        return self._task_with(order="any", permit=self.permit)

    @cached_property
    def default_task(self):
        """The task in the written order, with patterns that may only look."""
        return self._task_with(order="written", permit={})

    def _task_with(self, **keys):
        return json.dumps(Document("task.yaml", self.task).data | keys, indent=1)

    @cached_property
    def rig(self):
        return read_rig(Document("rig.yaml", self.rig_text)).rig

    @cached_property
    def channels(self):
        return {c.name: c for each in self.rig.channels.values() for c in each}

    @cached_property
    def nominal(self):
        return {name: (low + high) / 2 for name, (low, high) in self.parts.items()}


@dataclass(frozen=True)
class Episode:
    """One unit on the bench. The solver is shown none of this."""

    scenario: Scenario
    seed: str
    healthy: dict
    faults: dict = field(default_factory=dict)
    """By name, the value of its parameter."""
    dead: str = ""
    """A channel that gives no value."""
    liar: str = ""
    """A channel that breaks its stated accuracy."""

    def parts(self, without=()):
        kept = (name for name in self.faults if name not in without)
        return self.healthy | {self.scenario.faults[name][0]: self.faults[name] for name in kept}


def fault_mix(scenario, seed, *, changed=False):
    """A fifth of the faults make four fifths of all. After a change, it is another fifth."""
    names, count = [*scenario.faults], max(1, round(COMMON_FAULTS * len(scenario.faults)))
    harmful = [name for name in names if name != LIGHT_LOAD]
    common = random.Random(f"{scenario.name} {seed}").sample(harmful, 2 * count)[changed::2]
    rare = (1 - THEIR_SHARE) / (len(names) - count)
    return {name: THEIR_SHARE / count if name in common else rare for name in names}


def draw(scenario, seed, mix, *, lying=False):
    """Any unit, on a bench where a sensor may be dead."""
    rng = random.Random(seed := f"{scenario.name} {seed}")
    (count,) = rng.choices([*FAULT_COUNTS], FAULT_COUNTS.values())
    healthy, faults = _unit(scenario, rng, mix, count)
    channels = [*scenario.channels]
    dead = rng.choice(channels) if rng.random() < DEAD_SENSOR else ""
    numeric = [name for name in channels if not scenario.channels[name].choices and name != dead]
    return Episode(scenario, seed, healthy, faults, dead, rng.choice(numeric) if lying else "")


def draw_broken(scenario, seed, mix):
    """A unit with one fault that breaks the objective, on a sound bench."""
    rng = random.Random(seed := f"{scenario.name} {seed}")
    while True:
        episode = Episode(scenario, seed, *_unit(scenario, rng, mix, 1))
        if scenario.holds(episode.parts(), {}) is False:
            return episode


def draw_healthy(scenario, seed):
    rng = random.Random(seed := f"{scenario.name} {seed}")
    return Episode(scenario, seed, *_unit(scenario, rng, {}, 0))


def _unit(scenario, rng, mix, count):
    healthy = {name: rng.uniform(*span) for name, span in scenario.parts.items()}
    faults = {}
    while len(faults) < count:
        (name,) = rng.choices([*mix], mix.values())
        parameter, low, high = scenario.faults[name]
        if all(scenario.faults[other][0] != parameter for other in faults):
            faults[name] = low and math.exp(rng.uniform(math.log(low), math.log(high)))
    return healthy, faults


def device(observe=None, act=None, **keys):
    """A rig file's entry. Its driver is never started, so its commands are only placeholders."""
    return {
        "driver": "serial",
        "identify": {"query": "*IDN?", "expect": "ACME"},
        "observe": {name: {"query": f"{name}?"} | q for name, q in (observe or {}).items()},
        "act": {
            name: each if "choices" in each else {"command": "SET {value}"} | each
            for name, each in (act or {}).items()
        },
        **keys,
    }


def control(unit, most, **keys):
    return {"unit": unit, "range": [f"0 {unit}", f"{most} {unit}"], "safe": f"0 {unit}", **keys}


def rig_text(**devices):
    ported = {name: keys | {"port": f"/virtual/{name}"} for name, keys in devices.items()}
    return json.dumps({"devices": ported}, indent=1)


def multiplexed(quantities, accuracy):
    """A precise meter that reaches each voltage through a relay."""
    relay = {"choices": {name: f"ROUT {name}" for name in ("none", *quantities)}}
    return device(
        {q: {"unit": "V", "accuracy": accuracy, "via": {"relay": q}} for q in quantities},
        {"relay": relay | {"safe": "none", "settle": "20 ms"}},
    )
