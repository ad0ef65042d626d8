"""Reading settings back, so that a reading counts only if its state lasted until then."""

from dataclasses import replace

from cognizer_ros.core.evidence import READ_BACK
from cognizer_ros.core.gathering import all_of
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.weighing import Weighing


async def confirm_settings(claim: Obligation | None, trial: Trial, inquiry: Inquiry) -> Trial:
    """Return `trial`, blocked unless each setting with a `read_back` outlasted its readings."""
    world, state = inquiry.world, trial.state
    if not inquiry.rig.reads_back or trial.blocked:
        return trial
    readings = (r for subject in trial.subjects.values() for r in world.readings(subject))
    latest_s = max((r.at_s for r in readings if not r.source_run), default=None)
    if latest_s is None:
        return trial
    controls = [c for s in state.settings if (c := inquiry.rig.controls[s.control]).read_back]
    # A read-back that was already under way answers too, so its time is looked at each round.
    while due := [c for c in controls if world.read_back_s.get((c.name, state), -1) < latest_s]:
        fails = claim is not None and Weighing(claim, trial, inquiry).truth is False
        reads = [Read(claim, state, (c.channel,), confirming=fails, moment=READ_BACK) for c in due]
        if obstacle := next(filter(None, await all_of(reads)), None):
            reason = f"its settings were not confirmed: {obstacle.reason}"
            return replace(trial, blocked=replace(obstacle, reason=reason, attempted=True))
    return trial
