"""The rig, the task and the readings of a stored run, as the core's values."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from cognizer_ros.core.evidence import ANY_MOMENT, Moment, Reading, Subject
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.revive import revive_rig
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import State, value_of
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Permit, Policy, Task
from cognizer_ros.core.world import TASK, World
from cognizer_ros.files.stored_task import stored_task
from cognizer_ros.store.archive import Row


class FirstRulesInquiry(Inquiry):
    """For a run by version 1 of the rules, whose states had only named controls.

    Under those, a remedy also replaced the `given` of every claim.
    """

    @cached_property
    def safe_state(self) -> State:
        return State(self.rig.safe(self.task.named))

    def source_of(self, claim: Obligation, control: str) -> Key:
        return TASK


def inquiry_of(run: Row, amended: Mapping[str, Any] | None = None) -> Inquiry:
    """With nothing read yet. `amended` is how the task that was run differs from its text."""
    rig = revive_rig(run["devices"])
    is_first = not amended or amended.get("rules", 1) == 1
    if amended and (why := amended.get("why_no_claims")):
        task = Task(
            run["goal"], why_no_claims=why, standing=Standing.parse(run["required_standing"])
        )
    else:
        task = stored_task(run, rig, any_order=is_first)
    if amended is not None:
        own = {formula.name: formula for formula in task.record}
        record = (own.get(name) or rig.formula(name, name) for name in amended.get("record", ()))
        permits = map(Permit, amended.get("permits", ()))
        task = replace(task, record=tuple(record), permits=tuple(permits))
    return (FirstRulesInquiry if is_first else Inquiry)(task, rig, Policy(), World(rig))


def reading_of(
    row: Row, rig: Rig, state: State, moment: Moment = ANY_MOMENT, **more: Any
) -> Reading:
    quantity, value = row["quantity"], row["value"]
    (channel,) = (each for each in rig.channels[quantity] if each.name == row["channel"])
    held: dict[str, Any] = {
        "value": value_of(value),
        "standing": Standing.parse(row["standing"]),
        "at_s": row["at_s"],
        "source_run": row["source_run"] or "",
        "age_s": row["age_s"] or 0.0,
    }
    subject = Subject(quantity, state, row["epoch"], moment)
    return Reading(id=row["id"], channel=channel, subject=subject, **held | more)
