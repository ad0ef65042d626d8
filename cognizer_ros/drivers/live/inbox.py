"""How a source that runs by itself hands what it gets to those who are reading it."""

import threading
import time
from collections import deque
from typing import Generic, TypeVar

from cognizer_ros.drivers.base import POLL_S, RefusedError

Item = TypeVar("Item")
_BACKLOG, _BULKY_BACKLOG = 50_000, 3
_ABANDONED_S = 10.0


class Inbox(Generic[Item]):
    def __init__(self) -> None:
        self._closed = False
        self._items: deque[Item] = deque()
        self._arrived = threading.Condition()
        self._emptied_at = time.monotonic()

    def is_open(self) -> bool:
        """Nobody says when a watch is over, so one that is not emptied closes itself."""
        if time.monotonic() - self._emptied_at > _ABANDONED_S or len(self._items) > _BACKLOG:
            self.close()
        return not self._closed

    def put(self, item: Item, *, bulky: bool) -> None:
        """Of bulky items only the newest wait, since reading one can outlast its period."""
        with self._arrived:
            if self.is_open():
                self._items.append(item)
                if bulky and len(self._items) > _BULKY_BACKLOG:
                    self._items.popleft()
            self._arrived.notify()

    def take(self, wait_s: float = POLL_S) -> list[Item]:
        """All that is waiting, or what comes within `wait_s`."""
        with self._arrived:
            if self._closed:
                raise RefusedError("the watch fell behind its source, so messages were missed")
            if not self._items:
                self._arrived.wait(wait_s)
            items = list(self._items)
            self._items.clear()
            self._emptied_at = time.monotonic()
            return items

    def close(self) -> None:
        with self._arrived:
            self._closed = True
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

    def deliver(self, item: Item, *, bulky: bool) -> None:
        for inbox in self._open():
            inbox.put(item, bulky=bulky)

    def idle_s(self) -> float:
        """How long nobody has been reading."""
        return 0.0 if self._open() else time.monotonic() - self._wanted_at

    def _open(self) -> list[Inbox[Item]]:
        with self._lock:
            if self._inboxes:
                self._wanted_at = time.monotonic()
                self._inboxes = [inbox for inbox in self._inboxes if inbox.is_open()]
            return list(self._inboxes)
