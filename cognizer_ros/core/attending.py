"""Gathering for a claim that speaks of time: `hold`, `for` and `eventually`."""

from dataclasses import replace

from cognizer_ros.core.admission import admit_sample
from cognizer_ros.core.evidence import Moment, Subject
from cognizer_ros.core.gathering import gather
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Pause, Reach
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.weighing import Weighing
from cognizer_ros.core.window import Window

_SAMPLES = 2000
"""Aimed at for one watch, within the periods below."""
_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 0.005, 0.25


async def attend(claim: Obligation, trial: Trial, inquiry: Inquiry) -> Trial:
    def occasion() -> tuple[Key, tuple[Subject, ...]]:
        subjects = (inquiry.world.subject(q, trial.state) for q in claim.unit.quantities)
        return claim.key, tuple(subjects)

    if occasion() in inquiry.attended:
        return inquiry.attended[occasion()]
    lasted_s = await Reach(claim, trial.state)
    if isinstance(lasted_s, Unavailable):
        return replace(trial, blocked=lasted_s)
    began_s = await Pause(claim.timing.hold_s - lasted_s)
    key, number = occasion(), next(inquiry.occasions)
    if claim.timing.watch_s:
        trial = await _watch(claim, trial, number, began_s, inquiry)
    else:
        trial = _at(claim, trial, Moment(number), inquiry)
        trial = await gather(trial, lambda t: Weighing(claim, t, inquiry).wanted())
    inquiry.attended[key] = trial
    return trial


async def _watch(
    claim: Obligation, trial: Trial, number: int, began_s: float, inquiry: Inquiry
) -> Trial:
    period_s = min(max(claim.timing.watch_s / _SAMPLES, _SHORTEST_PERIOD_S), _LONGEST_PERIOD_S)
    follows_action = any(each.unit.do for each in (claim, *claim.ancestors()))
    window, asked_s = Window(claim.timing), began_s
    samples: list[Trial] = []
    while True:
        moment = Moment(number, len(samples), watched=True, mark=not (samples or follows_action))
        sample = _at(claim, trial, moment, inquiry)
        sample = await gather(sample, lambda t: Weighing(claim, t, inquiry).finest())
        now_s = await Pause(0.0)
        samples.append(sample := replace(sample, at_s=now_s - began_s))
        outcome = admit_sample(claim, sample, inquiry)
        window.see(sample.at_s, outcome.status, outcome.reason)
        unanswered = (not inquiry.world.answers(sample.subjects[q]) for q in claim.unit.quantities)
        if window.status or sample.blocked or any(unanswered):
            return replace(sample, blocked=None, samples=tuple(samples))
        asked_s = await Pause(asked_s + period_s - now_s)


def _at(claim: Obligation, trial: Trial, moment: Moment, inquiry: Inquiry) -> Trial:
    present = {q: inquiry.world.subject(q, trial.state, moment) for q in claim.unit.quantities}
    return replace(trial, subjects={**trial.subjects, **present})
