"""A wiring harness whose written claims leave out two connectors, under a check of the whole."""

from itertools import pairwise

from episodes.scenario import LIGHT_LOAD, Scenario, control, device, multiplexed, rig_text

_STAGES = ("source", "fused", "switched", "plug", "cable_end", "motor")
_LINKS = dict(zip(("fuse", "switch", "plug", "cable", "socket"), pairwise(_STAGES), strict=True))
_MOST_V = {"fuse": 0.3, "switch": 0.3, "cable": 0.6}
_OF_A_LINK = (
    "{0} to {1} loses no more than the rest",
    "{0} to {1} is within its share",
    "{1} follows {0}",
)
_OF_THE_SOURCE = ("source is up", "source starts within the limit", "holds with no load")
_TASK = """
goal: The motor gets its voltage at 5 A
given: {supply_voltage: 24 V, load_current: 5 A}
claims:
  source is up: source >= 23.5 V
  fuse drops little: source - fused <= 0.3 V
  switch drops little: fused - switched <= 0.3 V
  cable drops little: plug - cable_end <= 0.6 V
check: motor >= 22.5 V
"""


def _physics(parts, settings, motions=()):
    volts = {"source": parts["supply_gain"] * settings["supply_voltage"]}
    for link, (upstream, downstream) in _LINKS.items():
        drop = parts[link] * parts["load_gain"] * settings["load_current"]
        volts[downstream] = max(0.0, volts[upstream] - drop)
    return volts


def _holds(parts, remedies):
    volts = _physics(parts, {"supply_voltage": 24, "load_current": 5})
    drops = {link: volts[up] - volts[down] for link, (up, down) in _LINKS.items()}
    return (
        volts["source"] >= 23.5
        and all(drops[link] <= most for link, most in _MOST_V.items())
        and volts["motor"] >= 22.5
    )


_COARSE = {"unit": "V", "accuracy": "0.1 % + 5 mV"}
HARNESS = Scenario(
    "harness",
    rig_text(
        supply=device(act={"supply_voltage": control("V", 30, settle="100 ms")}),
        load=device(act={"load_current": control("A", 10, settle="150 ms")}),
        daq=device(
            {"source": _COARSE} | {down: _COARSE | {"fed_by": up} for up, down in _LINKS.values()}
        ),
        meter=multiplexed(_STAGES, "2 mV"),
    ),
    _TASK,
    seconds={"daq": 0.01, "meter": 0.12},
    parts={
        "fuse": (0.02, 0.04),
        "switch": (0.01, 0.04),
        "plug": (0.005, 0.02),
        "cable": (0.05, 0.09),
        "socket": (0.005, 0.02),
        "supply_gain": (0.997, 1.003),
        "load_gain": (0.995, 1.005),
    },
    faults={
        "fuse": ("fuse", 0.055, 0.6),
        "switch": ("switch", 0.055, 0.6),
        "plug": ("plug", 0.1, 1),
        "cable": ("cable", 0.11, 1),
        "socket": ("socket", 0.1, 1),
        "supply gives less": ("supply_gain", 0.85, 0.985),
        LIGHT_LOAD: ("load_gain", 0.3, 0.98),
    },
    setpoints=("supply gives less", LIGHT_LOAD),
    physics=_physics,
    holds=_holds,
    blames={f"{link} drops little": {link} for link in _MOST_V}
    | {text.format(*ends): {link} for link, ends in _LINKS.items() for text in _OF_A_LINK}
    | {name: {"supply gives less"} for name in _OF_THE_SOURCE},
    permit={"supply_voltage": ["0 V", "24 V"], "load_current": ["0 A", "5 A"]},
)
