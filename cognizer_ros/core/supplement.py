"""Emptying an anchor's unobserved set, by looking and never by guessing."""

from dataclasses import replace

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.gathering import all_of
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read, Survey
from cognizer_ros.core.weighing import agreement


async def supplement(anchor: Anchor, inquiry: Inquiry) -> Anchor:
    """Fetch each fact that the objective or a candidate backbone needs, or move it to open."""
    world, question = inquiry.world, anchor.question
    required = question.standing if question else inquiry.task.standing
    # The state that the bench is in anyway, so that fetching is not acting.
    state = inquiry.state(question, question.points[0]) if question else inquiry.safe_state
    claim = replace(question, argued=anchor.objection is None) if question else None

    def seen(quantity: str) -> Reading | None:
        readings = [r for r in world.readings(world.subject(quantity, state)) if r.counts(required)]
        agreed = agreement(readings) is not None
        return min(readings, key=lambda r: r.channel.coarseness()) if agreed else None

    anchor = replace(anchor, seen=seen)
    while True:
        wanted = dict.fromkeys(anchor.unobserved + await Survey(anchor))
        missing = [q for q in wanted if q not in anchor.established and q not in anchor.open_facts]
        if not missing:
            return replace(anchor, unobserved=())

        reads = []
        for quantity in missing:
            channels = [c for c in inquiry.rig.channels.get(quantity, ()) if c.counts(required)]
            if channels and not world.answers(world.subject(quantity, state)):
                reads.append(Read(claim, state, tuple(channels)))
        await all_of(reads)

        found = {quantity: reading for quantity in missing if (reading := seen(quantity))}
        anchor = replace(
            anchor,
            established={**anchor.established, **found},
            open_facts=(*anchor.open_facts, *(q for q in missing if q not in found)),
        )
