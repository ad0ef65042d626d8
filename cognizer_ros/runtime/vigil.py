"""Follows the `until` of a `do` while the action runs."""

from dataclasses import replace

from cognizer_ros.core.checks.check import Operand, operand
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.guard import Guard
from cognizer_ros.runtime.requests import Observation

_MISSED_PERIODS = 3
_LEAST_PATIENCE_S = 0.3
"""However quick the source is, a busy machine may be this late with its reply."""


class Vigil:
    def __init__(self, guard: Guard, began_at: float) -> None:
        self.moment = guard.moment
        self.latest: dict[Channel, Observation] = {}
        self.ended_after_s: float | None = None
        self.blind = False
        """It ended the action because a channel gave no value."""
        self._guard, self._began_at = guard, began_at
        self._spans: dict[str, list[Operand]] = {}
        self._asked: dict[Channel, tuple[float, float]] = {}
        """For each polled channel that is being read: when it was asked, and when it is late."""

    @property
    def late_at(self) -> float:
        is_over = self.ended_after_s is not None
        return min((at for _, at in self._asked.values() if not is_over), default=float("inf"))

    def expect(self, channel: Channel, now: float, period_s: float) -> None:
        """Note that `channel` has been asked, and usually answers within `period_s`."""
        if channel.name in self._guard.polled:
            self._asked[channel] = now, now + max(_MISSED_PERIODS * period_s, _LEAST_PATIENCE_S)

    def give_up(self, now: float) -> None:
        """End the action, since a channel is late."""
        channel, (asked_at, _) = min(self._asked.items(), key=lambda entry: entry[1][1])
        self.ends_with(channel, Observation(reason=f"no reply in {now - asked_at:.2g} s"), now)

    def ends_with(self, channel: Channel, seen: Observation, now: float) -> bool:
        self._asked.pop(channel, None)
        # A joint that has yet to start moving looks frozen, and that is no reason to stop.
        self.latest[channel] = replace(seen, doubt="")
        self.blind = seen.value is None
        if seen.value is not None:
            values = (seen.value, *(other.value for other in seen.passed_over))
            self._spans[channel.quantity] = [
                operand(value, channel.unit, channel.error(value, seen.noise)) for value in values
            ]
        if self.blind or self._guard.trips(self._spans):
            self.ended_after_s = now - self._began_at
        return self.ended_after_s is not None
