"""Quantities that are in the messages of a topic."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from cognizer_ros.core.si import parse_unit
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.follower import Finding, Follower, Interpreter
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.live.inbox import Inbox
from cognizer_ros.drivers.ros.extractors import Extracted, Result
from cognizer_ros.drivers.ros.freshness import Freshness, stamp_of
from cognizer_ros.drivers.ros.graph import DISCOVERY_S, Graph
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.topic import BULKY_BYTES, Arrival, Topic, describe, is_latched
from cognizer_ros.drivers.ros.transforms import FrameTree

_PLACES = {parse_unit(symbol).dimension for symbol in ("m", "rad")}
_THAW_S = 0.3
"""How long a source that looks frozen is given to show that it is not."""
_POST_DATED_S = 1.5
"""A localiser stamps its transform ahead, for as long as that is to be used."""


def require_one_publisher(topic: Topic, publishers: list[Any]) -> None:
    if len(publishers) > 1:
        nodes = ", ".join(sorted({publisher.node_name for publisher in publishers}))
        raise RefusedError(
            f"ambiguous: {topic.name} has {len(publishers)} publishers ({nodes}). "
            "If any of them will do, say 'shared: true'"
        )


class TopicFollower(Follower[Arrival]):
    """`common` is a topic that many nodes publish on, such as tf, for when the rig names none."""

    def __init__(
        self,
        keys: RosObserve,
        graph: Graph,
        timeout_s: float,
        common: str = "",
        type_name: str = "",
    ) -> None:
        super().__init__(timeout_s)
        self.keys, self.graph, self.gauge = keys, graph, keys.gauge()
        self._common, self._type_name = common, type_name or keys.type
        self._publishers: list[Any] = []

    @property
    def topic(self) -> Topic:
        name = self.keys.topic or self._common
        is_global = not self.keys.topic and name in ("tf", "diagnostics")
        return self.graph.topic(self.graph.own_or_global(name) if is_global else name)

    def listen(self) -> Inbox[Arrival]:
        return self.topic.readers.open()

    def silence(self) -> str | None:
        topic = self.topic
        self._publishers = publishers = topic.connect(self._type_name)
        if not (self._common or self.keys.shared):
            require_one_publisher(topic, publishers)
        if not publishers and self.graph.age_s < DISCOVERY_S:
            return None
        latched = ", and a latched message is not fresh" * any(map(is_latched, publishers))
        return describe(topic.name, publishers) + latched

    def freshness(self, occasion: Occasion, latency_s: float = 0.0) -> Freshness:
        latency_s = latency_s if self.keys.latency is None else self.keys.latency
        by_receipt = self.keys.stamps == "receipt"
        return Freshness(self.graph.clock, occasion, latency_s, by_receipt=by_receipt)

    def objection(self, arrival: Arrival, freshness: Freshness) -> RefusedError | None:
        if arrival.went_back_s and len(self._publishers) == 1 and not freshness.by_receipt:
            raise RefusedError(
                f"its stamps went backwards, by {arrival.went_back_s:.3g} s", arrival.raw
            )
        return freshness.objection(arrival, stamp_of(arrival.message))

    def note(self, *remarks: str) -> str:
        is_by_receipt = self.keys.stamps == "receipt"
        parts = (*remarks, "timed by receipt" * is_by_receipt, self.topic.type_name)
        return "; ".join(filter(None, parts))


class Age(TopicFollower):
    def interpreter(self, occasion: Occasion) -> Interpreter[Arrival]:
        freshness = self.freshness(occasion)

        def interpret(arrival: Arrival) -> Finding:
            if (stamp := stamp_of(arrival.message)) is None:
                raise RefusedError("its messages have no stamp; use 'read: rate'", arrival.raw)
            age = self.gauge.value(round(freshness.age_s(arrival, stamp), 6), "s")
            bulky = len(arrival.raw) > BULKY_BYTES
            return Finding(age, lambda: arrival.raw, self.note(), bulky=bulky)

        return interpret


class _Measured(TopicFollower):
    """A value that may be a position, and so may be frozen."""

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

        def interpret(arrival: Arrival) -> Finding | RefusedError:
            nonlocal moved_at
            try:
                if isinstance(found := extract(arrival), RefusedError):
                    return RefusedError(str(found), arrival.raw)
            except RefusedError as error:
                raise RefusedError(str(error), arrival.raw) from None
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
        def extract(arrival: Arrival) -> Result:
            # On a common topic, the stamps of messages about other things are not our concern.
            if self._common and isinstance(absent := self._absent(arrival), RefusedError):
                return absent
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
        tree, static, known = FrameTree(), self._static(), 0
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
            if (path := tree.path(reference, frame)) is None:
                return RefusedError(f"no transforms lead from {reference} to {frame}")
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
