"""Settling one unit: by measuring it, or else by descending to what can be afforded."""

from dataclasses import replace
from functools import partial

from cognizer_ros.core.admission import admit
from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.chain import Chain, expand
from cognizer_ros.core.examination import check, check_patiently
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Propose
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Argument, Outcome
from cognizer_ros.core.supplement import supplement


async def settle(chain: Chain, inquiry: Inquiry, claim: Obligation) -> Outcome:
    """Measure a unit if that can be done and afforded, and argue for it only if not."""
    outcome = await check(claim, inquiry)
    is_open = not outcome.is_settled and bool(outcome.trials)
    unknown = is_open and any(q not in inquiry.rig.channels for q in claim.unit.quantities)
    may_descend = not claim.unit.do and claim.depth < inquiry.policy.depth
    if outcome.is_overdue and outcome.unaffordable and may_descend:
        outcome = await _hedge(claim, outcome, inquiry)
    elif outcome.is_overdue:
        outcome = await check_patiently(claim, inquiry)
    elif (outcome.unaffordable or unknown) and may_descend:
        outcome = await _argue(claim, outcome, inquiry, unknown=unknown)
    return await chain.note(claim, outcome)


async def _hedge(claim: Obligation, outcome: Outcome, inquiry: Inquiry) -> Outcome:
    """Argue while a slow look goes on. If that comes in time, it beats the argument."""
    look = partial(check_patiently, claim, inquiry)
    argue = partial(_argue, claim, outcome, inquiry, unknown=False)
    looked, argued = await All([look, argue], until=lambda way: way.is_settled and not way.argument)
    assert looked
    if looked.is_settled or not argued:
        return looked
    return admit(claim, looked.trials, inquiry, argued.argument)


async def _argue(
    claim: Obligation, outcome: Outcome, inquiry: Inquiry, *, unknown: bool
) -> Outcome:
    """An unknown block is reframed. What that yields is checked, but never settles it."""
    points = claim.points if unknown else outcome.unaffordable
    question = claim.narrowed(points)
    anchor = Anchor(claim.unit.name, claim.unit.assumes, question=question, unknown=unknown)
    for _ in range(inquiry.policy.backbones):
        anchor = await supplement(anchor, inquiry)
        if (backbone := await Propose(anchor)) is None:
            break
        chain = await expand(anchor, backbone, inquiry)
        await chain.run(partial(settle, chain, inquiry))
        entails = backbone.entails and not unknown
        argument = Argument(backbone.name, entails, points, (*chain.outcomes.values(),))
        if (outcome := admit(claim, outcome.trials, inquiry, argument)).passed:
            break
        anchor = replace(anchor, tried=(*anchor.tried, backbone.name))
    return outcome
