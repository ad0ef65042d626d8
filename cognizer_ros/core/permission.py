"""What a proposer may have the bench do. The task's own claims were vetted with its file."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings, Value, show_value
from cognizer_ros.core.task import Permit, Task
from cognizer_ros.core.unit import Unit


def forbidden(
    unit: Unit, parent: Obligation, task: Task, rig: Rig, remedies: Settings
) -> str | None:
    """Why a proposed `unit` may not be checked beneath `parent`, with `remedies` in force."""
    if unnamed := unit.controls - set(task.named):
        return f"it needs {min(unnamed)}, which the task does not name"
    permitted = {permit.control for permit in task.permits}
    for setting in (*parent.given, *(s for point in parent.points for s in point)):
        moves = rig.controls[setting.control].max_time_s and not rig.is_safe(setting)
        if moves and setting.control not in permitted:
            return f"it would keep {setting}, which the task does not permit"
    is_repeat = parent.unit.repeatable and not parent.is_proposed and unit.do == parent.unit.do
    acted = unit.do.settings if unit.do and not is_repeat else ()
    if unpermitted := {setting.control for setting in acted} - permitted:
        return f"it acts on {min(unpermitted)}, which the task does not permit"
    swept = (setting for axis in unit.sweep for setting in axis)
    return out_of_bounds((*unit.given, *swept, *acted), task, rig, remedies)


def out_of_bounds(settings: Settings, task: Task, rig: Rig, remedies: Settings = ()) -> str | None:
    outside = (s for s in settings if not _is_permitted(s, task, rig, remedies))
    return next((f"the task does not permit {setting}" for setting in outside), None)


def as_permits(wanted: Mapping[str, Collection[Value]], rig: Rig) -> Settings:
    """Return, for each control, the text of a `permit` that covers its wanted values."""
    permits = []
    for name, values in wanted.items():
        numbers = [value for value in values if not isinstance(value, str)]
        ends = [min(numbers), max(numbers)] if numbers else sorted(values)
        shown = (show_value(end, rig.controls[name].unit) for end in ends)
        is_free_text = ANY_TEXT in rig.controls[name].choices
        permits.append(Setting(name, "any" if is_free_text else f"[{', '.join(shown)}]"))
    return tuple(permits)


def with_open_controls(task: Task, rig: Rig) -> Task:
    """For a run with a model. The task's own permit for a control stands."""
    permitted = {permit.control for permit in task.permits} | rig.routing
    opened = (name for name in rig.open_to_models if name not in permitted)
    return replace(task, permits=(*task.permits, *map(Permit, opened)))


def within_reach(rig: Rig, settable: Collection[str], barred: Collection[str] = ()) -> Rig:
    """Without the channels of `barred` devices, or that need something else to be set."""
    routed = {
        c
        for each in rig.channels.values()
        for c in each
        if c.device in barred or any(s.control not in settable for s in c.via)
    }
    lost = tuple(replace(channel, via=()) for channel in {c.quantity: c for c in routed}.values())
    return Rig(
        replace(
            device,
            channels=tuple(channel for channel in device.channels if channel not in routed),
            unmeasured=(*device.unmeasured, *lost),
        )
        for device in rig.devices.values()
    )


def _is_permitted(setting: Setting, task: Task, rig: Rig, remedies: Settings) -> bool:
    """Without a permit, no further from safe than the task goes itself, and nothing that lasts."""
    control = rig.controls[setting.control]
    for permit in task.permits:
        if permit.control == control.name:
            return not permit.values or _is_among(setting.value, permit.values)
    if control.safe is None or control.max_time_s:
        return rig.is_safe(setting)
    in_force = (remedy.value for remedy in remedies if remedy.control == control.name)
    return _is_among(setting.value, {control.safe, *task.written.get(control.name, ()), *in_force})


def _is_among(value: Value, known: Collection[Value]) -> bool:
    numbers = [each for each in known if not isinstance(each, str)]
    if isinstance(value, str) or not numbers:
        return value in known
    return min(numbers) <= value <= max(numbers)
