"""The mock bench's circuit, under the two tasks that are shipped for it."""

import json
from dataclasses import fields, replace

from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.regulator import Parts, operating_point
from episodes.scenario import LIGHT_LOAD, Scenario, device

_DATASHEET = {"dropout": 2.0, "rated_current": 1.5, "topology": "linear"}
_FACTS = {
    "dropout": {"unit": "V"},
    "rated_current": {"unit": "A"},
    "topology": {"choices": ["linear", "switching"]},
}
_STORE = device(_FACTS, standing="attested", port="/virtual/datasheet")
_POWERED = {"supply_limit": 1.5, "supply_voltage": 9, "supply_output": "on"}


def _physics(parts, settings, motions=()):
    point = operating_point(
        Parts(**{each.name: parts[each.name] for each in fields(Parts)}),
        parts["supply_gain"] * settings["supply_voltage"] * (settings["supply_output"] == "on"),
        parts["limit_gain"] * settings["supply_limit"],
        parts["load_gain"] * settings["load_current"],
    )
    return _DATASHEET | vars(point) | {"supply_mode": "CC" if point.current_limited else "CV"}


def _holds_at_full_load(parts, remedies):
    return abs(_physics(parts, _POWERED | {"load_current": 1})["vout"] - 5) <= 0.1


def _holds_at_each_load(parts, remedies):
    gate = {"supply_limit": 0.1, "supply_voltage": 1, "supply_output": "on", "load_current": 0}
    if _physics(parts, gate)["iin"] > 0.02:
        return False
    points = {a: _physics(parts, _POWERED | remedies | {"load_current": a}) for a in (0, 0.5, 1)}
    fair = [point for amps, point in points.items() if abs(point["iout"] - amps) <= 0.02]
    if any(abs(point["vout"] - 5) > 0.1 for point in fair):
        return False
    return len(fair) == len(points) or None


OBJECTIVE_ONLY = Scenario(
    "regulator",
    shipped("config/bench.rig.yaml").read_text() + f"  datasheet: {json.dumps(_STORE)}\n",
    shipped("config/objective-only.task.yaml").read_text(),
    seconds={"supply": 0.015, "load": 0.01, "meter": 0.12, "datasheet": 0.002},
    parts={
        "reference": (4.95, 5.05),
        "dropout": (1.6, 2.0),
        "output_resistance": (0.01, 0.02),
        "quiescent_current": (0.004, 0.006),
        "lead_resistance": (0.02, 0.2),
        "input_shunt": (1e5, 1e6),
        "thermal_resistance": (6, 10),
        "supply_gain": (0.998, 1.002),
        "limit_gain": (0.99, 1.01),
        "load_gain": (0.995, 1.005),
    },
    faults={
        "short": ("input_shunt", 0.2, 20),
        "lossy lead": ("lead_resistance", 2, 6),
        "reference high": ("reference", 5.09, 5.6),
        "reference low": ("reference", 4.4, 4.92),
        "no heat sink": ("thermal_resistance", 24, 50),
        "worn pass device": ("dropout", 3.8, 6),
        "poor load regulation": ("output_resistance", 0.08, 1),
        "supply gives less": ("supply_gain", 0.5, 0.8),
        "supply limits early": ("limit_gain", 0.3, 0.7),
        LIGHT_LOAD: ("load_gain", 0.3, 0.98),
    },
    setpoints=("supply gives less", "supply limits early", LIGHT_LOAD),
    physics=_physics,
    holds=_holds_at_full_load,
    blames={
        "idles with no load": {"short"},
        "supply not in current limit": {"short", "supply limits early"},
        "supply holds its voltage": {"short", "supply limits early"},
        "lead drops little": {"lossy lead"},
        "supply is up with no load": {"supply gives less"},
        "right with no load and another input": {"reference high", "reference low"},
        "no better when it dissipates less": {"no heat sink"},
        "does not follow its input": {"worn pass device"},
        "holds at lighter loads": {"poor load regulation"},
    },
    permit={
        "supply_limit": ["0.1 A", "1.5 A"],
        "supply_voltage": ["0 V", "9 V"],
        "supply_output": ["off", "on"],
        "load_current": ["0 A", "1 A"],
    },
)

REPAIR = replace(
    OBJECTIVE_ONLY,
    name="repair",
    task=shipped("config/regulator.task.yaml").read_text(),
    holds=_holds_at_each_load,
    repair=True,
    # What the task's author wrote is as deep as that branch goes.
    blames=OBJECTIVE_ONLY.blames
    | {
        "no short": {"short"},
        "not overloaded": {"short", "supply limits early"},
        "enough headroom": {"lossy lead", "supply gives less"},
    },
)
