"""The commands that the rules prescribe between two states."""

from oracle.rigs import HOLD


def phases(rig, old, new, order):
    """Return the commands towards safe, those between choices, and those away from safe."""
    towards, across, away = [], [], []
    for name in sorted((name for name in new if new[name] != old[name]), key=order.index):
        safe, before, after = rig.controls[name].safe, old[name], new[name]
        if after == safe:
            towards.append((name, after))
        elif before in (safe, None):
            away.append((name, after))
        elif safe == HOLD or isinstance(after, str):
            across.append((name, after))
        elif (before - safe) * (after - safe) < 0:
            towards.append((name, safe))
            away.append((name, after))
        else:
            (towards if abs(after - safe) < abs(before - safe) else away).append((name, after))
    return [towards[::-1], across, away]


def keeps_interlocks(rig, old, way):
    settings = {c.name: c.safe for c in rig.controls.values()} | old
    for name, value in (command for phase in way for command in phase):
        settings[name] = value
        if not all(interlock.holds(settings) for interlock in rig.interlocks):
            return False
    return True


def way_between(rig, old, new, order):
    """Return the phases of the direct way or, if that breaks an interlock, of that through safe."""
    direct = phases(rig, old, new, order)
    if not rig.interlocks or keeps_interlocks(rig, old, direct):
        return direct
    safe = old | rig.safe
    return phases(rig, old, safe, order) + phases(rig, safe, new, order)
