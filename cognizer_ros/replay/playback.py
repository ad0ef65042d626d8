"""One pass over a recording, a block at a time, so that memory does not grow with its length."""

from collections.abc import Callable, Collection

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.replay.feeds import Feeds
from cognizer_ros.replay.monitor import Monitor
from cognizer_ros.replay.track import NEVER, Track

_BLOCK_BYTES = 8_000_000
_MOMENT_BYTES = 2_000
"""What a moment is taken to need beside its message, so a block has 4,000 of them at most."""
_OVERLAP_NS = 250_000_000
"""The parts of a split recording may overlap a little. Much more could hide a gap."""


class _HaltedError(Exception):
    pass


class Playback:
    def __init__(
        self,
        feeds: Feeds,
        tracks: Collection[Track],
        monitors: Collection[Monitor],
    ) -> None:
        self.time = feeds.bag.start
        """How far it has come."""
        self._feeds, self._tracks, self._monitors = feeds, tracks, monitors
        self._times: list[int] = []
        self._room = _BLOCK_BYTES
        self._shortest = min(
            (track.timeout for track in tracks if track.due < NEVER), default=NEVER
        )

    def play(self, why_stop: Callable[[], str]) -> str:
        """`why_stop` is asked between blocks. Gives its reason, if it had one."""
        self._why_stop = why_stop
        try:
            self._hear_all()
            end = self.time = max(self.time, self._feeds.bag.end - 1)
            self._elapse(end)
            for track in self._tracks:
                track.close(end)
            self._elapse(end + 1)
        except _HaltedError as halt:
            return str(halt)
        self._times.append(end)
        self._follow()
        return ""

    def _hear_all(self) -> None:
        feeds, times, now, due = self._feeds.by_topic.values(), self._times, self.time, 0
        by_connection = {id(each): feed for feed in feeds for each in feed.connections}
        wanted = [each for feed in feeds for each in feed.connections]
        for connection, time, raw in self._feeds.bag.messages(wanted):
            if time > now:
                now = self.time = time
            elif now - time > _OVERLAP_NS:
                raise self._feeds.bag.disorder(now - time)
            if now > due:
                due = self._elapse(now)
            feed = by_connection[id(connection)]
            try:
                message = feed.unpack(raw) if feed.unpack else None
            except RefusedError as error:
                message = error
            for hear in feed.listeners:
                hear(len(times), now, raw, message)
            times.append(now)
            self._room -= _MOMENT_BYTES + len(raw)
            if self._room < 0:
                self._turn()

    def _elapse(self, now: int) -> int:
        """Let what was due before `now` expire. Gives a time before which nothing more will."""
        while (due := min((track.due for track in self._tracks), default=NEVER)) < now:
            for track in self._tracks:
                if track.due == due:
                    track.expire(len(self._times), due)
            self._times.append(due)
            self._room -= _MOMENT_BYTES
            if self._room < 0:
                self._turn()
        return min(due, now + self._shortest)

    def _turn(self) -> None:
        self._follow()
        if reason := self._why_stop():
            raise _HaltedError(reason)

    def _follow(self) -> None:
        for monitor in self._monitors:
            monitor.follow(self._times)
        for track in self._tracks:
            track.turn()
        self._times.clear()
        self._room = _BLOCK_BYTES
