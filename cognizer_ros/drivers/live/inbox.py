"""How a source that runs by itself hands what it gets to those who are reading it."""

import threading
import time
from collections import deque
from typing import Generic, TypeVar

from cognizer_ros.drivers.base import POLL_S

Item = TypeVar("Item")
_BACKLOG, _BACKLOG_BYTES = 100_000, 256_000_000
_ABANDONED_S = 10.0


class Inbox(Generic[Item]):
    def __init__(self) -> None:
        self.is_closed = False
        self._items: deque[tuple[Item, int]] = deque()
        self._bytes = self._dropped = 0
        self._arrived = threading.Condition()
        self._emptied_at = time.monotonic()

    def is_open(self) -> bool:
        """Nobody says when a watch is over, so one that is not emptied closes itself."""
        if time.monotonic() - self._emptied_at > _ABANDONED_S:
            self.close()
        return not self.is_closed

    def put(self, item: Item, size: int) -> None:
        """Add an item of `size` bytes. If the backlog is then too large, drop the oldest."""
        with self._arrived:
            if self.is_open():
                self._items.append((item, size))
                self._bytes += size
                while len(self._items) > (1 if self._bytes > _BACKLOG_BYTES else _BACKLOG):
                    self._bytes -= self._items.popleft()[1]
                    self._dropped += 1
            self._arrived.notify()

    def take(self, wait_s: float = POLL_S) -> list[Item]:
        """All that is waiting, or what comes within `wait_s`."""
        with self._arrived:
            if not self._items:
                self._arrived.wait(wait_s)
            items = [item for item, _ in self._items]
            self._items.clear()
            self._bytes, self._emptied_at = 0, time.monotonic()
            return items

    def count_dropped(self) -> int:
        """Return how many items were dropped since the last call."""
        with self._arrived:
            dropped, self._dropped = self._dropped, 0
            return dropped

    def close(self) -> None:
        with self._arrived:
            self.is_closed = True
            self._items.clear()


class Readers(Generic[Item]):
    """The open inboxes of one source."""

    def __init__(self) -> None:
        self._inboxes: list[Inbox[Item]] = []
        self._lock = threading.Lock()
        self._wanted_at = time.monotonic()

    def open(self) -> Inbox[Item]:
        with self._lock:
            self._inboxes.append(inbox := Inbox[Item]())
            return inbox

    def deliver(self, item: Item, size: int) -> None:
        for inbox in self._open():
            inbox.put(item, size)

    def idle_s(self) -> float:
        """How long nobody has been reading."""
        return 0.0 if self._open() else time.monotonic() - self._wanted_at

    def _open(self) -> list[Inbox[Item]]:
        with self._lock:
            if self._inboxes:
                self._wanted_at = time.monotonic()
                self._inboxes = [inbox for inbox in self._inboxes if inbox.is_open()]
            return list(self._inboxes)
