"""Tells a source that froze in the middle of a motion and went on stamping its last value."""

from collections import deque

_CHANGES, _LEAST_STILL_S, _MISSED_CHANGES = 4, 0.5, 5


class FreezeDetector:
    """Give it the messages of one quantity in order, each by what its value was taken from."""

    def __init__(self) -> None:
        self._signature: object = None
        self._changed_at: deque[float] = deque(maxlen=_CHANGES)

    def add(self, at: float, signature: object) -> None:
        if signature != self._signature:
            self._signature = signature
            self._changed_at.append(at)

    def has_frozen(self, began_at: float, driven_until: float) -> bool:
        """Whether it changed steadily in a motion, then stood still long before that ended.

        A coarse encoder changes seldom, so the stillness is measured against its own pace.
        """
        times = self._changed_at
        if len(times) < _CHANGES or times[0] < began_at:
            return False
        pace_s = (times[-1] - times[0]) / (_CHANGES - 1)
        return driven_until - times[-1] > max(_LEAST_STILL_S, _MISSED_CHANGES * pace_s)
