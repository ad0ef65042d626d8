"""A production test: switching rails at three loads, with every assumption written."""

import json
from functools import partial
from itertools import cycle

from episodes.scenario import LIGHT_LOAD, Scenario, control, device, multiplexed, rig_text

_VOLTS, _LOADS = (1.2, 1.8, 3.3, 5.0), (0, 1, 2)
_REFERENCE_V, _KHZ, _RIPPLE_MV, _TOLERANCE = 0.8, 500, 40, 0.03
# Of each rail: the range of a healthy part, and of a faulty one.
_PARTS = {
    "reference": ((0.995, 1.005), (0.85, 0.975)),
    "divider": ((0.993, 1.007), (1.025, 1.2)),
    "trace": ((0.001, 0.004), (0.012, 0.1)),
    "clock": ((0.95, 1.05), (0.3, 0.7)),
    "capacitor": ((0.9, 1.1), (0.1, 0.5)),
}


def _physics(rails, parts, settings, motions=()):
    amps = parts["load_gain"] * settings["load_current"]
    values = {"vin": (vin := parts["supply_gain"] * settings["supply_voltage"])}
    for rail, volts in rails.items():
        reference, divider, trace, clock, capacitor = (parts[f"{rail} {p}"] for p in _PARTS)
        at_source = min(volts * reference * divider, 0.8 * vin)
        values |= {
            rail: at_source * (1 - trace * amps),
            f"{rail}_source": at_source,
            f"{rail}_reference": _REFERENCE_V * reference,
            f"{rail}_clock": _KHZ * clock,
            f"{rail}_ripple": (12 + 4 * amps) / (clock**2 * capacitor),
        }
    return values


def _holds(rails, parts, remedies):
    points = [_physics(rails, parts, {"supply_voltage": 12, "load_current": a}) for a in _LOADS]
    return all(
        abs(point[rail] / volts - 1) <= _TOLERANCE and point[f"{rail}_ripple"] <= _RIPPLE_MV
        for point in points
        for rail, volts in rails.items()
    )


def _claims(rail, volts, amps):
    given, speed = {"load_current": f"{amps} A"}, f"({rail}_clock / {_KHZ} kHz)"
    divided = f"{rail}_source within 1 % of {volts / _REFERENCE_V:g} * {rail}_reference"
    holds = {
        "input is up": "vin >= 11 V",
        f"{rail} reference": f"{rail}_reference within 1 % of {_REFERENCE_V} V",
        f"{rail} divider": {"after": "input is up", "check": divided},
        f"{rail} trace": f"{rail} >= 0.99 * {rail}_source",
    }
    quiet = {
        f"{rail} clock": f"{rail}_clock within 10 % of {_KHZ} kHz",
        f"{rail} capacitor": f"{rail}_ripple * {speed} * {speed} <= {1.25 * (12 + 4 * amps):g} mV",
    }
    for name, check, assumes in (
        ("holds", f"{rail} within 3 % of {volts} V", holds),
        ("is quiet", f"{rail}_ripple <= {_RIPPLE_MV} mV", quiet),
    ):
        yield f"{rail} {name} at {amps} A", {"given": given, "check": check, "assumes": assumes}


def _board(name, count):
    rails = dict(zip((f"rail{n}" for n in range(count)), cycle(_VOLTS)))
    voltages = ["vin", *(rail + node for rail in rails for node in ("", "_source", "_reference"))]
    parts = {f"{rail} {part}": spans for rail in rails for part, spans in _PARTS.items()}
    claims = (claim for amps in _LOADS for rail in rails.items() for claim in _claims(*rail, amps))
    return Scenario(
        name,
        rig_text(
            supply=device(act={"supply_voltage": control("V", 15, settle="100 ms")}),
            load=device(act={"load_current": control("A", 3, settle="150 ms")}),
            daq=device({each: {"unit": "V", "accuracy": "0.3 % + 2 mV"} for each in voltages}),
            meter=multiplexed(voltages, "0.01 % + 0.1 mV"),
            scope=device(
                {f"{rail}_ripple": {"unit": "mV", "accuracy": "3 % + 0.5 mV"} for rail in rails}
                | {f"{rail}_clock": {"unit": "kHz", "accuracy": "0.1 %"} for rail in rails}
            ),
        ),
        json.dumps({"given": {"supply_voltage": "12 V"}, "claims": dict(claims)}, indent=1),
        seconds={"daq": 0.01, "meter": 0.12, "scope": 0.25},
        parts={part: healthy for part, (healthy, _) in parts.items()}
        | {"supply_gain": (0.997, 1.003), "load_gain": (0.995, 1.005)},
        faults={part: (part, *faulty) for part, (_, faulty) in parts.items()}
        | {"supply gives less": ("supply_gain", 0.3, 0.55), LIGHT_LOAD: ("load_gain", 0.3, 0.98)},
        setpoints=("supply gives less", LIGHT_LOAD),
        physics=partial(_physics, rails),
        holds=partial(_holds, rails),
        blames={part: {part} for part in parts} | {"input is up": {"supply gives less"}},
        permit={"supply_voltage": ["0 V", "12 V"], "load_current": ["0 A", f"{max(_LOADS)} A"]},
    )


BOARD, LARGE_BOARD = _board("board", 4), _board("large board", 12)
