"""Follows the `until` of a `do` while the action runs."""

from dataclasses import replace

from cognizer_ros.core.checks.check import Operand, operand
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.guard import Guard
from cognizer_ros.runtime.requests import Observation


class Vigil:
    def __init__(self, guard: Guard, began_at: float) -> None:
        self.moment = guard.moment
        self.latest: dict[Channel, Observation] = {}
        self.ended_after_s: float | None = None
        self.blind = False
        """It ended the action because a channel gave no value."""
        self._guard, self._began_at = guard, began_at
        self._spans: dict[str, list[Operand]] = {}

    def ends_with(self, channel: Channel, seen: Observation, now: float) -> bool:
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
