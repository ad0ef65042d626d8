"""Quantities about a topic itself. Here silence is a measurement."""

import time
from contextlib import closing
from typing import Any

from cognizer_ros.drivers.base import POLL_S, Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.ros.followers import require_one_publisher
from cognizer_ros.drivers.ros.graph import DISCOVERY_S, SETTLE_S, Graph
from cognizer_ros.drivers.ros.liveness import require_alive
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.subscribers import active, is_unnamed, node_of
from cognizer_ros.drivers.ros.times import Tick, rate_of
from cognizer_ros.drivers.ros.topic import describe, is_bulky, is_reliable


class Rate:
    def __init__(self, keys: RosObserve, graph: Graph, timeout_s: float) -> None:
        self._keys, self._graph, self._timeout_s = keys, graph, timeout_s
        self._topic = graph.topic(str(keys.topic))

    def forget(self) -> None:
        pass

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        keys, graph, topic = self._keys, self._graph, self._topic
        inbox = topic.readers.open()
        ticks: list[Tick] = []
        began_at, began, heard_since = time.monotonic(), graph.clock.now(), None
        try:
            while True:
                deadline.check()
                if len(ticks) < 2:
                    publishers = topic.connect(keys.type)
                    if not keys.shared:
                        require_one_publisher(topic, publishers)
                    # Time in which we could not have heard it is no silence of the source's.
                    heard_since = heard_since or (time.monotonic() if topic.is_matched() else None)
                ticks += [(each.at, each.sequence) for each in inbox.take() if each.at >= began_at]
                elapsed_s = time.monotonic() - (heard_since or began_at)
                patient = not publishers and graph.age_s < DISCOVERY_S
                if elapsed_s >= keys.window and (
                    len(ticks) > 1 or (elapsed_s >= self._timeout_s and not patient)
                ):
                    break
        finally:
            inbox.close()
        note = f"{len(ticks)} messages in {elapsed_s:.2f} s; {describe(topic.name, publishers)}"
        if len(ticks) < 2 and publishers and not heard_since:
            raise RefusedError(f"no data: its publisher could not be reached; {note}")
        if len(ticks) < 2 and is_bulky(topic.type_name) and not all(map(is_reliable, publishers)):
            raise RefusedError(f"no data, but best effort can lose every large message: {note}")
        pace = (graph.clock.now() - began) / (time.monotonic() - began_at)
        if pace <= 0:
            raise RefusedError("simulated time stands still")
        hertz = rate_of(ticks, elapsed_s, numbered=len(publishers) == 1) / pace
        return Sample(keys.gauge().value(float(f"{hertz:.4g}"), "Hz"), b"", note=note)


class Count:
    """The publishers of a topic, or those of its subscribers that may act on it."""

    def __init__(self, keys: RosObserve, graph: Graph, timeout_s: float) -> None:
        self._keys, self._graph, self._timeout_s = keys, graph, timeout_s
        self._name = graph.resolve(str(keys.topic))

    def forget(self) -> None:
        pass

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        graph = self._graph
        graph.wait(lambda: not any(map(is_unnamed, self._endpoints())), DISCOVERY_S, deadline)
        while graph.age_s < (SETTLE_S if self._counted(self._endpoints()) else DISCOVERY_S):
            deadline.sleep(POLL_S)
        counted = self._counted(endpoints := self._endpoints())
        if self._keys.read == "subscribers" and any(map(is_unnamed, endpoints)):
            raise RefusedError(f"a subscriber of {self._name} has no name, and may be a recorder")
        for node in {node_of(each) for each in counted if not is_unnamed(each)}:
            try:
                require_alive(graph, node, self._timeout_s / 2, deadline)
            except RefusedError:
                # A node that only publishes need not spin, and then it answers nothing.
                if self._keys.read == "subscribers" or not self._hears(node, counted, deadline):
                    raise
        note = ", ".join(sorted(f"{each.node_name} ({each.topic_type})" for each in counted))
        if passive := {each.node_name for each in endpoints if each not in counted}:
            note += (
                f"{'; ' * bool(note)}not counted, as only listening: {', '.join(sorted(passive))}"
            )
        return Sample(self._keys.gauge().value(len(counted)), b"", note=note)

    def _endpoints(self) -> list[Any]:
        node = self._graph.node
        if self._keys.read == "publishers":
            return self._graph.others(node.get_publishers_info_by_topic(self._name))
        return self._graph.others(node.get_subscriptions_info_by_topic(self._name))

    def _counted(self, endpoints: list[Any]) -> list[Any]:
        return endpoints if self._keys.read == "publishers" else active(self._graph.node, endpoints)

    def _hears(self, node: str, publishers: list[Any], deadline: Deadline) -> bool:
        """Whether a message comes from this node, or one whose sender is not told."""
        senders = {
            None,
            *(bytes(each.endpoint_gid) for each in publishers if node_of(each) == node),
        }
        topic = self._graph.topic(self._name)
        with closing(topic.readers.open()) as inbox:
            topic.connect()
            return bool(
                self._graph.wait(
                    lambda: any(each.sender in senders for each in inbox.take()),
                    self._timeout_s,
                    deadline,
                )
            )
