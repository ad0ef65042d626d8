"""A value that takes time to follow its target."""

import math
import time


class Lag:
    """A setting that takes time to take effect, so that a reading taken too soon is wrong."""

    def __init__(self, time_constant_s: float) -> None:
        self._time_constant_s = time_constant_s
        self._move = (0.0, 0.0, 0.0)

    @property
    def target(self) -> float:
        return self._move[1]

    def aim(self, target: float) -> None:
        self._move = (self.now(), target, time.monotonic())

    def now(self) -> float:
        start, target, since = self._move
        return target + (start - target) * math.exp(
            (since - time.monotonic()) / self._time_constant_s
        )
