"""The commands that take the bench from one set of settings to another."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from cognizer_ros.core.rig import Rig, operands
from cognizer_ros.core.settings import Setting, Settings

Commanded = Mapping[str, Setting]


def transition(commanded: Commanded, target: Settings, rig: Rig, left: Settings = ()) -> Settings:
    """Return the commands that lead to `target` through nothing that goes beyond either end.

    Controls that could be anything start from safe. If the short way would break an interlock,
    the way is through safe. That too may be forbidden, which `Rig.forbids` tells. Controls go
    towards safe in the reverse of their order in `left`, the state that is being left.
    """
    if all(commanded.get(setting.control) == setting for setting in target):
        return ()
    controls = [setting.control for setting in reversed(target)]
    if left:
        places = {setting.control: place for place, setting in enumerate(left)}
        controls.sort(key=lambda name: -places.get(name, -1))
    movable = [*dict.fromkeys(_interlocked_routing(controls, rig) + controls)]
    unknown = (name for name in (*movable, *rig.companions(controls)) if name not in commanded)
    start = in_safe_order(commanded, rig.safe(dict.fromkeys(unknown)), rig)
    commanded = after(commanded, start)
    direct = _changes(commanded, target, rig, controls)
    if not rig.forbids(commanded, direct):
        return start + direct
    away = tuple(safe for safe in rig.safe(movable) if commanded[safe.control] != safe)
    retreat = in_safe_order(commanded, away, rig)
    return start + retreat + _changes(after(commanded, retreat), target, rig, controls)


def unrouting(commanded: Commanded, rig: Rig) -> Settings:
    """Return the commands that put each control that routes readings at safe.

    A robot's is left alone until the run itself has moved it.
    """
    names = (
        name
        for name, control in reversed(rig.controls.items() if rig.routing else ())
        if name in rig.routing and (name in commanded or not rig.devices[control.device].is_robot)
    )
    due = tuple(safe for safe in rig.safe(names) if commanded.get(safe.control) != safe)
    return in_safe_order(commanded, due, rig)


def after(commanded: Commanded, steps: Iterable[Setting]) -> Commanded:
    return {**commanded, **{step.control: step for step in steps}}


def in_safe_order(commanded: Commanded, steps: Settings, rig: Rig) -> Settings:
    """Return `steps` in their own order, except that one waits until its interlocks surely hold."""
    if not rig.interlocks or len(steps) < 2:
        return steps
    known, left, ordered = operands(commanded.values()), [*steps], []

    def doubt(step: Setting) -> int:
        locks = (check for check in rig.interlocks.values() if step.control in check.controls)
        truths = [check.truth(known | operands([step])) for check in locks]
        return 2 if False in truths else int(None in truths)

    while left:
        ordered.append(step := min(left, key=doubt))
        left.remove(step)
        known |= operands([step])
    return tuple(ordered)


def _changes(commanded: Commanded, target: Settings, rig: Rig, order: list[str]) -> Settings:
    """Towards safe in `order`, then from one choice to another, then away in the order written."""
    towards: list[Setting] = []
    across: list[Setting] = []
    away: list[Setting] = []
    leaves_safe = False
    for new in target:
        if (old := commanded.get(new.control)) == new:
            continue
        safe = rig.controls[new.control].safe_setting
        if new == safe:
            towards.append(new)
            continue
        if old is None or old == safe:
            away.append(new)
        elif isinstance(new.value, str) or isinstance(old.value, str):
            across.append(new)
        else:
            # A number that is left as it is has no safe value, and less of it is taken as safer.
            rest = safe.value if safe and not isinstance(safe.value, str) else Decimal(0)
            was, will_be = old.value - rest, new.value - rest
            if was * will_be >= 0:
                (towards if abs(will_be) < abs(was) else away).append(new)
            elif safe and safe.value == rest:
                towards.append(old := safe)
                away.append(new)
            else:
                across.append(new)
        leaves_safe |= (safe is None or old == safe) and new.control not in rig.routing
    first = unrouting(commanded, rig) if leaves_safe else ()
    towards.sort(key=lambda setting: order.index(setting.control))
    return (*in_safe_order(commanded, (*first, *towards), rig), *across, *away)


def _interlocked_routing(controls: list[str], rig: Rig) -> list[str]:
    """Multiplexers that have a say over `controls`, and which the solver is free to move."""
    locks = (check.controls for check in rig.interlocks.values())
    return [
        c for lock in locks if not {*lock}.isdisjoint(controls) for c in lock if c in rig.routing
    ]
