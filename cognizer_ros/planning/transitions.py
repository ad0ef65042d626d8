"""The commands that take the bench from one set of settings to another."""

from collections.abc import Iterable, Mapping

from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings

Commanded = Mapping[str, Setting]


def transition(commanded: Commanded, target: Settings, rig: Rig) -> Settings:
    """Start from safe, go back to safe in reverse, and set in the order written.

    If the short way would break an interlock, the way is through safe. That too may be
    forbidden, which `Rig.forbids` tells.
    """
    if all(commanded.get(setting.control) == setting for setting in target):
        return ()
    controls = [setting.control for setting in reversed(target)]
    movable = list(dict.fromkeys(_interlocked_routing(controls, rig) + controls))
    start = rig.safe(control for control in movable if control not in commanded)
    commanded = after(commanded, start)
    direct = _changes(commanded, target, rig)
    if not rig.forbids(commanded, direct):
        return start + direct
    retreat = tuple(safe for safe in rig.safe(movable) if commanded[safe.control] != safe)
    return start + retreat + _changes(after(commanded, retreat), target, rig)


def after(commanded: Commanded, steps: Iterable[Setting]) -> Commanded:
    return {**commanded, **{step.control: step for step in steps}}


def _changes(commanded: Commanded, target: Settings, rig: Rig) -> Settings:
    changes = [setting for setting in target if commanded.get(setting.control) != setting]
    to_safe = (setting for setting in reversed(changes) if rig.is_safe(setting))
    return (*to_safe, *(setting for setting in changes if not rig.is_safe(setting)))


def _interlocked_routing(controls: list[str], rig: Rig) -> list[str]:
    """Multiplexers that have a say over `controls`, and which the solver is free to move."""
    locks = (check.controls for check in rig.interlocks.values())
    return [
        c for lock in locks if not {*lock}.isdisjoint(controls) for c in lock if c in rig.routing
    ]
