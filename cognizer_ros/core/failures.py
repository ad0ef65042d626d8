"""What a failure still says once the bench has moved on, as it does under `--all`."""

from decimal import Decimal

from cognizer_ros.core.checks.check import Operand
from cognizer_ros.core.entering import enter_to_diagnose
from cognizer_ros.core.gathering import gather
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.needs import Pause
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.weighing import Weighing, agreement

_DRIFT = Interval(Decimal("0.9"), Decimal("1.1"))
"""How far a reading may wander, by noise or warmth, and still show the same failure."""
_ADVICE = "To check it, run without --all"


def is_unexplained(claim: Obligation, inquiry: Inquiry) -> bool:
    """Return whether a pass of this claim would only test an earlier failure away.

    A remedy for another claim accounts for it only by changing the way into its state. Even that
    does not account for a failed `for`, since a fault that comes and goes may just not have come.
    """
    if claim.key not in inquiry.failures:
        return False
    failure, earlier_pass = inquiry.failures[claim.key]
    assert failure.basis and failure.telling
    if not (remedied := inquiry.remedied[failure.basis.revision :]):
        return False
    own = {unit.whole_remedy for unit in claim.unit.and_assumptions()}
    if any(each.key[:1] == claim.key or each.unit.whole_remedy in own for each in remedied):
        return False
    if claim.timing.for_s:
        return True
    if any(each.unit.ask for each in remedied):
        return False
    if inquiry.state(claim, failure.telling.point) != failure.telling.state:
        return False
    return not earlier_pass or earlier_pass.has_same_path(inquiry.procedure or earlier_pass, claim)


async def change_since_failure(claim: Obligation, inquiry: Inquiry) -> str:
    """Return why an assumption must not be checked: later claims may have changed the subject."""
    procedure, stay = inquiry.procedure, inquiry.world.stay
    if not (procedure and claim.parent and inquiry.policy.settle_all) or claim.argued:
        return ""
    *between, failed = claim, *claim.ancestors()
    number = inquiry.visit_of(failed, failed.points[0])
    if number is None or not procedure.moves_on_after(failed):
        return ""
    is_in_its_visit = stay and stay.visit == number and inquiry.states(claim) == [stay.state]
    if is_in_its_visit and not claim.unit.do:
        return ""
    if failed.unit.do or failed.timing.watch_s:
        # No look can show such a failure again. An action of its own is a whole experiment.
        acts = any(each.unit.do for each in between)
        return "" if acts else f"later claims come first, and may change the subject. {_ADVICE}"
    if failed.key not in procedure.changes:
        procedure.changes[failed.key] = await _look_again(failed, inquiry)
    return procedure.changes[failed.key]


async def _look_again(failed: Obligation, inquiry: Inquiry) -> str:
    """Go back to the counterexample once the procedure is over, and say if it reads otherwise."""
    world, point = inquiry.world, failed.points[0]
    then = inquiry.failures[failed.key][0].telling
    assert then
    if obstacle := await enter_to_diagnose(failed, then.state, inquiry, anew=True):
        return obstacle.reason
    await Pause(failed.timing.hold_s)
    now = await gather(
        inquiry.trial(failed, point), lambda t: Weighing(failed, t, inquiry).finest()
    )
    for name, subject in now.subjects.items():
        before = agreement(world.readings(then.subjects[name]))
        if before is not None and not _is_alike(before, agreement(world.readings(subject))):
            return f"after the later claims, {name} no longer reads as it did. {_ADVICE}"
    return ""


def _is_alike(before: Operand, now: Operand | None) -> bool:
    if isinstance(before, Interval) and isinstance(now, Interval):
        return (before * _DRIFT).overlap(now) is not None
    return before == now
