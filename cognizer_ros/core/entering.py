"""Taking the bench to a claim's state, when the written order allows it."""

from dataclasses import replace

from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Enter
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.settings import Point, State


async def enter(claim: Obligation, point: Point, inquiry: Inquiry) -> Unavailable | None:
    """Wait until `claim` may be checked at `point`. Under `order: any` the planner sees to it."""
    state, unit = inquiry.state(claim, point), claim.unit
    if (number := inquiry.visit_of(claim, point)) is None:
        anew = bool(unit.do or unit.gate or point.repeat)
        return await enter_to_diagnose(claim, state, inquiry, anew=anew)
    return await enter_visit(Enter(claim, state, number), inquiry)


async def enter_visit(need: Enter, inquiry: Inquiry) -> Unavailable | None:
    """Wait for one of the procedure's own visits."""
    procedure, stay = inquiry.procedure, inquiry.world.stay
    number = need.visit
    assert number is not None
    if not procedure or (stay and stay.visit == number):
        return None
    if number and procedure.visits[number - 1].anew:
        need = replace(need, anew=True)
    if not (obstacle := await need):
        procedure.reached = number
    elif not need.is_passive:
        procedure.stop(obstacle.reason)
    return obstacle


async def enter_to_diagnose(
    claim: Obligation, state: State, inquiry: Inquiry, *, anew: bool = False
) -> Unavailable | None:
    """Look at once if the bench is in `state`. Any move waits until the procedure is over."""
    stay = inquiry.world.stay
    if not inquiry.procedure or (stay and stay.state == state and not anew):
        return None
    if claim.argued:
        return Unavailable("an argument changes no state")
    return await Enter(claim, state, None, anew)
