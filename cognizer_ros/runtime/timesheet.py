"""Notes when each call of a run began and ended, for the timeline of its report."""

from collections.abc import Iterable

from cognizer_ros.core.entries import Activity, Called
from cognizer_ros.core.text import listed
from cognizer_ros.runtime.protocol import Call, Command, Event, Reply
from cognizer_ros.runtime.requests import (
    Handwork,
    Intervene,
    Lease,
    Observe,
    ObserveMany,
    Perform,
    Request,
)

_NAMED = 3


class Timesheet:
    """Kept in memory to the end, so that no call waits for one more row to be written."""

    def __init__(self) -> None:
        self._began_s: dict[Call, float] = {}
        self._ended: list[Called] = []

    def heard(self, event: Event, spent_s: float) -> None:
        if isinstance(event, Reply) and event.call in self._began_s:
            self._end(event.call, spent_s, answered=True)

    def sent(self, commands: Iterable[Command], spent_s: float) -> None:
        for call in commands:
            if isinstance(call, Call) and not isinstance(call.request, Lease):
                self._began_s[call] = spent_s

    def close(self, spent_s: float) -> list[Called]:
        for call in [*self._began_s]:
            self._end(call, spent_s, answered=False)
        return self._ended

    def _end(self, call: Call, spent_s: float, *, answered: bool) -> None:
        work, began_s = _work(call.request), self._began_s.pop(call)
        self._ended.append(Called(call.device, *work, began_s, spent_s, answered))


def _work(request: Request) -> tuple[Activity, str]:
    match request:
        case Observe(quantity):
            return Activity.READ, quantity
        case ObserveMany(quantities):
            return Activity.READ, listed(quantities, _NAMED)
        case Intervene(control):
            return Activity.SET, control
        case Perform(control):
            return Activity.MOVE, control
        case Handwork(text):
            return Activity.ASK, text
    return Activity.CONSULT, ""
