"""When a remedy, or a proposer's candidate, may be tried."""

from cognizer_ros.core.chain import Chain
from cognizer_ros.core.examination import check_patiently
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Record, Repair
from cognizer_ros.core.notes import RemedyWithheld
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import not_run
from cognizer_ros.core.permission import beyond_permits
from cognizer_ros.core.settings import Point, show_settings


async def repair(chain: Chain, inquiry: Inquiry) -> None:
    """Apply the first remedy that a failed claim offers. One at a time, so each can be judged."""
    for claim in chain.failed():
        remedy = claim.unit.whole_remedy
        is_in_force = inquiry.remedy_of(claim) in inquiry.world.remedies
        if not remedy or is_in_force or remedy in inquiry.requested:
            continue
        counterexample = chain.outcomes[claim].telling
        assert counterexample
        if reason := _reason_to_withhold(claim, counterexample.point, chain, inquiry):
            await Record(RemedyWithheld(claim, reason))
        elif not claim.unit.ask:
            await Repair(claim, inquiry.safe_state)
            return
        elif await _by_hand(claim, inquiry):
            return


async def _by_hand(claim: Obligation, inquiry: Inquiry) -> bool:
    """False if it was not done, so that the next remedy may be tried."""
    inquiry.requested.add(claim.unit.whole_remedy)
    revision = inquiry.world.revision
    if obstacle := await Repair(claim, inquiry.safe_state):
        if inquiry.world.revision != revision:  # another came first, and nobody has been asked
            inquiry.requested.remove(claim.unit.whole_remedy)
            return True
        if inquiry.procedure and not inquiry.world.stay:
            inquiry.procedure.stop("the bench was made safe for a remedy that was not carried out")
        await Record(RemedyWithheld(claim, obstacle.reason))
        return obstacle.final
    handled_at = inquiry.world.handled_at
    for gate in (each for each in inquiry.objective if each.gated):
        if not (await check_patiently(gate, inquiry)).passed:
            return True
    inquiry.regated.add(handled_at)
    return True


async def adopt(chain: Chain, inquiry: Inquiry) -> None:
    """Put a backbone's candidate in force, ahead of the units that will test it."""
    first = chain.claims[0]
    if inquiry.remedy_of(first) in inquiry.world.remedies:
        return  # what became of it stays on record
    if reason := _reason_to_withhold(first, first.points[0], chain, inquiry):
        candidate = show_settings(first.unit.remedy)
        for claim in chain.claims:
            await chain.note(claim, not_run(f"the candidate {candidate} was not tried: {reason}"))
    else:
        await Repair(first, inquiry.safe_state)


def _reason_to_withhold(
    claim: Obligation, point: Point, chain: Chain, inquiry: Inquiry
) -> str | None:
    remedy = claim.unit.remedy
    if remedy and (claim.gated or claim in chain.looked_on):
        return "a remedy never overrides a gate"
    if unnamed := {setting.control for setting in remedy} - set(inquiry.task.named):
        return f"the task does not name {min(unnamed)}"
    if claim.is_proposed and (lacking := beyond_permits(remedy, inquiry.task)):
        inquiry.want_permit(lacking)
        return f"the task does not permit {lacking[0]}"
    mended = inquiry.state(claim, point, inquiry.remedy_of(claim))
    if not claim.unit.ask and mended == inquiry.state(claim, point):
        return "it would change no setting"  # and so would only test until it passes
    for written in inquiry.objective:
        if written.key in inquiry.performed and not written.unit.repeatable:
            return f"'{written.unit.name}' could not be checked again: its `do` is not repeatable"
    return None if inquiry.policy.repair else "run with --repair to try it"
