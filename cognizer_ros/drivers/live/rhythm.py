"""The period of a running source, learned from its own timing, and the gaps in it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

_MISSED_PERIODS = 3
LEAST_GAP_S = 0.2
"""A busy machine or a serial adapter can hold up a healthy source for nearly this long."""
_INTERVALS_TO_LEARN, _INTERVALS_KEPT = 2, 64


def allowed_silence_s(period_s: float) -> float:
    """Return how long a source with that period may send nothing before that is a gap."""
    return max(LEAST_GAP_S, _MISSED_PERIODS * period_s)


@dataclass(frozen=True)
class Timestamp:
    """When one message of a stream was made, and when it reached this process."""

    stream: str
    """The name of the stream, for messages. A transform has one stream for each of its links."""
    received_at: float
    """On the steady clock."""
    made_at: float
    """On the source's own clock, so that a delay in this process does not count as a gap."""
    sent_at: float | None = None
    """On the source's own clock, where it sends a message later than it makes it."""
    simulated_now: Callable[[], float | None] | None = None
    """Reads the clock of `made_at`, if that is a simulation's, which may run slow or pause."""
    age_s: float = 0.0
    """How old its stamp was on arrival."""
    latency_s: float = 0.0
    """How much of that the rig allows for."""

    @property
    def taken_at(self) -> float:
        """The moment that it speaks of, on the steady clock."""
        return self.received_at - self.age_s


class Rhythm:
    """Follows one stream through one watch. A gap is longer than `allowance_s`."""

    def __init__(self, first: Timestamp, declared_period_s: float | None) -> None:
        self.latest = first
        self.period_s = declared_period_s
        """`None` until it has been learned."""
        self._is_declared = declared_period_s is not None
        self._intervals: deque[float] = deque(maxlen=_INTERVALS_KEPT)

    @property
    def allowance_s(self) -> float:
        return allowed_silence_s(self.period_s or 0.0)

    @property
    def is_late(self) -> bool:
        return self.latest.age_s > self.latest.latency_s + self.allowance_s

    @property
    def is_judged(self) -> bool:
        """Whether each interval so far is known to be a gap, or known not to be one."""
        return self.period_s is not None or max(self._intervals, default=0.0) <= LEAST_GAP_S

    def add(self, timestamp: Timestamp) -> float | None:
        """Return the length of a gap that this message shows, if it shows one."""
        earlier = self.latest
        if timestamp.made_at == earlier.made_at:  # the same measurement, sent again
            return None
        self.latest = timestamp
        interval_s = timestamp.made_at - earlier.made_at
        if interval_s < 0:  # its clock was set back
            interval_s = timestamp.received_at - earlier.received_at
        if timestamp.sent_at and earlier.sent_at:
            interval_s = max(interval_s, timestamp.sent_at - earlier.sent_at)
        if self.period_s is None:
            self._intervals.append(interval_s)
            if len(self._intervals) < _INTERVALS_TO_LEARN:
                return None
            # Either of the first intervals may be a gap, so the shorter one judges the longer.
            self._intervals.remove(interval_s := max(self._intervals))
            self.period_s = fmean(self._intervals)
        if interval_s > self.allowance_s:
            return interval_s
        if not self._is_declared:
            self._intervals.append(interval_s)
            self.period_s = fmean(self._intervals)
        return None

    def is_overdue(self, now: float) -> bool:
        """Whether the stream has missed its periods by `now`, which is on the steady clock."""
        latest = self.latest
        if self.period_s is None or now - latest.received_at <= self.allowance_s:
            return False
        simulated = latest.simulated_now() if latest.simulated_now else None
        return simulated is None or simulated - latest.made_at > self.allowance_s

    def describe_lag(self) -> str:
        return (
            f"stale: {self.latest.stream} arrives {self.latest.age_s:.2g} s after its stamps. "
            "Allow for that with 'latency' or, if the clocks differ, say 'stamps: receipt'"
        )

    def describe_gap(self, length_s: float) -> str:
        hint = "" if self._is_declared else ". If it has no regular period, give it a 'period'"
        return (
            f"gap: {self.latest.stream} sent nothing new for {length_s:.2g} s, "
            f"though its period is {self.period_s:.2g} s{hint}"
        )
