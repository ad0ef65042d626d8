"""Emptying an anchor's unobserved set, by looking and never by guessing."""

from dataclasses import replace

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.entering import enter_to_diagnose, enter_visit
from cognizer_ros.core.evidence import ANY_MOMENT, Reading
from cognizer_ros.core.gathering import all_of
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Enter, Read, Survey
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.settings import State
from cognizer_ros.core.weighing import agreement


async def supplement(anchor: Anchor, inquiry: Inquiry) -> Anchor:
    """Fetch each fact that the objective or a candidate backbone needs, or move it to open."""
    world, question = inquiry.world, anchor.question
    required = question.standing if question else inquiry.task.standing
    # The state that the bench is in anyway, so that fetching is not acting.
    state = inquiry.state(question, question.points[0]) if question else inquiry.safe_state
    claim = replace(question, argued=anchor.objection is None) if question else None
    moment = question.moment if question else ANY_MOMENT

    def seen(quantity: str) -> Reading | None:
        subject = world.subject(quantity, state, moment)
        readings = [reading for reading in world.readings(subject) if reading.counts(required)]
        agreed = agreement(readings) is not None
        return min(readings, key=lambda r: r.channel.coarseness()) if agreed else None

    anchor = replace(anchor, seen=seen, want_permit=inquiry.want_permit)
    while True:
        wanted = dict.fromkeys(anchor.unobserved + await Survey(anchor))
        missing = [q for q in wanted if q not in anchor.established and q not in anchor.open_facts]
        if not missing:
            return replace(anchor, unobserved=())

        reads = []
        for quantity in missing:
            channels = [c for c in inquiry.rig.channels.get(quantity, ()) if c.counts(required)]
            if channels and not world.answers(world.subject(quantity, state, moment)):
                reads.append(Read(claim, state, tuple(channels), moment=moment))
        if reads and not await _enter(claim, state, inquiry):
            await all_of(reads)

        found = {quantity: reading for quantity in missing if (reading := seen(quantity))}
        anchor = replace(
            anchor,
            established={**anchor.established, **found},
            open_facts=(*anchor.open_facts, *(q for q in missing if q not in found)),
        )


async def _enter(claim: Obligation | None, state: State, inquiry: Inquiry) -> Unavailable | None:
    if claim:
        return await enter_to_diagnose(claim, state, inquiry)
    return await enter_visit(Enter(None, state, 0), inquiry)
