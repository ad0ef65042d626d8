"""The time that a run has spent, and has left."""

from dataclasses import dataclass

_MARGIN_S = 0.02
"""Kept back, because a real timer fires late."""


@dataclass(slots=True)
class Budget:
    """It runs from when the devices are leased until the run stops."""

    whole_s: float
    now: float = 0.0
    started_at: float | None = None
    stopped_at: float | None = None
    _charged_s: float = 0.0

    @property
    def has_started(self) -> bool:
        return self.started_at is not None

    @property
    def elapsed_s(self) -> float:
        """The run's clock. Tokens spend the budget, but do not move it."""
        if self.started_at is None:
            return 0.0
        return (self.now if self.stopped_at is None else self.stopped_at) - self.started_at

    @property
    def spent_s(self) -> float:
        return self.elapsed_s + self._charged_s

    @property
    def remaining_s(self) -> float:
        left = self.whole_s - min(_MARGIN_S, self.whole_s / 20) - self.spent_s
        return left if left > 1e-6 else 0.0

    @property
    def runs_out_at(self) -> float:
        is_running = self.has_started and self.stopped_at is None
        return self.now + self.remaining_s if is_running else float("inf")

    def charge(self, seconds: float) -> None:
        """For what the run's own clock does not see. It takes no more than is left."""
        self._charged_s += min(seconds, self.remaining_s)
