"""Small rigs, and the truths behind them, for a `VirtualWorld`."""

from virtual_world import CONFIG, VirtualWorld

from cognizer_ros.sim.regulator import Parts, operating_point

OBJECTIVE = (CONFIG / "objective-only.task.yaml").read_text()


def rig(observe, act=""):
    """From `name: keys` pairs, joined by semicolons."""

    def entries(text, common):
        pairs = (entry.partition(":") for entry in text.split(";") if entry.strip())
        return ", ".join(f"{name}: {{{common}, {keys}}}" for name, _, keys in pairs)

    read, set_ = entries(observe, "query: Q"), entries(act, "command: 'S {value}'")
    keys = "driver: serial, port: /dev/null, identify: {query: I, expect: X}"
    return f"devices: {{d: {{{keys}, observe: {{{read}}}, act: {{{set_}}}}}}}\n"


def fixed(**values):
    return lambda world: values


def circuit(**changes):
    parts = Parts(**vars(Parts.load()) | changes)

    def truth(world):
        s = world.settings
        volts = s.get("supply_voltage", 0) * (s.get("supply_output") == "on")
        point = operating_point(parts, volts, s.get("supply_limit", 0.1), s.get("load_current", 0))
        return vars(point) | {"supply_mode": "CC" if point.current_limited else "CV"}

    return truth


def world_of(episode, **keys):
    def truth(world):
        return episode.truth(world.settings)

    return VirtualWorld(episode.rig, truth, dict(episode.latency), episode.error, **keys)
