"""The steps of a `do`: into its state, the action itself, and back."""

from typing import NamedTuple

from cognizer_ros.core.guard import Guard
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings, State, overlay
from cognizer_ros.core.unit import Action
from cognizer_ros.planning.bench import Keep, Send, Step
from cognizer_ros.planning.transitions import Commanded, after, transition, unrouting


class ActionSteps(NamedTuple):
    steps: tuple[Step, ...]
    settings: Settings
    """Each command among them, in order."""
    unsettled_s: float
    """The settling of those commands that is not waited for."""


def action_steps(
    commanded: Commanded, state: State, action: Action, guard: Guard | None, rig: Rig
) -> ActionSteps:
    """The action's settings are sent even if they are in force: it is an action, not a state."""
    setup = transition(commanded, state.settings, rig)
    setup += unrouting(after(commanded, setup), rig)
    own, controls = action.settings, [rig.controls[s.control] for s in action.settings]
    keep, back = Keep(action.duration_s, guard), Settings()
    if controls[-1].max_time_s:  # its device times it, and takes it back
        back = tuple(setting for setting in state.settings if setting.control == own[-1].control)
        keep = Keep(action.duration_s, guard, (own[-1], *back))  # type: ignore[arg-type]  # it is one
    during = overlay(state.settings, own)
    undo = transition(after(commanded, setup + own + back), state.settings, rig, during)
    sent = own[:-1] if keep.motion else own
    if not action.duration_s:
        return ActionSteps((*setup, *sent, keep, *undo), setup + own + back + undo, 0.0)

    # A timed action lasts its time whatever its controls' settling, so none of that is waited
    # for while it is on. Only what prepares a motion, or an interlocked control, settles first.
    motion = next((index for index, control in enumerate(controls) if control.max_time_s), -1)
    acting = (
        Send(setting, guard, waits=index <= motion or _depends_on(setting, own[:index], rig))
        for index, setting in enumerate(sent)
    )
    undoing = (Send(setting, is_undoing=True) for setting in undo)
    unsettled_s = sum(control.settle_s for control in controls[max(motion, 0) :])
    return ActionSteps((*setup, *acting, keep, *undoing), setup + own + back + undo, unsettled_s)


def _depends_on(setting: Setting, earlier: Settings, rig: Rig) -> bool:
    locks = (check.controls for check in rig.interlocks.values())
    return any(setting.control in lock and s.control in lock for lock in locks for s in earlier)
