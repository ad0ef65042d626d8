"""Frames that wait to be collected, so that a reading's answer need not wait for their encoding."""

import threading
import uuid
from collections.abc import Callable

from cognizer_ros.drivers.base import Clock

KEPT_S = 10.0
_ROOM = 8


class FrameShelf:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._frames: dict[str, tuple[float, Callable[[], bytes]]] = {}

    def put(self, encode: Callable[[], bytes]) -> str:
        """Its ticket. There is none while the shelf is full, which slows a reader to our pace."""
        now = self._clock.now()
        with self._lock:
            self._frames = {t: kept for t, kept in self._frames.items() if now < kept[0] + KEPT_S}
            if len(self._frames) >= _ROOM:
                return ""
            self._frames[ticket := uuid.uuid4().hex] = now, encode
        return ticket

    def take(self, ticket: str) -> bytes:
        with self._lock:
            kept = self._frames.pop(ticket, None)
        return kept[1]() if kept else b""
