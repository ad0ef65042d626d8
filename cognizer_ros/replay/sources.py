"""Tracks that are filled from messages, by the code that reads a live topic."""

from collections import deque
from typing import Any

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.ros import extractors
from cognizer_ros.drivers.ros.carriers import LASER_SCAN, TF, carrier_of
from cognizer_ros.drivers.ros.fields import Picked, pick
from cognizer_ros.drivers.ros.names import parse_path
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.times import BY_RECEIPT, age_of, rate_of, stamp_of
from cognizer_ros.drivers.ros.transforms import FrameTree
from cognizer_ros.replay.feeds import Feeds
from cognizer_ros.replay.mounts import TF_TYPES, RecordedMounts
from cognizer_ros.replay.track import NEVER, NoValue, Track

_RATES_PER_WINDOW = 4


class Source(Track):
    def __init__(self, channel: Channel, keys: RosObserve, timeout_s: float, feeds: Feeds) -> None:
        super().__init__(channel, timeout_s, feeds.bag.start)
        self.keys, self.gauge, self.feeds = keys, keys.gauge(), feeds
        self.topic = self.type_name = ""
        self._is_stamped, self._stamp = keys.stamps == "header", 0.0
        self._excuse = ""
        self.connect()

    def connect(self) -> None:
        self.listen()

    def listen(self, common: str = "", type_name: str = "", *, inside: bool = True) -> None:
        feeds = self.feeds
        self.topic = feeds.resolve(self.keys.topic or common)
        wanted = type_name or self.keys.type
        self.type_name = feeds.listen(self.topic, wanted, self.hear, inside=inside)
        self.note = feeds.bag.describe(self.type_name)

    def take(self, message: Any, time: int) -> Any:
        """What to hold. Like an extractor, it returns an error if the message is about others."""
        raise NotImplementedError

    def hear(self, moment: int, time: int, raw: bytes, message: Any) -> None:
        try:
            if message.__class__ is RefusedError:
                raise RefusedError(str(message))
            if (held := self.take(message, time)).__class__ is RefusedError:
                self._excuse = f": {held}"
                return
            if not self._is_stamped or (stamp := stamp_of(message)) is None:
                self.due = time + self.timeout
            elif stamp > self._stamp:
                self._stamp, self.due = stamp, time + self.timeout
            else:
                self._hear_no_later(stamp, time)
        except RefusedError as error:
            held, self.due = NoValue(str(error)), time + self.timeout
        self.add(moment, time, raw, held)

    def expire(self, moment: int, time: int) -> None:
        silence = f"nothing new on {self.topic} for {self.timeout_s:g} s{self._excuse}"
        self.add(moment, time, b"", NoValue(silence, is_silence=True))
        self.due = NEVER

    def _hear_no_later(self, stamp: float, time: int) -> None:
        """A message that repeats a stamp is checked, but shows no time to have passed."""
        before, self._stamp = self._stamp, stamp
        if not stamp:
            raise RefusedError(f"its stamp is zero, so its time is unknown. {BY_RECEIPT}")
        if stamp < before and not self.keys.shared:
            raise RefusedError(f"its stamps went backwards, by {before - stamp:.3g} s")
        if stamp < before:
            self.due = time + self.timeout
        elif self.entry(-1).held.__class__ is NoValue:
            raise RefusedError(f"stale: its stamp stands still. {BY_RECEIPT}")


class Field(Source):
    """Holds what the message holds, since making a value of that takes longer than reading it."""

    _picked: Picked | None = None

    def connect(self) -> None:
        self._path = parse_path(str(self.keys.field))
        self._may_be_unfilled = self._path[0] == "orientation" and not self.keys.steady
        self.listen()

    def take(self, message: Any, time: int) -> Any:
        if (picked := self._picked) is None:
            picked = self._picked = pick(message, self._path)
        held = message
        for move in picked.moves:
            held = move(held)
        if self._may_be_unfilled and (doubt := extractors.unfilled(message, self._path)):
            raise RefusedError(f"{doubt}; if it does that at rest, say 'steady: true'")
        if held != held:  # NaN has no place in any order, and the gauge refuses it
            self.value(held)
        return held

    def value(self, held: Any) -> Value:
        assert self._picked
        return extractors.gauged(self._picked, self.gauge, held)


class Extracted(Source):
    def connect(self) -> None:
        carrier = carrier_of(self.keys)
        assert carrier
        self._extract = carrier.extract
        self.listen(carrier.common, carrier.type_name)

    def take(self, message: Any, time: int) -> Any:
        found = self._extract(message)
        return found if isinstance(found, RefusedError) else found.value


class Sector(Source):
    def connect(self) -> None:
        self.listen(type_name=LASER_SCAN)
        self._sector, self._type_note = self.keys.span(), self.note
        self._mounts = RecordedMounts(self.feeds, self.topic, self.keys.frame)

    def take(self, message: Any, time: int) -> Any:
        mount = self._mounts.of(message)
        self.note = f"{mount.note}; {self._type_note}"
        found = extractors.nearest(message, self._sector, self.gauge, mount)
        return found if isinstance(found, RefusedError) else found.value


class Age(Source):
    def take(self, message: Any, time: int) -> Any:
        self._is_stamped = False  # an old stamp is what it measures
        if (stamp := stamp_of(message)) is None:
            raise RefusedError("its messages have no stamp; use 'read: rate'")
        return age_of(stamp, time / 1e9)

    def value(self, held: Any) -> Value:
        return self.gauge.value(round(held, 6), "s")


class Rate(Source):
    """Over the last `window`, or the last timeout where that holds under two messages."""

    def connect(self) -> None:
        self._window = max(round(self.keys.window * 1e9), 1_000_000)
        self._reach = max(self._window, self.timeout)
        self._arrivals: deque[int] = deque()
        self._has_begun = False
        self.due, self.timeout = self.feeds.bag.start + self._reach, self._window
        self.listen(inside=False)

    def hear(self, moment: int, time: int, raw: bytes, message: Any) -> None:
        if not self._has_begun:  # a recorder subscribes to its topics one by one
            self._has_begun, self.due = True, time + self._window
        self._arrivals.append(time)

    def expire(self, moment: int, time: int) -> None:
        arrivals, over = self._arrivals, self._window
        while arrivals and arrivals[0] < time - self._reach:
            arrivals.popleft()
        if len(recent := [each for each in arrivals if each >= time - over]) < 2:
            recent, over = [*arrivals], self._reach
        ticks = [((each - time) / 1e9, None) for each in recent]
        self.add(moment, time, b"", rate_of(ticks, over / 1e9, numbered=False))
        self._has_begun, self.due = True, time + self._window // _RATES_PER_WINDOW

    def close(self, time: int) -> None:
        if (last := self.entry(-1)).held.__class__ is float and last.time < time:
            self.due = time

    def value(self, held: Any) -> Value:
        return self.gauge.value(float(f"{held:.4g}"), "Hz")


class Transform(Source):
    def connect(self) -> None:
        assert self.keys.transform
        self._frames = [name.lstrip("/") for name in self.keys.transform]
        self._tree = FrameTree()
        self._heard: dict[str, tuple[float, int]] = {}
        """By the child of each link that moves: its latest stamp, and when that first came."""
        recorded = self.feeds.bag.types_on(self.feeds.resolve(self.keys.topic or TF[0]))
        for type_name in recorded & TF_TYPES or {TF[1]}:
            self.listen(TF[0], type_name)
        if TF[1] in self.feeds.bag.types_on(f"{self.topic}_static"):
            self.feeds.listen(f"{self.topic}_static", TF[1], self._hear_static)

    def _hear_static(self, moment: int, time: int, raw: bytes, message: Any) -> None:
        for link in getattr(message, "transforms", ()):
            self._tree.add(link, static=True)

    def take(self, message: Any, time: int) -> Any:
        went_back_s = {}
        for link in message.transforms:
            self._tree.add(link, static=False)
            child = link.child_frame_id.lstrip("/")
            stamp = (stamp_of(link) or 0.0) if self._is_stamped else time / 1e9
            before, since = self._heard.get(child, (0.0, -NEVER))
            self._heard[child] = stamp, since if stamp == before else time
            went_back_s[child] = max(0.0, before - stamp)
        reference, frame = self._frames
        if (path := self._tree.path(reference, frame)) is None:
            return RefusedError(f"no transforms lead from {reference} to {frame}")
        if went_back_s.keys().isdisjoint(path):
            return RefusedError(f"no link between {reference} and {frame} was renewed")
        for child in path:
            if back_s := went_back_s.get(child):
                raise RefusedError(f"{child}: its stamps went backwards, by {back_s:.3g} s")
            if child in self._heard and time - self._heard[child][1] > self.timeout:
                raise RefusedError(f"{child}: stale: no new stamp in {self.timeout_s:g} s")
        return self._tree.pose(reference, frame, path)[str(self.keys.field)]

    def value(self, held: Any) -> Value:
        return self.gauge.value(round(held, 9), SI)


def track_of(channel: Channel, keys: RosObserve, timeout_s: float, feeds: Feeds) -> Track:
    """Raises `RefusedError` if the recording cannot have it."""
    kind: type[Source]
    if channel.via:
        raise RefusedError("it is read through a setting, and a recording cannot be acted on")
    if keys.read in ("publishers", "subscribers") or keys.service or keys.node or keys.lifecycle:
        raise RefusedError("it is asked of a running graph, and is in no recording")
    if keys.read in ("rate", "age"):
        kind = Rate if keys.read == "rate" else Age
    elif keys.transform:
        kind = Transform
    elif keys.sector:
        kind = Sector
    elif keys.joint or keys.diagnostic or keys.read == "nearest":
        kind = Extracted
    elif keys.read:
        from cognizer_ros.replay.pictures import Pictures  # loads OpenCV

        kind = Pictures
    else:
        kind = Field
    return kind(channel, keys, timeout_s, feeds)
