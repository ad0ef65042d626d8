"""Values in messages and transforms, which may be frozen, or published by two nodes at once."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from cognizer_ros.core.si import parse_unit
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.follower import Finding, Interpreter
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES
from cognizer_ros.drivers.ros.extractors import Extracted, Result
from cognizer_ros.drivers.ros.followers import TopicFollower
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
        give_up_at = time.monotonic() + _THAW_S
        while (sample := super().sense(occasion, deadline)).doubt:
            if occasion.watch or time.monotonic() > give_up_at:
                break
        return sample

    def interpreter(self, occasion: Occasion) -> Interpreter[Arrival]:
        extract = self.extractor(self.freshness(occasion))
        moved_at = occasion.moved_at if self._may_freeze else None
        has_census = (self.keys.joint or self.keys.transform) and not self._census_taken
        census_ends_at = time.monotonic() + _CENSUS_S if has_census else 0.0

        def interpret(arrival: Arrival) -> Finding | RefusedError:
            nonlocal moved_at
            try:
                if isinstance(found := extract(arrival), RefusedError):
                    return RefusedError(str(found), arrival.raw)
            except RefusedError as error:
                raise RefusedError(str(error), arrival.raw) from None
            if len(self._publishers) > 1 and arrival.at < census_ends_at:
                return RefusedError("it fell silent while its publishers were being counted")
            self._census_taken = True
            doubt = "" if self.keys.steady else found.doubt
            if moved_at and all(found.signature == each for each in self._signatures(moved_at)):
                doubt = "possibly frozen: it has repeated itself exactly since before the command"
            else:
                moved_at = None
            doubt += f" ({found.value}); if it does that at rest, say 'steady: true'" * bool(doubt)
            note, bulky = self.note(found.note), len(arrival.raw) > BULKY_BYTES
            return Finding(found.value, lambda: arrival.raw, note, doubt, bulky)

        return interpret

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
                return absent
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

        def extract(arrival: Arrival) -> Result:
            nonlocal known
            if not known:
                self._static()  # its publisher may have come since
            if len(constants := list(static.history)) != known:
                known = len(constants)
                for link in (link for each in constants for link in each.message.transforms):
                    tree.add(link, static=True)
            for link in arrival.message.transforms:
                tree.add(link, static=False)
                objections[link.child_frame_id.lstrip("/")] = _stale(arrival, link, freshness)
            for child in {link.child_frame_id.lstrip("/") for link in arrival.message.transforms}:
                rivals.hear(child, arrival)
            if (path := tree.path(reference, frame)) is None:
                return RefusedError(f"no transforms lead from {reference} to {frame}")
            rivals.require_none(path)
            if stale := next((child for child in path if objections.get(child)), None):
                return RefusedError(f"{stale}: {objections[stale]}")
            pose = tree.pose(reference, frame, path)
            value = self.gauge.value(round(pose[str(self.keys.field)], 9), SI)
            return Extracted(value, signature=pose)

        return extract


def _stale(arrival: Arrival, link: Any, freshness: Freshness | None) -> RefusedError | None:
    try:
        return freshness.objection(arrival, stamp_of(link), _POST_DATED_S) if freshness else None
    except RefusedError as error:
        return error
