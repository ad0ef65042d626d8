"""The visits that are being waited for, in the order in which they may be made."""

import heapq

from cognizer_ros.core.needs import Enter
from cognizer_ros.core.obligation import Key

_Place = tuple[bool, int, Key]
"""The procedure's visits by number, and behind them those of diagnosis in the order written."""


class VisitQueue:
    def __init__(self) -> None:
        self._waiting: dict[_Place, dict[Enter, None]] = {}
        self._places: list[_Place] = []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, need: Enter) -> None:
        if (place := _place(need)) not in self._waiting:
            heapq.heappush(self._places, place)
        self._waiting.setdefault(place, {})[need] = None

    def remove(self, need: Enter) -> None:
        del (group := self._waiting[place := _place(need)])[need]
        if not group:
            del self._waiting[place]

    def first(self) -> Enter:
        """Return a need for the next visit: one that is not passive, if there is one."""
        while self._places[0] not in self._waiting:
            heapq.heappop(self._places)
        group = self._waiting[self._places[0]]
        return next((need for need in group if not need.is_passive), next(iter(group)))

    def sharing(self, need: Enter) -> list[Enter]:
        """Return all that wait for the same visit as `need`."""
        if need.visit is not None or need.anew:
            return [*self._waiting.get(_place(need), ())]
        same = (each for each in self.everything() if each.state == need.state)
        return [each for each in same if each.visit is None and not each.anew]

    def everything(self) -> list[Enter]:
        return [need for group in self._waiting.values() for need in group]


def _place(need: Enter) -> _Place:
    if need.visit is not None:
        return False, need.visit, ()
    return True, 0, need.claim.key if need.claim else ()
