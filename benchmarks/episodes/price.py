"""Eight claims on one analyser, four of which also follow from quick readings."""

from dataclasses import replace

from episodes.scenario import Scenario, device, rig_text

BUDGET_S = 10
_SHUNT_OHM = 0.1
_RAILS, _PROBES = ("a", "b"), ("t1", "t2", "t3", "t4")


def _physics(parts, settings, motions=()):
    values = {probe: parts[probe] for probe in _PROBES}
    for rail in _RAILS:
        volts, amps, fed = (parts[f"{rail} {name}"] for name in ("volts", "amps", "feed"))
        values |= {f"{rail}_volts": volts, f"{rail}_amps": amps, f"{rail}_watts": volts * amps}
        values |= {
            f"{rail}_feed": fed,
            f"{rail}_drop": fed * _SHUNT_OHM,
            f"{rail}_shunt": _SHUNT_OHM,
        }
    return values


def _of_each_rail(**quantities):
    return {
        f"{rail}_{name}": {"unit": unit, "accuracy": accuracy, "role": role, "group": rail}
        for rail in _RAILS
        for name, (unit, accuracy, role) in quantities.items()
    }


_LIMITS = (
    {f"{rail}_watts": (6, "W") for rail in _RAILS}
    | {f"{rail}_feed": (2, "A") for rail in _RAILS}
    | dict.fromkeys(_PROBES, (70, "degC"))
)
_ANALYSED = Scenario(
    "analyser",
    rig_text(
        analyser=device(
            _of_each_rail(watts=("W", "0.1 %", "dc power"), feed=("A", "0.1 %", "shunt current"))
            | {probe: {"unit": "degC", "accuracy": "0.5 degC"} for probe in _PROBES}
        ),
        daq=device(
            _of_each_rail(
                volts=("V", "1 %", "dc voltage"),
                amps=("A", "1 %", "dc current"),
                drop=("V", "1 %", "shunt voltage"),
                shunt=("ohm", "1 %", "shunt resistance"),
            )
        ),
    ),
    f"budget: {BUDGET_S} s\nclaims:\n"
    + "".join(f"  {q}: {q} <= {most} {unit}\n" for q, (most, unit) in _LIMITS.items()),
    seconds={"daq": 0.01},
    parts=dict.fromkeys(_PROBES, (40, 65))
    | {f"{rail} volts": (4.9, 5.1) for rail in _RAILS}
    | {f"{rail} amps": (0.8, 1.17) for rail in _RAILS}
    | {f"{rail} feed": (1.2, 1.99) for rail in _RAILS},
    faults={},
    physics=_physics,
    holds=lambda parts, _: all(_physics(parts, {})[q] <= most for q, (most, _) in _LIMITS.items()),
    blames={},
)


def analysed(round_trip_s):
    return replace(_ANALYSED, seconds=_ANALYSED.seconds | {"analyser": round_trip_s})
