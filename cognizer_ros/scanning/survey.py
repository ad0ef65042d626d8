"""What is on a graph, found without publishing or calling anything."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cognizer_ros.drivers.base import Deadline, RefusedError, SteadyClock
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES
from cognizer_ros.drivers.ros.graph import SETTLE_S, Graph
from cognizer_ros.drivers.ros.times import Tick, rate_of
from cognizer_ros.drivers.ros.topic import Arrival, is_latched

_PLUMBING = ("/rosout", "/parameter_events", "/clock", "/transition_event", "/tf_static")
_GLOBAL = ("/diagnostics", "/tf")
_KEPT = 200
_UNDISCOVERED_S = 7.0
"""Two of a node's announcements, since the first may go unheard."""


@dataclass
class Heard:
    name: str
    type_name: str
    publishers: int = 0
    latched: bool = False
    problem: str = ""
    rate_hz: float = 0.0
    ticks: list[Tick] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    """The first few."""

    def messages(self) -> list[Any]:
        readable = []
        for arrival in self.arrivals:
            with suppress(RefusedError):
                readable.append(arrival.message)
        return readable


@dataclass(frozen=True)
class Survey:
    topics: list[Heard]
    commands: dict[str, str]
    """The type of each topic that has a subscriber."""
    services: dict[str, str]


def survey(graph: Graph, listen_s: float) -> Survey:
    node, deadline = graph.node, Deadline(SteadyClock())

    def ours(found: list[tuple[str, list[str]]]) -> dict[str, str]:
        inside = graph.resolve("")
        return {
            name: types[0]
            for name, types in sorted(found)
            if (name.startswith(inside) or name in _GLOBAL)
            and not name.endswith(_PLUMBING)
            and not types[0].startswith("cognizer_ros/")
        }

    def known() -> dict[str, str]:
        return {
            n: kind for n, kind in ours(node.get_topic_names_and_types()).items() if "/_" not in n
        }

    while graph.age_s < (SETTLE_S if known().keys() - _GLOBAL else _UNDISCOVERED_S):
        deadline.sleep(0.05)
    graph.clock.renew(deadline)
    heard: dict[str, Heard] = {}
    for _ in range(2):  # a node may have been discovered only while the others were listened to
        types = known()
        late = (n for n in types if n not in heard and node.count_publishers(n))
        if new := {name: Heard(name, types[name]) for name in late}:
            _listen(graph, [*new.values()], listen_s)
            heard |= new
    topics = [heard[name] for name in sorted(heard)]
    obeyed = (n for n in types if graph.others(node.get_subscriptions_info_by_topic(n)))
    services = ours(node.get_service_names_and_types())
    served = {name: kind for name, kind in services.items() if node.count_services(name)}
    return Survey(topics, {name: types[name] for name in obeyed}, served)


def _listen(graph: Graph, topics: list[Heard], listen_s: float) -> None:
    inboxes = []
    for heard in topics:
        topic = graph.topic(heard.name)
        try:
            publishers = topic.connect()
        except RefusedError as error:
            heard.problem = str(error)
            continue
        heard.publishers, heard.latched = len(publishers), any(map(is_latched, publishers))
        inboxes.append((heard, topic.readers.open()))
    began_at = time.monotonic()
    while (elapsed_s := time.monotonic() - began_at) < listen_s:
        time.sleep(0.02)
        for heard, inbox in inboxes:
            for arrival in inbox.take(wait_s=0):
                heard.ticks.append((arrival.at, arrival.sequence))
                if len(heard.arrivals) < (1 if len(arrival.raw) > BULKY_BYTES else _KEPT):
                    heard.arrivals.append(arrival)
    for heard, inbox in inboxes:
        inbox.close()
        heard.rate_hz = rate_of(heard.ticks, elapsed_s, numbered=heard.publishers == 1)
