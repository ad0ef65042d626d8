"""A rover that is told to drive, with no assumptions written."""

from episodes.scenario import Scenario, control, device, rig_text

_CUTOFF_V, _LEAST_M = 10.5, 0.2
_TASK = """
goal: The rover drives forward
budget: 20 s
claims:
  moves:
    do: {speed: 0.2 m/s, for: 1.5 s}
    repeatable: true
    check: position - before(position) >= 20 cm
"""


def _physics(parts, settings, motions):
    powered = min(1.0, max(0.0, parts["battery"] - (_CUTOFF_V - 0.5)) / 0.5)
    driven = powered * parts["released"] * parts["controllers"] * parts["motors"]
    turned = driven * parts["speed_gain"] * sum(speed * seconds for speed, seconds in motions)
    position = min(turned * parts["grip"], parts["room"])
    return {
        "position": position,
        "odometry": turned,
        "clearance": parts["room"] - position,
        "contact_force": 8.0 * (position == parts["room"]),
        "battery_voltage": parts["battery"],
        "subscribers": parts["controllers"],
        "emergency_stop": "released" if parts["released"] else "pressed",
        "cutoff_voltage": _CUTOFF_V,
        "stopping_distance": 0.1,
    }


def _holds(parts, remedies):
    return _physics(parts, {}, [(0.2, 1.5)])["position"] >= _LEAST_M


ROVER = Scenario(
    "rover",
    rig_text(
        base=device(
            {
                "odometry": {"unit": "m", "accuracy": "1 mm"},
                "battery_voltage": {"unit": "V", "accuracy": "50 mV"},
                "contact_force": {"unit": "N", "accuracy": "1 N"},
                "subscribers": {},
                "emergency_stop": {"choices": ["pressed", "released"]},
            },
            {"speed": control("m/s", 0.5, max_time="3 s", role="drive")},
        ),
        lidar=device(
            {name: {"unit": "m", "accuracy": "5 mm"} for name in ("position", "clearance")}
        ),
        datasheet=device(
            {"cutoff_voltage": {"unit": "V"}, "stopping_distance": {"unit": "m"}},
            standing="attested",
        ),
    ),
    _TASK,
    seconds={"base": 0.03, "lidar": 0.1, "datasheet": 0.002},
    parts={
        "battery": (11.2, 12.6),
        "room": (1.5, 5),
        "grip": (0.9, 1),
        "speed_gain": (0.95, 1.02),
        "released": (1, 1),
        "controllers": (1, 1),
        "motors": (1, 1),
    },
    faults={
        "obstacle": ("room", 0.02, 0.22),
        "flat battery": ("battery", 9, 10.4),
        "emergency stop": ("released", 0, 0),
        "no controller": ("controllers", 0, 0),
        "dead motors": ("motors", 0, 0),
        "slippery floor": ("grip", 0.1, 0.72),
        "drive runs slow": ("speed_gain", 0.2, 0.72),
    },
    setpoints=("drive runs slow",),
    physics=_physics,
    holds=_holds,
    blames={
        "touches nothing": {"obstacle"},
        "has room ahead": {"obstacle"},
        "battery above cut-off": {"flat battery"},
        "emergency stop is released": {"emergency stop"},
        "a drive takes the commands": {"no controller"},
        "wheels turn when told to": {"dead motors"},
        "body follows the wheels": {"slippery floor"},
        "wheels keep up with the command": {"drive runs slow"},
    },
)
