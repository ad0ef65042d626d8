"""The needs that are waiting, indexed so that planning one step does not scan them all."""

from collections import OrderedDict
from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.needs import Do, Read, Repair
from cognizer_ros.core.settings import State

Waiting = Read | Do | Repair
# OrderedDict, because a dict is slow to find its first key after many were removed.
Queues = dict[tuple[str, ...], OrderedDict[Read, None]]
"""The reads of one state, oldest first, by the devices that could serve them."""


@dataclass
class Lane:
    """Needs of one urgency."""

    reads: OrderedDict[State, Queues] = field(default_factory=OrderedDict)
    changes: list[Do | Repair] = field(default_factory=list)


class Agenda:
    def __init__(self, *, settle_all: bool) -> None:
        self._settle_all = settle_all
        self._lanes: dict[int, Lane] = {}
        self._by_subject: dict[tuple[State, str], dict[Read, None]] = {}

    def _urgency(self, need: Waiting) -> int:
        """Argument comes last. Unless all is to be settled, following up a failure comes first."""
        if need.claim and need.claim.argued:
            return -1
        if self._settle_all or not need.claim:
            return 0
        return 2 * need.claim.depth + (isinstance(need, Read) and need.confirming)

    def add(self, need: Waiting) -> None:
        lane = self._lanes.setdefault(self._urgency(need), Lane())
        if isinstance(need, Read):
            queues = lane.reads.setdefault(need.state, {})
            queues.setdefault(_devices(need), OrderedDict())[need] = None
            self._by_subject.setdefault((need.state, need.quantity), {})[need] = None
        else:
            lane.changes.append(need)

    def remove(self, need: Waiting) -> None:
        lane = self._lanes[urgency := self._urgency(need)]
        if isinstance(need, Read):
            queues, subject = lane.reads[need.state], (need.state, need.quantity)
            del queues[_devices(need)][need], self._by_subject[subject][need]
            if not queues[_devices(need)]:
                del queues[_devices(need)]
            if not queues:
                del lane.reads[need.state]
            if not self._by_subject[subject]:
                del self._by_subject[subject]
        else:
            lane.changes.remove(need)
        if not lane.reads and not lane.changes:
            del self._lanes[urgency]

    def most_urgent(self) -> Lane | None:
        return self._lanes[max(self._lanes)] if self._lanes else None

    def served_by(self, channel: Channel, state: State) -> list[Read]:
        reads = self._by_subject.get((state, channel.quantity), ())
        return [read for read in reads if channel in read.channels]

    def changes(self) -> list[Do | Repair]:
        return [change for lane in self._lanes.values() for change in lane.changes]

    def everything(self) -> list[Waiting]:
        return [*(read for reads in self._by_subject.values() for read in reads), *self.changes()]


def _devices(read: Read) -> tuple[str, ...]:
    return tuple(channel.device for channel in read.channels)
