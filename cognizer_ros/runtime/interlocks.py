"""Tells when a control may go to its safe value without breaking an interlock.

A safe value is not safe in every state: a pump must run until its heater is off and has cooled.
The question often comes when values are unknown, as after a crash, so a step is allowed only if it
cannot break the interlock for any value that the other controls may have.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from cognizer_ros.core.checks.check import Check, Operand, Operands, operand
from cognizer_ros.core.checks.syntax import Apply, Name, Node
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting

_ROUNDING_S = 1e-6


def interlocked_controls(rig: Rig) -> set[str]:
    return {control for check in rig.interlocks.values() for control in check.controls}


def interlocked_settling_s(rig: Rig) -> float:
    """Return the longest that making the rig safe can spend waiting for controls to settle."""
    return sum(rig.controls[name].settle_s for name in interlocked_controls(rig))


class InterlockTracker:
    """What is known of the controls that interlocks name. Its owner keeps it under a lock.

    It outlasts leases, since a heater that was left on is still on when its lease has ended.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig, self._tracked = rig, interlocked_controls(rig)
        self._confirmed: dict[str, Setting] = {}
        self._settles_at: dict[str, float] = {}
        self._moved: set[str] = set()
        """Controls that were sent a command, and have not confirmed a safe value since."""

    def sending(self, control: str) -> None:
        """Note that a command is on its way, so the control could have any value."""
        if control in self._tracked:
            self._confirmed.pop(control, None)
            self._moved.add(control)

    def confirmed(self, setting: Setting, taken_at: float) -> None:
        """Note that the instrument took a setting, which starts its time to settle."""
        if (name := setting.control) in self._tracked:
            self._confirmed[name] = setting
            self._settles_at[name] = taken_at + self._rig.controls[name].settle_s
            if self._rig.is_safe(setting):
                self._moved.discard(name)

    def recovering(self, left: Iterable[str], now: float) -> None:
        """Note what a dead process had left set. It may only just have made the others safe."""
        left = {*left}
        for check in self._rig.interlocks.values():
            for name in () if left.isdisjoint(check.controls) else check.controls:
                control = self._rig.controls[name]
                self._settles_at[name] = now + control.settle_s
                if name in left or control.safe is None:
                    self.sending(name)

    def obstacle(self, safe: Setting, at: float) -> str:
        """Return why a safe setting must not be commanded at a given time, or an empty text."""
        if safe.control not in self._tracked:
            return ""
        for name, check in self._rig.interlocks.items():
            others = (control for control in check.controls if control != safe.control)
            away = [c for c in others if c in self._moved or self._is_settling(c, at)]
            if away and safe.control in check.controls and self._may_break(check, safe, at):
                states = " and ".join(self._state(control) for control in away)
                return f"interlock '{name}' forbids {safe} while {states}"
        return ""

    def allowed_at(self, safe: Setting, now: float) -> float:
        """Return when waiting will have cleared the way for a safe setting, or infinity."""
        times = sorted({now, *(at for at in self._settles_at.values() if at > now)})
        return next((at for at in times if not self.obstacle(safe, at)), math.inf)

    def _is_settling(self, control: str, at: float) -> bool:
        return self._settles_at.get(control, -math.inf) > at + _ROUNDING_S

    def _state(self, control: str) -> str:
        if control not in self._moved:
            return f"{control} has yet to settle"
        if setting := self._confirmed.get(control):
            return f"{control} is at {setting.shown}"
        return f"the value of {control} is not confirmed"

    def _may_break(self, check: Check, safe: Setting, at: float) -> bool:
        known = ((name, self._operand(name, at)) for name in check.controls)
        before = {name: value for name, value in known if value is not None}
        after = before | {safe.control: operand(safe.value, safe.unit)}
        return not _keeps(check, safe.control, before, after, truth=True)

    def _operand(self, name: str, at: float) -> Operand | None:
        """Return a control's value, or all of its range. An unknown word has no operand."""
        control, setting = self._rig.controls[name], self._confirmed.get(name)
        if setting and not self._is_settling(name, at):
            return operand(setting.value, control.unit)
        if control.choices or isinstance(control.safe, str):
            return None
        middle = (control.low + control.high) / 2
        return operand(middle, control.unit, control.high - middle)


def _keeps(check: Check, control: str, before: Operands, after: Operands, *, truth: bool) -> bool:
    """Return whether a check that had `truth` before a step of `control` must have it afterwards.

    Going part by part, this can tell that a step is harmless though the whole is undecided.
    """
    node = check.tree
    assert isinstance(node, Apply)
    if check.truth(after) is truth or not _mentions(node, control):
        return True
    if node.operator not in ("and", "or", "not"):
        return check.truth(before) is (not truth)
    wanted = truth != (node.operator == "not")
    parts = (replace(check, tree=part) for part in node.arguments)
    return all(_keeps(part, control, before, after, truth=wanted) for part in parts)


def _mentions(node: Node, name: str) -> bool:
    if isinstance(node, Apply):
        return any(_mentions(part, name) for part in node.arguments)
    return isinstance(node, Name) and node.name == name
