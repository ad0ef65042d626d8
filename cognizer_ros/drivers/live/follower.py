"""One quantity of a running source: its next fresh value or, in a watch, all since the last."""

import time
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import closing
from typing import Generic

from cognizer_ros.drivers.base import POLL_S, Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.finding import Interpreter
from cognizer_ros.drivers.live.inbox import Inbox, Item
from cognizer_ros.drivers.live.watch import Watch

_LEAST_WAIT_S = 0.1
"""After a stall of this process, what was sent meanwhile needs a moment to come through."""


class Follower(ABC, Generic[Item]):
    def __init__(self, timeout_s: float, period_s: float | None) -> None:
        """`period_s` is the source's period if the rig gives it. Otherwise each watch learns it."""
        self.timeout_s, self._period_s = timeout_s, period_s
        self._watches: dict[str, Watch[Item]] = {}

    @abstractmethod
    def listen(self) -> Inbox[Item]: ...

    @abstractmethod
    def interpreter(self, occasion: Occasion) -> Interpreter[Item]:
        """For the items that come from now on."""

    @abstractmethod
    def number(self, item: Item) -> tuple[Hashable, int] | None:
        """Return the item's sender and sequence number if they are known, so that a loss shows."""

    @abstractmethod
    def silence(self) -> str | None:
        """Called before and while waiting. Says why nothing comes, or `None` if it is too early."""

    def forget(self) -> None:
        while self._watches:
            self._watches.popitem()[1].inbox.close()

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        if not occasion.watch:
            with closing(self.listen()) as inbox:
                return self._next_value(inbox, self.interpreter(occasion), deadline)
        if (watch := self._watches.get(occasion.watch)) is None:
            inbox, interpret = self.listen(), self.interpreter(occasion)
            watch = Watch(inbox, interpret, self.number, self._period_s, is_guard=occasion.mark)
            self._watches[occasion.watch] = watch
        # A gap is reported ahead of the values beside it, for any sample may be the watch's last.
        if watch.has_values:
            return watch.sample(unbroken=False)
        if watch.inbox.is_closed:
            watch.inbox = self.listen()
            raise RefusedError("gap: the watch was not read for too long, so messages were missed")
        self._catch_up(watch, deadline)
        return watch.sample(unbroken=True)

    def _next_value(
        self, inbox: Inbox[Item], interpret: Interpreter[Item], deadline: Deadline
    ) -> Sample:
        asked_at, objection = time.monotonic(), None
        while True:
            self._require_patience(asked_at, objection, deadline)
            for item in inbox.take():
                if not isinstance(result := interpret(item), RefusedError):
                    return result.sample()
                objection = result

    def _catch_up(self, watch: Watch[Item], deadline: Deadline) -> None:
        """Read until the watch has seen all the time up to now. Raise if it has missed any."""
        asked_at, stalled_s = time.monotonic(), 0.0
        while not watch.is_complete(asked_at):
            if watch.is_guard and (now := time.monotonic() - stalled_s) > asked_at + _LEAST_WAIT_S:
                watch.require_punctual(now)
            polled_at = time.monotonic()
            waiting_since = max(asked_at + stalled_s, watch.heard_at)
            self._require_patience(waiting_since, watch.objection, deadline)
            items = watch.inbox.take()
            # Time in which this process did not run is no silence of the source's.
            stalled_s += max(0.0, time.monotonic() - polled_at - 2 * POLL_S)
            dropped = watch.inbox.count_dropped()
            watch.read(items, deadline)
            if items:
                watch.require_younger_than(self.timeout_s + stalled_s)
            if dropped:
                raise RefusedError(f"gap: {dropped:,} of its messages did not fit the backlog")

    def _require_patience(
        self, since: float, objection: RefusedError | None, deadline: Deadline
    ) -> None:
        deadline.check()
        silence = self.silence()
        if silence is not None and time.monotonic() > since + self.timeout_s:
            raise objection or RefusedError(f"no data in {self.timeout_s:g} s: {silence}")
