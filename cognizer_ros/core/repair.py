"""When a remedy may be tried."""

from cognizer_ros.core.chain import Chain
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Record, Repair
from cognizer_ros.core.notes import RemedyWithheld
from cognizer_ros.core.obligation import Obligation


async def repair(chain: Chain, inquiry: Inquiry) -> None:
    """Apply the first remedy that a failed claim offers. One at a time, so each can be judged."""
    for claim in chain.failed():
        if not claim.unit.remedy or claim.unit.remedy in inquiry.world.remedies:
            continue
        if reason := _reason_to_withhold(claim, chain, inquiry):
            await Record(RemedyWithheld(claim, reason))
        else:
            await Repair(claim)
            return


def _reason_to_withhold(claim: Obligation, chain: Chain, inquiry: Inquiry) -> str | None:
    counterexample = chain.outcomes[claim].telling
    assert counterexample
    if claim.gated or claim in chain.looked_on:
        return "a remedy never overrides a gate"
    if unnamed := {setting.control for setting in claim.unit.remedy} - set(inquiry.task.named):
        return f"the task does not name {min(unnamed)}"
    if inquiry.state(claim, counterexample.point, claim.unit.remedy) == counterexample.state:
        return "it would change no setting"  # and so would only test until it passes
    for written in inquiry.objective:
        if written.key in inquiry.performed and not written.unit.repeatable:
            return f"'{written.unit.name}' could not be checked again: its `do` is not repeatable"
    return None if inquiry.policy.repair else "run with --repair to try it"
