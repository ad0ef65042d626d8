"""The needs that are waiting, indexed so that planning one step does not scan them all."""

from collections import OrderedDict
from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.needs import Do, Reach, Read, Repair
from cognizer_ros.core.settings import State

Waiting = Read | Reach | Do | Repair
# OrderedDict, because a dict is slow to find its first key after many were removed.
Queues = dict[tuple[str, ...], OrderedDict[Read | Reach, None]]
"""The needs of one state, oldest first, by the devices that could serve them: none for a reach."""
_TIMED = 1000
"""The urgency of a read that is due now. While one waits, its state is not left."""


@dataclass
class Lane:
    """Needs of one urgency."""

    reads: OrderedDict[State, Queues] = field(default_factory=OrderedDict)
    changes: list[Do | Repair] = field(default_factory=list)


class Agenda:
    def __init__(self, *, settle_all: bool) -> None:
        self._settle_all = settle_all
        self._lanes: dict[int, Lane] = {}
        self._by_subject: dict[tuple[State, str, Moment], dict[Read, None]] = {}

    def _urgency(self, need: Waiting) -> int:
        """Argument comes last. Unless all is to be settled, following up a failure comes first."""
        if isinstance(need, Read) and need.moment != ANY_MOMENT:
            return _TIMED
        if need.claim and need.claim.argued:
            return -1
        if self._settle_all or not need.claim:
            return 0
        return 2 * need.claim.depth + (isinstance(need, Read) and need.confirming)

    def add(self, need: Waiting) -> None:
        lane = self._lanes.setdefault(self._urgency(need), Lane())
        if isinstance(need, Read | Reach):
            queues = lane.reads.setdefault(need.state, {})
            queues.setdefault(_devices(need), OrderedDict())[need] = None
        else:
            lane.changes.append(need)
        if isinstance(need, Read):
            self._by_subject.setdefault((need.state, need.quantity, need.moment), {})[need] = None

    def remove(self, need: Waiting) -> None:
        lane = self._lanes[urgency := self._urgency(need)]
        if isinstance(need, Read):
            del self._by_subject[subject := (need.state, need.quantity, need.moment)][need]
            if not self._by_subject[subject]:
                del self._by_subject[subject]
        if isinstance(need, Read | Reach):
            queues = lane.reads[need.state]
            del queues[_devices(need)][need]
            if not queues[_devices(need)]:
                del queues[_devices(need)]
            if not queues:
                del lane.reads[need.state]
        else:
            lane.changes.remove(need)
        if not lane.reads and not lane.changes:
            del self._lanes[urgency]

    def most_urgent(self, *, stalled: bool) -> list[Lane]:
        """One lane. Timed reads leave room between them, so with those the next lane too.

        All of them while a read has `stalled`.
        """
        count = None if stalled else 1 + (_TIMED in self._lanes)
        urgencies = sorted(self._lanes, reverse=True)[:count]
        return [self._lanes[urgency] for urgency in urgencies]

    def served_by(self, channel: Channel, state: State, moment: Moment) -> list[Read]:
        reads = self._by_subject.get((state, channel.quantity, moment), ())
        return [read for read in reads if channel in read.channels]

    def changes(self) -> list[Do | Repair]:
        return [change for lane in self._lanes.values() for change in lane.changes]

    def everything(self) -> list[Waiting]:
        states = (queues for lane in self._lanes.values() for queues in lane.reads.values())
        return [
            *(need for qs in states for queue in qs.values() for need in queue),
            *self.changes(),
        ]


def _devices(need: Read | Reach) -> tuple[str, ...]:
    return tuple(channel.device for channel in need.channels) if isinstance(need, Read) else ()
