"""Emptying an anchor's unobserved set, by looking and never by guessing."""

from dataclasses import replace

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.gathering import all_of
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read, Survey
from cognizer_ros.core.weighing import agreement


async def supplement(anchor: Anchor, inquiry: Inquiry) -> Anchor:
    """Fetch each fact that the objective or a candidate backbone needs, or move it to open."""
    world, question = inquiry.world, anchor.question
    required = question.standing if question else inquiry.task.standing
    while True:
        wanted = dict.fromkeys(anchor.unobserved + await Survey(anchor))
        missing = [q for q in wanted if q not in anchor.established and q not in anchor.open_facts]
        if not missing:
            return replace(anchor, unobserved=())

        # The state that the bench is in anyway, so that fetching is not acting.
        arguing = question is not None and anchor.objection is None
        state = inquiry.state(question, question.points[0]) if question else inquiry.safe_state
        reads = []
        for quantity in missing:
            channels = [c for c in inquiry.rig.channels.get(quantity, ()) if c.counts(required)]
            if channels and not world.answers(world.subject(quantity, state)):
                claim = replace(question, argued=arguing) if question else None
                reads.append(Read(claim, state, tuple(channels)))
        await all_of(reads)

        established = dict(anchor.established)
        for quantity in missing:
            readings = [
                r for r in world.readings(world.subject(quantity, state)) if r.counts(required)
            ]
            if agreement(readings) is not None:
                established[quantity] = min(readings, key=lambda r: r.channel.coarseness())
        unknown = tuple(quantity for quantity in missing if quantity not in established)
        anchor = replace(anchor, established=established, open_facts=anchor.open_facts + unknown)
