"""How the watches of a run share instruments, with each other and with other reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.obligation import Key
from cognizer_ros.core.rig import Rig

ALLOWED_ROUNDS = 4
"""A watch may go this many of its source's periods without a sample."""


@dataclass(frozen=True, eq=False)
class Reservation:
    """The devices that a watch samples, and when. Times are on the run's clock."""

    claim: Key
    devices: frozenset[str]
    from_s: float
    until_s: float
    gap_s: float
    """The watch can bear a gap of this length."""


@dataclass
class _Turn:
    devices: frozenset[str]
    routing_s: float
    reading_s: float = 0.0
    count: int = 0
    latest_s: float = 0.0


class Turns:
    """Knows which devices are being watched, and how long each watch's reads take."""

    def __init__(self) -> None:
        self._reservations: dict[Reservation, None] = {}
        self._turns: dict[tuple[int, str], _Turn] = {}

    def __bool__(self) -> bool:
        return bool(self._reservations)

    @contextmanager
    def reserved(self, reservation: Reservation) -> Iterator[None]:
        self._reservations[reservation] = None
        try:
            yield
        finally:
            del self._reservations[reservation]

    def count(self, device: str) -> int:
        """Return how many watches use `device`."""
        return sum(device in each.devices for each in self._reservations)

    def disturbed_by(
        self, devices: frozenset[str], now_s: float, for_s: float
    ) -> list[Reservation]:
        """Return the watches that would go blind if `devices` were busy for that long from now."""
        return [
            each
            for each in self._reservations
            if each.devices & devices and for_s - max(0.0, each.from_s - now_s) > each.gap_s / 2
        ]

    def took(self, watch: int, reading: Reading, rig: Rig) -> None:
        channel = reading.channel
        if (turn := self._turns.get((watch, channel.name))) is None:
            routing_s = sum(rig.controls[s.control].price_s for s in rig.route(channel))
            turn = self._turns[watch, channel.name] = _Turn(rig.devices_for(channel), routing_s)
        turn.reading_s += reading.at_s - reading.asked_s
        turn.count, turn.latest_s = turn.count + 1, reading.at_s

    def round_s(self, channel: Channel, since_s: float, rig: Rig) -> float:
        """Return the usual time of one turn for each watch that has shared its devices since."""
        devices = rig.devices_for(channel)
        return sum(
            turn.routing_s + turn.reading_s / turn.count
            for turn in self._turns.values()
            if turn.latest_s >= since_s and turn.devices & devices
        )
