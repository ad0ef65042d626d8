"""Which state to work in, for the least expected time to a verdict."""

import math
from functools import cache
from itertools import islice, permutations
from typing import NamedTuple

from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import State
from cognizer_ros.planning.agenda import Lane
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.stop import Stop
from cognizer_ros.planning.transitions import Commanded, after, transition

_EXACT, _IN_VIEW = 5, 8
"""Up to so many states, every order is tried. Of more, so many are compared."""
_READS_IN_VIEW = 12
_DIGITS = 6
"""Costs that are equal to this many decimals keep the order written."""


class _Stretch(NamedTuple):
    """The work of a state, up to some point."""

    ending: float
    expected_s: float


class Itinerary:
    def __init__(self, lane: Lane, commanded: Commanded, prices: Prices, rig: Rig) -> None:
        self._lane, self._commanded, self._prices, self._rig = lane, commanded, prices, rig

    def next_state(self) -> State:
        states = self._in_view()
        if len(states) == 1 or self._lane.keeps_order:
            return states[0]
        outlooks = [_outlook(self._lane.stops[state]) for state in states]
        if len(self._lane.stops) > _EXACT:

            def promise(index: int) -> tuple[float, float]:
                way_s = round(self._way_s(None, states[index]), _DIGITS)
                return -float(f"{_rate(outlooks[index], way_s):.2g}"), way_s

            return states[min(range(len(states)), key=promise)]

        @cache
        def way_s(start: int | None, end: int) -> float:
            return self._way_s(None if start is None else states[start], states[end])

        def expected_s(order: tuple[int, ...]) -> float:
            total, going_on = 0.0, 1.0
            for start, end in zip((None, *order), order, strict=False):
                whole = outlooks[end][-1]
                total += going_on * (way_s(start, end) + whole.expected_s)
                going_on *= 1 - whole.ending
            return round(total, _DIGITS)

        return states[min(permutations(range(len(states))), key=expected_s)[0]]

    def detour(self, here: State) -> State | None:
        """A state so likely to end the run that it is worth coming back here after it."""
        stop = self._lane.stops[here]
        suspects = [state for state in islice(self._lane.suspects, _IN_VIEW) if state != here]
        if not suspects or stop.reaches or self._lane.keeps_order:
            return None
        *_, rest = staying = _outlook(stop)
        best, most_s, rate_here = None, 0.0, _rate(staying, 0.0)
        for state in suspects:
            out_s, back_s = self._way_s(None, state), self._way_s(state, here)
            for part in (outlook := _outlook(self._lane.stops[state])):
                again_s = 0.0 if part is outlook[-1] else (1 - rest.ending) * out_s
                gain_s = (
                    part.ending * rest.expected_s
                    - rest.ending * (out_s + part.expected_s)
                    - (1 - part.ending) * (back_s + again_s)
                )
                if gain_s > most_s and _rate([part], out_s) > rate_here:
                    best, most_s = state, gain_s
        return best

    def _in_view(self) -> list[State]:
        lane = self._lane
        return [*dict.fromkeys((*islice(lane.stops, _IN_VIEW), *islice(lane.suspects, _IN_VIEW)))]

    def _way_s(self, start: State | None, end: State) -> float:
        commanded = after(self._commanded, start.settings) if start else self._commanded
        return self._prices.of_settings(transition(commanded, end.settings, self._rig))


def _rate(outlook: list[_Stretch], way_s: float) -> float:
    return max(part.ending / max(way_s + part.expected_s, 1e-9) for part in outlook)


def _outlook(stop: Stop) -> list[_Stretch]:
    """After each of its first answers, with devices side by side, and after the last."""
    answers = [
        (need.claim.timing.hold_s + need.claim.timing.for_s, chance)
        for need, chance in islice(stop.reaches.items(), _READS_IN_VIEW)
    ]
    beyond = stop.chance
    for queue in stop.queues.values():
        at_s = 0.0
        for *_, errand in queue[:_READS_IN_VIEW]:
            answers.append((at_s := at_s + errand.price_s, errand.chance))
            beyond -= errand.chance
    stretches, going_on, expected_s, now_s = [], 1.0, 0.0, 0.0
    for at_s, chance in sorted(answers):
        expected_s += going_on * (at_s - now_s)
        going_on, now_s = going_on * (1 - chance), at_s
        stretches.append(_Stretch(1 - going_on, expected_s))
    if (left_s := max(stop.work_s.values(), default=0.0) - now_s) > 1e-9:
        passing = math.exp(-max(0.0, beyond))
        expected_s += going_on * left_s * (1 + passing) / 2
        stretches.append(_Stretch(1 - going_on * passing, expected_s))
    return stretches
