"""Values in messages and transforms, which may be frozen, or published by two nodes at once."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from cognizer_ros.core.si import parse_unit
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.finding import Finding, Interpreter, IrrelevantError
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.live.rhythm import Timestamp
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES
from cognizer_ros.drivers.ros.extractors import Extracted, Result
from cognizer_ros.drivers.ros.followers import TopicFollower
from cognizer_ros.drivers.ros.freezing import FreezeDetector
from cognizer_ros.drivers.ros.freshness import Freshness
from cognizer_ros.drivers.ros.times import stamp_of
from cognizer_ros.drivers.ros.topic import Arrival, Topic
from cognizer_ros.drivers.ros.transforms import FrameTree

_PLACES = {parse_unit(symbol).dimension for symbol in ("m", "rad")}
_THAW_S = 0.3
"""How long a source that looks frozen is given to show that it is not."""
_CENSUS_S = 0.25
"""How long a run's first read listens for a second publisher of its joint or transform."""
_POST_DATED_S = 1.5
"""A localiser stamps its transform ahead, for as long as that is to be used."""


class _Rivals:
    """One publisher's sequence numbers only rise, so a fall shows a second. Jazzy names none."""

    def __init__(self) -> None:
        self._latest: dict[str, int] = {}
        self._contested: set[str] = set()

    def hear(self, name: str, arrival: Arrival) -> None:
        if arrival.sequence:
            if arrival.sequence <= self._latest.get(name, 0):
                self._contested.add(name)
            self._latest[name] = arrival.sequence

    def require_none(self, names: Iterable[str]) -> None:
        if contested := self._contested.intersection(names):
            raise RefusedError(f"ambiguous: more than one node publishes '{min(contested)}'")


class _Measured(TopicFollower):
    _census_taken = False
    _moved_at: float | None = None
    """As of the latest read. The watch of an `until` begins before its motion."""

    @abstractmethod
    def extractor(self, freshness: Freshness | None) -> Callable[[Arrival], Result]:
        """For a run of messages. Without `freshness`, they are history, and any will do."""

    @property
    def _may_freeze(self) -> bool:
        keys = self.keys
        is_place = parse_unit(keys.unit).dimension in _PLACES and not keys.diagnostic
        return (is_place or bool(keys.joint)) and not keys.steady and self.graph.host.has_controls

    def forget(self) -> None:
        super().forget()
        self._census_taken = False
        if self._may_freeze:
            self.topic.keep_history()
            with suppress(RefusedError):  # the read will say so
                self.topic.connect(self._type_name)

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        self._moved_at = occasion.moved_at if self._may_freeze else None
        give_up_at = time.monotonic() + _THAW_S
        while (sample := super().sense(occasion, deadline)).doubt:
            if occasion.watch or time.monotonic() > give_up_at:
                break
        return sample

    def interpreter(self, occasion: Occasion) -> Interpreter[Arrival]:
        extract = self.extractor(freshness := self.freshness(occasion))
        moved_at, has_frozen = self._moved_at, self._freeze_check()
        has_census = (self.keys.joint or self.keys.transform) and not self._census_taken
        census_ends_at = time.monotonic() + _CENSUS_S if has_census else 0.0

        def interpret(arrival: Arrival) -> Finding | RefusedError:
            nonlocal moved_at
            try:
                if isinstance(found := extract(arrival), RefusedError):
                    return type(found)(str(found), arrival.raw)
            except RefusedError as error:
                raise RefusedError(str(error), arrival.raw) from None
            if len(self._publishers) > 1 and arrival.at < census_ends_at:
                return RefusedError("it fell silent while its publishers were being counted")
            self._census_taken = True
            if has_frozen(arrival, found.signature):
                raise RefusedError(
                    f"possibly frozen: it stopped changing in mid-motion ({found.value}); "
                    "if it does that when it stalls, say 'steady: true'",
                    arrival.raw,
                )
            doubt = "" if self.keys.steady else found.doubt
            if moved_at and all(found.signature == each for each in self._signatures(moved_at)):
                doubt = "possibly frozen: it has repeated itself exactly since before the command"
            else:
                moved_at = None
            doubt += f" ({found.value}); if it does that at rest, say 'steady: true'" * bool(doubt)
            note, bulky = self.note(found.note), len(arrival.raw) > BULKY_BYTES
            timestamps = found.timestamps or (
                self.timestamp(arrival, freshness, stamp_of(arrival.message)),
            )
            return Finding(found.value, lambda: arrival.raw, note, doubt, bulky, timestamps)

        return interpret

    def _freeze_check(self) -> Callable[[Arrival, object], bool]:
        """Return a test, for each new message, of whether it froze while a velocity was sent."""
        detector, driven = FreezeDetector(), self.graph.driven_until

        def driven_until() -> float:
            return max(driven.copy().values(), default=0.0)

        if (moved_at := self._moved_at) and moved_at < (ended_at := driven_until()):
            extract = self.extractor(None)
            for arrival in [
                each for each in self.topic.history.copy() if moved_at < each.at < ended_at
            ]:
                with suppress(RefusedError):
                    if isinstance(found := extract(arrival), Extracted):
                        detector.add(arrival.at, found.signature)

        def has_frozen(arrival: Arrival, signature: object) -> bool:
            if not self._moved_at:
                return False
            detector.add(arrival.at, signature)
            return detector.has_frozen(self._moved_at, min(arrival.at, driven_until()))

        return has_frozen

    def _signatures(self, since: float) -> Iterator[object]:
        """From the last one ahead of `since`. Lazily, for a live source differs at once."""
        extract, ahead = self.extractor(None), None
        history = list(self.topic.history)
        later = [arrival for arrival in history if arrival.at >= since]
        for arrival in history[: len(history) - len(later)][-16:]:
            with suppress(RefusedError):
                ahead = found if isinstance(found := extract(arrival), Extracted) else ahead
        if ahead:
            yield ahead.signature
        for arrival in later:
            with suppress(RefusedError):
                if isinstance(found := extract(arrival), Extracted):
                    yield found.signature


class InMessage(_Measured):
    extract: Callable[[Any], Result]

    def extractor(self, freshness: Freshness | None) -> Callable[[Arrival], Result]:
        rivals, name = _Rivals(), self.keys.joint or self.keys.diagnostic

        def extract(arrival: Arrival) -> Result:
            # On a common topic, the stamps of messages about other things are not our concern.
            if name and isinstance(absent := self._absent(arrival), RefusedError):
                return IrrelevantError(str(absent))
            if name and freshness:
                rivals.hear(name, arrival)
                rivals.require_none([name])
            objection = freshness and self.objection(arrival, freshness)
            return objection or self.extract(arrival.message)

        return extract

    def _absent(self, arrival: Arrival) -> Result | None:
        with suppress(RefusedError):
            return self.extract(arrival.message)
        return None


class Transform(_Measured):
    def forget(self) -> None:
        super().forget()
        self._static()

    def _static(self) -> Topic:
        static = self.graph.topic(f"{self.topic.name}_static", latched=True)
        with suppress(RefusedError):  # then so is tf itself
            static.connect(self._type_name)
        return static

    def extractor(self, freshness: Freshness | None) -> Callable[[Arrival], Result]:
        assert self.keys.transform
        reference, frame = (name.lstrip("/") for name in self.keys.transform)
        tree, rivals, static, known = FrameTree(), _Rivals(), self._static(), 0
        objections: dict[str, RefusedError | None] = {}
        timestamps: dict[str, Timestamp] = {}

        def extract(arrival: Arrival) -> Result:
            nonlocal known
            if not known:
                self._static()  # its publisher may have come since
            if len(constants := list(static.history)) != known:
                known = len(constants)
                for link in (link for each in constants for link in each.message.transforms):
                    tree.add(link, static=True)
            renewed = set()
            for link in arrival.message.transforms:
                tree.add(link, static=False)
                child = link.child_frame_id.lstrip("/")
                renewed.add(child)
                objections[child] = _stale(arrival, link, freshness)
                if freshness:
                    stream = f"the transform of {child}"
                    timestamps[child] = freshness.timestamp(stream, arrival, stamp_of(link))
            for child in renewed:
                rivals.hear(child, arrival)
            if (path := tree.path(reference, frame)) is None:
                return RefusedError(f"no transforms lead from {reference} to {frame}")
            rivals.require_none(path)
            if stale := next((child for child in path if objections.get(child)), None):
                return RefusedError(f"{stale}: {objections[stale]}")
            pose = tree.pose(reference, frame, path)
            if renewed.isdisjoint(path):
                return IrrelevantError(f"no link between {reference} and {frame} was renewed")
            value = self.gauge.value(round(pose[str(self.keys.field)], 9), SI)
            used = tuple(timestamps[child] for child in path if child in timestamps)
            return Extracted(value, signature=pose, timestamps=used)

        return extract


def _stale(arrival: Arrival, link: Any, freshness: Freshness | None) -> RefusedError | None:
    try:
        return freshness.objection(arrival, stamp_of(link), _POST_DATED_S) if freshness else None
    except RefusedError as error:
        return error
