"""What waits in one state: for each device, its reads with the most promising first."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import Moment
from cognizer_ros.core.needs import Reach, Read
from cognizer_ros.planning.odds import Chance

_GRADES_PER_DOUBLING = 3
"""Coarse, so that noise in prices seldom upsets the order written."""


@dataclass(eq=False, slots=True)
class Errand:
    """One reading, for every need that it serves."""

    channel: Channel
    moment: Moment
    price_s: float
    number: int
    reads: dict[Read, Chance] = field(default_factory=dict)
    per_second: float = 0.0

    @property
    def chance(self) -> float:
        return min(0.99, self.per_second * self.price_s)

    @property
    def rank(self) -> tuple[float, int]:
        if self.moment.watched:  # watches take turns, ahead of all else
            return -math.inf, self.number
        if self.per_second < 1e-12:
            return math.inf, self.number
        return -round(_GRADES_PER_DOUBLING * math.log2(self.per_second)), self.number


class Stop:
    def __init__(self) -> None:
        self.reaches: dict[Reach, float] = {}
        """Each with the chance that its claim ends the run."""
        self.queues: dict[str, list[tuple[float, int, Errand]]] = {}
        self.work_s: dict[str, float] = {}
        self.chance = 0.0
        """The sum over its errands."""
        self._errands: dict[tuple[str, Moment], Errand] = {}
        self._errand_of: dict[Read, Errand] = {}
        self._numbers = count()

    def __bool__(self) -> bool:
        return bool(self.reaches or self.queues)

    def has(self, channel: Channel, moment: Moment) -> bool:
        return (channel.name, moment) in self._errands

    def add(self, read: Read, channel: Channel, price_s: float, chance: Chance) -> None:
        if errand := self._errands.get(key := (channel.name, read.moment)):
            self._dequeue(errand)
        else:
            errand = self._errands[key] = Errand(channel, read.moment, price_s, next(self._numbers))
        self._errand_of[read], errand.reads[read] = errand, chance
        errand.per_second += chance.per_second
        self._enqueue(errand)

    def remove(self, read: Read) -> None:
        self._dequeue(errand := self._errand_of.pop(read))
        errand.per_second -= errand.reads.pop(read).per_second
        if errand.reads:
            self._enqueue(errand)
        else:
            del self._errands[errand.channel.name, errand.moment]

    def rank_again(self, read: Read, odds: Callable[[Read, float], Chance]) -> None:
        self._dequeue(errand := self._errand_of[read])
        before, errand.reads[read] = errand.reads[read], odds(read, errand.price_s)
        errand.per_second += errand.reads[read].per_second - before.per_second
        self._enqueue(errand)

    def _enqueue(self, errand: Errand) -> None:
        device = errand.channel.device
        insort(self.queues.setdefault(device, []), (*errand.rank, errand))
        self.work_s[device] = self.work_s.get(device, 0.0) + errand.price_s
        self.chance += errand.chance

    def _dequeue(self, errand: Errand) -> None:
        queue = self.queues[device := errand.channel.device]
        del queue[bisect_left(queue, errand.rank)]
        self.work_s[device] -= errand.price_s
        self.chance -= errand.chance
        if not queue:
            del self.queues[device], self.work_s[device]
