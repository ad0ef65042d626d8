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
    unit: Unit, parent: Obligation, task: Task, rig: Rig, present: Settings
) -> str | None:
    """Return why a proposed `unit` may not be checked beneath `parent`, in the `present` state."""
    if unnamed := unit.controls - set(task.named):
        return f"it needs {min(unnamed)}, which the task does not name"
    lacking = unpermitted(unit, parent, task, rig, present)
    return f"the task does not permit {lacking[0]}" if lacking else None


def unpermitted(
    unit: Unit, parent: Obligation, task: Task, rig: Rig, present: Settings
) -> Settings:
    """Return what a proposed `unit` would set, do or keep moving, and has no `permit` for."""
    permitted = {permit.control for permit in task.permits}
    inherited = (*parent.given, *(s for point in parent.points for s in point.settings))
    moving = (s for s in inherited if rig.controls[s.control].max_time_s and not rig.is_safe(s))
    arranged = (*unit.given, *(setting for axis in unit.sweep for setting in axis))
    acted = unit.do.settings if unit.do and not is_repeat(unit, parent) else ()
    changed = (*(setting for setting in arranged if setting not in present), *acted)
    return (*(s for s in moving if s.control not in permitted), *beyond_permits(changed, task))


def is_repeat(unit: Unit, parent: Obligation) -> bool:
    """Return whether `unit` does the `repeatable` action of the written claim above it."""
    is_same = unit.do is not None and unit.do == parent.unit.do
    return is_same and parent.unit.repeatable and not parent.is_proposed


def beyond_permits(settings: Settings, task: Task) -> Settings:
    permits = {permit.control: permit.values for permit in task.permits}
    return tuple(
        setting
        for setting in settings
        if setting.control not in permits
        or (permits[setting.control] and not _is_among(setting.value, permits[setting.control]))
    )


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


def _is_among(value: Value, known: Collection[Value]) -> bool:
    numbers = [each for each in known if not isinstance(each, str)]
    if isinstance(value, str) or not numbers:
        return value in known
    return min(numbers) <= value <= max(numbers)
