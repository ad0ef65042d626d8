"""A subject with memory: a regulator board in a fixture, on a base that drives towards a wall.

Its state follows from time-stamped commands, which may be given in any order.
"""

import math
from bisect import bisect_right, insort
from copy import copy
from dataclasses import dataclass
from operator import itemgetter

_AMBIENT, _HEATER_RISE, _LOGIC_BURNS_V = 25.0, 150.0, 13.0
_RESTING = {
    "volts": 0.0, "limit": 3.0, "output": "off", "load": 0.0, "bias": 0.0, "rail": "none",
    "wire": "closed", "press": "up", "gripper": "open", "heater": "off", "speed": 0.0,
}  # fmt: skip
_TIME = itemgetter(0)


@dataclass(frozen=True)
class Traits:
    """What one board is like. The defaults are those of a good board without memory."""

    reference_v: float = 5.0
    lead_ohm: float = 0.05
    input_ohm: float = 2000.0
    trim_v: float = 1.2
    gain: float = 0.5
    starts_v: float = 6.5
    stops_v: float = 6.5
    """Hysteresis: once running, it runs down to this voltage."""
    breaks_above_v: float = math.inf
    boot_s: float = 0.0
    dropout: tuple = ()
    """A rail, how long after the start it drops out, and for how long."""
    fuse_w: float = math.inf
    logic_burns: bool = False
    latch: str = "none"
    """A fault flag clears at once (none), at power-off (power), or never (ever)."""
    thermal_s: float = 0.0
    kelvin_per_w: float = 1.0
    folds_above: float = math.inf
    jams: bool = False
    most_strokes: float = math.inf
    wall_m: float = 1.0
    traction: float = 1.0
    trips_after_s: float = math.inf
    """The supply switches itself off, without a word, this long after it was switched on."""


class _State:
    def __init__(self, settings):
        self.at, self.settings = 0.0, settings
        self.on_since = self.running_since = math.inf
        self.is_blown = self.is_latched = self.is_jammed = False
        self.temp, self.strokes, self.travel = _AMBIENT, 0, 0.0

    @property
    def supplied_v(self):
        return self.settings["volts"] if self.settings["output"] == "on" else 0.0

    @property
    def drawn_a(self):
        return self.settings["load"] if self.running_since < math.inf else 0.0


class Subject:
    def __init__(self, traits, rig, left_behind):
        self.traits, self._rig, self._commands = traits, rig, []
        self.obeys_trips = True
        routing = {c.name: c.safe for c in rig.controls.values() if c.routes}
        self._states = [_State(_RESTING | rig.safe | routing | left_behind)]

    def command(self, at, control, value):
        """A setting takes effect late in its time to settle, but a heater acts at once."""
        at += 0.0 if control == "heater" else 0.8 * self._rig.controls[control].settle_s
        del self._states[bisect_right(self._commands, at, key=_TIME) + 1 :]
        insort(self._commands, (at, control, value), key=_TIME)

    def setting(self, control, at):
        return self._state(at).settings[control]

    def trips_at(self, at):
        """Return when the supply trips, or has tripped, if it stays as it is at that time."""
        return self._state(at).on_since + self.traits.trips_after_s

    def edges(self, start, end):
        """Return the times between these two at which a rail may jump."""
        traits, since = self.traits, self._state(end).running_since
        delays = [traits.boot_s]
        if traits.dropout:
            delays += [traits.dropout[1], traits.dropout[1] + traits.dropout[2]]
        return [since + delay for delay in delays if start < since + delay < end]

    def value(self, quantity, at):
        traits, state = self.traits, self._state(at)
        settings = state.settings
        vin = max(0.0, state.supplied_v - traits.lead_ohm * state.drawn_a)
        match quantity:
            case "vout" | "aux":
                return self._rail(quantity, state, vin, at)
            case "vin":
                return vin
            case "iin":
                return state.drawn_a + vin / traits.input_ohm
            case "temp":
                return self._temp(state, at)
            case "flag":
                is_open = settings["wire"] == "open" and state.running_since < math.inf
                return "fault" if is_open or state.is_latched else "ok"
            case "grip":
                return "closed" if state.is_jammed else settings["gripper"]
            case "travel":
                return self._travel(state, at)
            case "clearance":
                return max(0.0, traits.wall_m - traits.traction * self._travel(state, at))
        return {
            "strokes": state.strokes,
            "ohms": traits.input_ohm,
            "trim": traits.trim_v,
            "offset": traits.gain * settings["bias"],
        }[quantity]

    def _rail(self, rail, state, vin, at):
        traits, running_s = self.traits, at - state.running_since
        if running_s < (traits.boot_s if rail == "aux" else 0) or vin > traits.breaks_above_v:
            return 0.0
        level = 3.3 if rail == "aux" else min(traits.reference_v, vin - 1) - 0.02 * state.drawn_a
        if traits.dropout and traits.dropout[0] == rail:
            _, begins_s, lasts_s = traits.dropout
            if begins_s <= running_s < begins_s + lasts_s:
                return 0.6 * level
        is_hot = rail == "vout" and self._temp(state, at) > traits.folds_above
        return max(0.0, 0.5 * level if is_hot else level)

    def _temp(self, state, at):
        traits = self.traits
        watts = max(0.0, state.supplied_v - 5) * state.drawn_a
        final = _AMBIENT + traits.kelvin_per_w * watts
        final += _HEATER_RISE * (state.settings["heater"] == "on")
        if not traits.thermal_s:
            return final
        return final + (state.temp - final) * math.exp((state.at - at) / traits.thermal_s)

    def _travel(self, state, at):
        return state.travel + state.settings["speed"] * (at - state.at)

    def _state(self, at):
        count = bisect_right(self._commands, at, key=_TIME)
        while len(self._states) <= count:
            command = self._commands[len(self._states) - 1]
            self._states.append(self._after(self._tripped(self._states[-1], command[0]), *command))
        return self._tripped(self._states[count], at)

    def _tripped(self, state, at):
        trips_at = state.on_since + self.traits.trips_after_s
        if self.obeys_trips and trips_at <= at:
            return self._after(state, trips_at, "output", "off")
        return state

    def _after(self, old, at, control, value):
        traits, new = self.traits, copy(old)
        new.at, new.temp, new.travel = at, self._temp(old, at), self._travel(old, at)
        new.settings = settings = old.settings | {control: value}
        new.on_since = min(old.on_since, at) if settings["output"] == "on" else math.inf
        volts = new.supplied_v
        new.is_blown |= volts * settings["load"] > traits.fuse_w
        new.is_blown |= (
            traits.logic_burns and settings["rail"] == "logic" and volts > _LOGIC_BURNS_V
        )
        needed_v = traits.stops_v if old.running_since < math.inf else traits.starts_v
        runs = volts >= needed_v and not new.is_blown
        new.running_since = min(old.running_since, at) if runs else math.inf
        new.is_latched &= runs or traits.latch == "ever"
        new.is_latched |= runs and settings["wire"] == "open" and traits.latch != "none"
        new.is_jammed |= traits.jams and settings["gripper"] == "closed"
        if (old.settings["press"], settings["press"]) == ("up", "down"):
            new.strokes = min(old.strokes + 1, traits.most_strokes)
        return new
