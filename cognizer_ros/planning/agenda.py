"""The needs that are waiting, indexed so that planning one step does not scan them all."""

from collections import OrderedDict
from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import Moment
from cognizer_ros.core.needs import Do, Reach, Read, Repair
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import State
from cognizer_ros.planning.odds import Odds
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import shortlist
from cognizer_ros.planning.stop import Stop

Waiting = Read | Reach | Do | Repair
_TIMED = 1000
"""The urgency of a read that is due now. While one waits, its state is not left."""
_NEEDS_PER_SURPRISE = 4
"""Ranking everything again is put off until it costs no more than this for each new price."""


@dataclass
class Lane:
    """Needs of one urgency."""

    # OrderedDict, because a dict is slow to find its first key after many were removed.
    stops: OrderedDict[State, Stop] = field(default_factory=OrderedDict)
    suspects: dict[State, None] = field(default_factory=dict)
    """The states of claims that have failed in earlier runs."""
    keeps_order: bool = False
    """One of its states leaves its mark on those after it, so they go in the order written."""
    changes: list[Do | Repair] = field(default_factory=list)


class Agenda:
    def __init__(self, rig: Rig, prices: Prices, odds: Odds, *, settle_all: bool) -> None:
        self.prices, self.odds, self._rig, self.settle_all = prices, odds, rig, settle_all
        self._lanes: dict[int, Lane] = {}
        self._waiting: dict[Waiting, int] = {}
        """Each with its urgency."""
        self._by_quantity: dict[str, dict[tuple[State, Moment], dict[Read, None]]] = {}
        self._ranked_at = 0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def _urgency(self, need: Waiting) -> int:
        """Argument comes last. Unless all is to be settled, following up a failure comes first."""
        if isinstance(need, Read) and need.moment.occasion:
            return _TIMED
        if need.claim and need.claim.argued:
            return -1
        if self.settle_all or not need.claim:
            return 0
        return 2 * need.claim.depth + (isinstance(need, Read) and need.confirming)

    def add(self, need: Waiting) -> None:
        urgency = self._waiting[need] = self._urgency(need)
        lane = self._lanes.get(urgency) or self._lanes.setdefault(urgency, Lane())
        if isinstance(need, Do | Repair):
            lane.changes.append(need)
            return
        if (stop := lane.stops.get(need.state)) is None:
            stop = lane.stops[need.state] = Stop()
            lane.keeps_order |= any(map(self._rig.lasts, need.state.settings))
        if isinstance(need, Reach):
            stop.reaches[need] = self.odds.of_claim(need.claim, need.state)
            return
        channel, price_s = self._assign(need, stop)
        stop.add(need, channel, price_s, chance := self.odds.of_read(need, price_s))
        if chance.is_learned:
            lane.suspects[need.state] = None
        occasions = self._by_quantity.setdefault(need.quantity, {})
        occasions.setdefault((need.state, need.moment), {})[need] = None

    def _assign(self, read: Read, stop: Stop) -> tuple[Channel, float]:
        """A reading that is to be taken anyway, or else the one that would be in soonest."""
        fitting = shortlist(read, self.prices)
        if len(fitting) == 1:
            return fitting[0]
        return min(
            (
                way
                for way in fitting
                if stop.has(way[0], read.moment) or way[1] <= 2 * fitting[0][1]
            ),
            key=lambda way: (
                not stop.has(way[0], read.moment),
                self.prices.is_guess(way[0]) and way is not fitting[0],
                stop.work_s.get(way[0].device, 0.0) + way[1],
            ),
        )

    def remove(self, need: Waiting) -> None:
        lane = self._lanes[urgency := self._waiting.pop(need)]
        if isinstance(need, Do | Repair):
            lane.changes.remove(need)
        else:
            stop = lane.stops[need.state]
            if isinstance(need, Reach):
                del stop.reaches[need]
            else:
                stop.remove(need)
                occasions = self._by_quantity[need.quantity]
                del occasions[occasion := (need.state, need.moment)][need]
                if not occasions[occasion]:
                    del occasions[occasion]
                if self.odds.suspicion.looked_at(need.quantity, need.state):
                    self._rank_again(need.quantity)
            if not stop:
                del lane.stops[need.state]
                lane.suspects.pop(need.state, None)
        if not lane.stops and not lane.changes:
            del self._lanes[urgency]

    def _rank_again(self, quantity: str) -> None:
        for (state, moment), reads in self._by_quantity[quantity].items():
            for read in reads if not moment.occasion else ():
                self._lanes[self._waiting[read]].stops[state].rank_again(read, self.odds.of_read)

    def follow_prices(self) -> None:
        if (self.prices.surprises - self._ranked_at) * _NEEDS_PER_SURPRISE > len(self._waiting):
            waiting, self._ranked_at = self.everything(), self.prices.surprises
            self._lanes, self._waiting, self._by_quantity = {}, {}, {}
            for need in waiting:
                self.add(need)

    def most_urgent(self, *, stalled: bool) -> list[Lane]:
        """One lane. Timed reads leave room between them, so with those the next lane too.

        All of them while a read has `stalled`.
        """
        count = None if stalled else 1 + (_TIMED in self._lanes)
        urgencies = sorted(self._lanes, reverse=True)[:count]
        return [self._lanes[urgency] for urgency in urgencies]

    def served_by(self, channel: Channel, state: State, moment: Moment) -> list[Read]:
        reads = self._by_quantity.get(channel.quantity, {}).get((state, moment), ())
        return [read for read in reads if channel in read.channels]

    def changes(self) -> list[Do | Repair]:
        return [change for lane in self._lanes.values() for change in lane.changes]

    def everything(self) -> list[Waiting]:
        return [*self._waiting]
