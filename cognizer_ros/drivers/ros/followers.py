"""Quantities that are in the messages of a topic."""

from typing import Any

from cognizer_ros.drivers.base import Occasion, RefusedError
from cognizer_ros.drivers.live.finding import Finding, Interpreter
from cognizer_ros.drivers.live.follower import Follower
from cognizer_ros.drivers.live.inbox import Inbox
from cognizer_ros.drivers.live.rhythm import Timestamp
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES
from cognizer_ros.drivers.ros.freshness import Freshness
from cognizer_ros.drivers.ros.graph import DISCOVERY_S, Graph
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.times import stamp_of
from cognizer_ros.drivers.ros.topic import Arrival, Topic, describe, is_latched


def require_one_publisher(topic: Topic, publishers: list[Any]) -> None:
    if len(publishers) > 1:
        nodes = ", ".join(sorted({publisher.node_name for publisher in publishers}))
        raise RefusedError(
            f"ambiguous: {topic.name} has {len(publishers)} publishers ({nodes}). "
            "If any of them will do, say 'shared: true'"
        )


class TopicFollower(Follower[Arrival]):
    """`common` is a topic that many nodes publish on, such as /tf, for when the rig names none."""

    def __init__(
        self,
        keys: RosObserve,
        graph: Graph,
        timeout_s: float,
        common: str = "",
        type_name: str = "",
    ) -> None:
        super().__init__(timeout_s, keys.period)
        self.keys, self.graph, self.gauge = keys, graph, keys.gauge()
        self._common, self._type_name = common, type_name or keys.type
        self._publishers: list[Any] = []

    @property
    def topic(self) -> Topic:
        return self.graph.topic(self.keys.topic or self._common)

    def listen(self) -> Inbox[Arrival]:
        return self.topic.readers.open()

    def number(self, item: Arrival) -> tuple[bytes | None, int] | None:
        is_attributable = item.sender or len(self._publishers) == 1
        return (item.sender, item.sequence) if item.sequence and is_attributable else None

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

    def timestamp(self, arrival: Arrival, freshness: Freshness, stamp: float | None) -> Timestamp:
        if self.keys.shared and len(self._publishers) > 1:  # each may have a clock of its own
            return Timestamp(self.topic.name, arrival.at, arrival.at)
        return freshness.timestamp(self.topic.name, arrival, stamp)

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
            timestamp = self.timestamp(arrival, freshness, None)  # an old stamp is what it measures
            return Finding(age, lambda: arrival.raw, self.note(), "", bulky, (timestamp,))

        return interpret
