"""Whether a message shows the world as it was after a request."""

import time

from cognizer_ros.drivers.base import Occasion, RefusedError
from cognizer_ros.drivers.live.finding import IrrelevantError
from cognizer_ros.drivers.live.rhythm import Timestamp
from cognizer_ros.drivers.ros.clock import GraphClock
from cognizer_ros.drivers.ros.times import AHEAD_S, age_of
from cognizer_ros.drivers.ros.topic import Arrival


class Freshness:
    def __init__(
        self, clock: GraphClock, occasion: Occasion, latency_s: float, *, by_receipt: bool
    ) -> None:
        """`latency_s` is how long after the fact the source may stamp or send it."""
        self.by_receipt = by_receipt
        self._clock, self._latency_s = clock, latency_s
        self._asked_at, self._wall, self._simulated = (
            time.monotonic(),
            time.time(),
            clock.simulated_now(),
        )
        self._margin_s = max(0.0, occasion.changed_at + latency_s - self._asked_at)

    def objection(
        self, arrival: Arrival, stamp: float | None, ahead_s: float = AHEAD_S
    ) -> RefusedError | None:
        """Why it is too old, if it is. Raises where its stamp cannot be placed in time."""
        if arrival.at < self._asked_at + self._margin_s:
            return IrrelevantError("nothing came after the request and its latency", arrival.raw)
        if stamp is None or self.by_receipt:
            return None
        age_s = self.age_s(arrival, stamp, ahead_s)
        if stamp < self._start(stamp) + self._margin_s:
            return RefusedError(f"stale: its stamp was {age_s:.3g} s old on arrival", arrival.raw)
        return None

    def age_s(self, arrival: Arrival, stamp: float, ahead_s: float = AHEAD_S) -> float:
        """On whichever clock its stamp belongs to."""
        return age_of(stamp, self._arrived(arrival, stamp), ahead_s, arrival.raw)

    def timestamp(self, stream: str, arrival: Arrival, stamp: float | None) -> Timestamp:
        """Place a message in its source's own time: by its stamp, or else by its publication."""
        if not stamp or self.by_receipt:
            return Timestamp(stream, arrival.at, arrival.sent_at or arrival.at)
        lag = max(0.0, self._arrived(arrival, stamp) - stamp), self._latency_s
        if self._start(stamp) != self._wall:
            return Timestamp(stream, arrival.at, stamp, None, self._clock.simulated_now, *lag)
        return Timestamp(stream, arrival.at, stamp, arrival.sent_at, None, *lag)

    def _arrived(self, arrival: Arrival, stamp: float) -> float:
        if self._start(stamp) != self._wall:
            return self._clock.simulated_now() or 0.0
        return self._wall + arrival.at - self._asked_at

    def _start(self, stamp: float) -> float:
        starts = (start for start in (self._wall, self._simulated) if start is not None)
        return min(starts, key=lambda start: abs(start - stamp))
