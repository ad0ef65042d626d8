"""The recursion: what must be known to answer a task."""

from dataclasses import replace
from functools import partial

from cognizer_ros.core.admission import admit, assemble
from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.chain import Chain, expand
from cognizer_ros.core.entering import enter_visit
from cognizer_ros.core.examination import check_patiently
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Enter, Propose, Record
from cognizer_ros.core.notes import CheckedWhole, Discarded, Opened
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome, not_run
from cognizer_ros.core.repair import adopt, repair
from cognizer_ros.core.settling import settle
from cognizer_ros.core.supplement import supplement
from cognizer_ros.core.unit import Backbone
from cognizer_ros.core.written_chain import WrittenChain


async def pursue(inquiry: Inquiry) -> None:
    """Solve the task. A remedy outdates what had passed, so it starts over, gates first."""
    task = inquiry.task
    await Record(Opened(inquiry.objective))
    while True:
        await _start_pass(inquiry)
        if not await solve(Anchor(task.goal, open=task.claims, unobserved=task.needs), inquiry):
            return
        inquiry.regated.add(inquiry.world.handled_at)


async def _start_pass(inquiry: Inquiry) -> None:
    if inquiry.task.any_order or inquiry.replay:
        return
    inquiry.procedure = procedure = inquiry.written_procedure()
    if inquiry.inherited:
        procedure.resume_behind(inquiry.inherited.past)
    if procedure.revision:  # the claims must see the same path as the first time, from safe
        await enter_visit(Enter(None, inquiry.safe_state, 0), inquiry)


async def solve(anchor: Anchor, inquiry: Inquiry) -> bool:
    """Work on one node, and say whether a remedy has outdated what lies above it.

    What it finds is in the notes, so any ending leaves a partial answer.
    """
    revision = inquiry.world.revision

    def repaired() -> bool:
        return inquiry.world.revision != revision

    for _ in range(inquiry.policy.backbones):
        anchor = await supplement(anchor, inquiry)
        if (backbone := await Propose(anchor)) is None:
            break
        tried = (*anchor.tried, backbone.name)
        chain = await _chain(anchor, backbone, inquiry)
        if backbone.has_candidate:
            await adopt(chain, inquiry)
            if not repaired():
                anchor = replace(anchor, tried=tried)
                continue
        else:
            await chain.run(partial(settle, chain, inquiry), partial(_diagnose, chain, inquiry))
        if not repaired():
            await repair(chain, inquiry)
        if repaired() and anchor.question:
            await chain.run(partial(settle, chain, inquiry))
            if _is_step(anchor.question, inquiry):
                break
        elif repaired():
            if inquiry.procedure or not chain.holds_now():
                break
            revision, chain.blocked = inquiry.world.revision, None

        found_fault = bool(chain.failed())
        objection = await _check_whole(anchor, chain, inquiry)
        if objection is None or found_fault or repaired():
            break
        await Record(Discarded(chain.claims))
        anchor = replace(anchor if anchor.question else child_of(*objection), tried=tried)
    return repaired()


async def _chain(anchor: Anchor, backbone: Backbone, inquiry: Inquiry) -> Chain:
    if inquiry.procedure and not anchor.question:
        return WrittenChain(inquiry.procedure, inquiry)
    return await expand(anchor, backbone, inquiry)


def _is_step(claim: Obligation, inquiry: Inquiry) -> bool:
    """After a remedy, a step of the procedure, and any written `do`, waits for the next pass."""
    return claim.parent is None and bool(inquiry.procedure or claim.unit.do)


async def _diagnose(chain: Chain, inquiry: Inquiry, claim: Obligation, failure: Outcome) -> None:
    """A failure becomes a smaller problem; an absence of evidence does not."""
    if claim.depth >= inquiry.policy.depth:
        return
    # What was read as a watch began says nothing about the moment at which it failed.
    question = claim.measured_after(next(inquiry.occasions)) if claim.timing.watch_s else claim
    if await solve(child_of(question, failure), inquiry) and not _is_step(claim, inquiry):
        # The child answered a narrower question, so the unit is checked in its own wording.
        await settle(chain, inquiry, claim)


async def _check_whole(
    anchor: Anchor, chain: Chain, inquiry: Inquiry
) -> tuple[Obligation, Outcome] | None:
    """Check the node's own objective, and return the objection if it fails."""
    if anchor.question:
        outcome = await check_patiently(anchor.question, inquiry)
        await Record(CheckedWhole(anchor.goal, outcome))
        return (anchor.question, outcome) if outcome.failed else None

    for claim in inquiry.objective[len(chain.claims) :]:
        if chain.blocked:
            await chain.note(claim, not_run(chain.blocked))
        else:
            await settle(chain, inquiry, claim)
    await chain.record()
    # A reading that one claim asked for may dispute what another had settled for.
    for claim, earlier in list(chain.outcomes.items()):
        subjects = (subject for trial in earlier.trials for subject in trial.subjects.values())
        on_record = {reading for s in subjects for reading in inquiry.world.readings(s)}
        if not on_record.issubset(earlier.evidence):
            await chain.note(claim, admit(claim, earlier.trials, inquiry, earlier.argument))
    whole = assemble([chain.outcomes[claim] for claim in inquiry.objective])
    await Record(CheckedWhole(anchor.goal, whole))
    if inquiry.task.whole and (outcome := chain.outcomes[last := inquiry.objective[-1]]).failed:
        return last, outcome
    return None


def child_of(claim: Obligation, objection: Outcome) -> Anchor:
    """Strictly smaller: the counterexample is its question, and the unit's K its open set."""
    counterexample = objection.telling
    assert counterexample
    seen = (r for r in objection.evidence if r.subject in counterexample.subjects.values())
    coarsest_first = sorted(seen, key=lambda reading: -reading.channel.coarseness())
    return Anchor(
        goal=claim.unit.name,
        open=claim.unit.assumes,
        established={reading.subject.quantity: reading for reading in coarsest_first},
        question=claim.narrowed((counterexample.point,)),
        objection=objection,
    )
