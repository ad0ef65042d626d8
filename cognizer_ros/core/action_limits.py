"""What a `do` must satisfy so that its `for` and `until` do end it."""

from dataclasses import replace

from cognizer_ros.core.checks.check import Check
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.unit import Action


def bounded(action: Action, rig: Rig) -> Action:
    """An `until` without a `for` gets the shortest `max_time` of its motions."""
    controls = [rig.controls[setting.control] for setting in action.settings]
    motions = [
        c
        for c, s in zip(controls, action.settings, strict=True)
        if c.max_time_s and not rig.is_safe(s)
    ]
    if not motions:
        if action.until and not action.duration_s:
            raise InputError("'until' may never come. Add 'for', the longest that it may take.")
        return action
    briefest = min(motions, key=lambda control: control.max_time_s)
    if action.duration_s > briefest.max_time_s:
        raise InputError(
            f"{briefest.name} has a max_time of {briefest.max_time_s:g} s. Shorten 'for'."
        )
    if not action.until and not action.duration_s:
        return action
    # They are set in turn, and `for` and `until` begin with the last.
    waited_for = controls[
        controls.index(motions[0]) : len(controls) - bool(controls[-1].max_time_s)
    ]
    if slow := next((c for c in waited_for if c.is_goal or c.settle_s), None):
        hint = "Write it last." if slow.max_time_s else f"Write it ahead of {motions[0].name}."
        if sum(bool(each.is_goal or each.settle_s) for each in motions) > 1:
            hint = "Move it into the claim's 'given'."
        which = "it" if slow is motions[0] else slow.name
        raise InputError(
            f"{motions[0].name} would run unwatched while {which} takes its time. {hint}"
        )
    return replace(action, duration_s=action.duration_s or briefest.max_time_s)


def followable(until: Check, rig: Rig) -> Check:
    if until.controls or not until.quantities:
        raise InputError("'until' follows what is measured. Name quantities, and no control.")
    for quantity in until.quantities:
        if any(channel.via for channel in rig.channels[rig.quantity(quantity)]):
            raise InputError(f"{quantity} is read 'via' a setting, so it cannot end an action.")
    return until
