"""Gathering for a claim that speaks of time: `hold`, `for` and `eventually`."""

from dataclasses import replace

from cognizer_ros.core.evidence import Moment, Subject
from cognizer_ros.core.gathering import gather
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Pause, Reach
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.watching import Watch
from cognizer_ros.core.weighing import Weighing


async def attend(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Trial:
    """Wait for the claim's `hold`, and then read or watch it."""

    def occasion() -> tuple[Key, tuple[Subject, ...]]:
        subjects = (inquiry.world.subject(q, trial.state) for q in claim.unit.quantities)
        return claim.key, tuple(subjects)

    if occasion() in inquiry.attended:
        return replace(inquiry.attended[occasion()], point=trial.point)
    settled_s = await Reach(claim, trial.state)
    if isinstance(settled_s, Unavailable):
        return replace(trial, blocked=settled_s)
    key, now_s = occasion(), await Pause(0.0)
    held_s = _hold_began_s(claim, settled_s, now_s, inquiry) + claim.timing.hold_s
    if claim.timing.watch_s:
        start_s = max(held_s, _turn_began_s(claim, trial, settled_s, now_s, inquiry))
        trial = await Watch(claim, trial, start_s, inquiry).run(now_s)
    else:
        await Pause(held_s - now_s)
        moment = Moment(next(inquiry.occasions))
        present = {q: inquiry.world.subject(q, trial.state, moment) for q in claim.unit.quantities}
        trial = replace(trial, subjects={**trial.subjects, **present})
        trial = await gather(trial, lambda t: Weighing(claim, t, inquiry).wanted())
    inquiry.attended[key] = trial
    return trial


def _hold_began_s(claim: Obligation, settled_s: float, now_s: float, inquiry: Inquiry) -> float:
    """A `hold` counts from the start of its visit, or from the end of those that it is `after`."""
    if claim.unit.after and claim.unit.timing.hold_s:
        return now_s
    stay = inquiry.world.stay
    return max(settled_s, stay.began_s) if stay else settled_s


def _turn_began_s(
    claim: Obligation, trial: Trial, settled_s: float, now_s: float, inquiry: Inquiry
) -> float:
    """A written watch counts from the start of its visit, even if a gate kept it waiting."""
    unit, world = claim.unit, inquiry.world
    if claim.parent or unit.after or unit.do:
        return now_s
    if not inquiry.procedure:
        is_first_turn = unit.timing.eventually_s and not (inquiry.performed or world.revision)
        return settled_s if is_first_turn else now_s
    # A `for` that needs routing cannot start beside a gate, and has no time limit to meet.
    may_start_late = not unit.timing.eventually_s and inquiry.is_routed(unit)
    if may_start_late or not world.stay or inquiry.visit_of(claim, trial.point) is None:
        return now_s
    return world.stay.began_s
