"""The user's ROS graph, as the drivers of one process see it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError
from cognizer_ros.drivers.ros.clock import GraphClock
from cognizer_ros.drivers.ros.names import resolve
from cognizer_ros.drivers.ros.timers import every
from cognizer_ros.drivers.ros.topic import Topic

_LEAST_SETTLE_S, SETTLE_S = 0.25, 1.0
DISCOVERY_S = 3.5
"""Only after this is something absent: DDS announces a node every 3 s by default."""
_BASELINE_S = 0.3
_SWEEP_S = 0.5


@dataclass(frozen=True)
class Host:
    """What the drivers know of the process that they run in."""

    key: bytes = b""
    """What a process shares with those that replace it after a crash."""
    has_controls: bool = False
    is_leased: Callable[[], bool] = lambda: False


class Graph:
    def __init__(self, node: Node, clock: GraphClock, host: Host) -> None:
        """`node` must be spinning."""
        self.node, self.clock, self.host = node, clock, host
        self.namespace = node.get_namespace()
        self.outlets: dict[str, Any] = {}
        """By topic, whichever device they belong to."""
        self.driven_until: dict[str, float] = {}
        """By topic: when a velocity was last commanded on it, or infinity while one is."""
        self._joined_at = self._recovering_until = time.monotonic()
        self._topics: dict[tuple[str, bool], Topic] = {}
        self._clients: dict[tuple[str, Any], Any] = {}
        self._lock = threading.Lock()
        every(node, _SWEEP_S, self._sweep)

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._joined_at

    @property
    def is_recovering(self) -> bool:
        """Something may be moving, under a subscriber that has yet to be discovered."""
        return time.monotonic() < self._recovering_until

    def begin_recovery(self) -> None:
        """The process before this one died with a control away from safe."""
        self._recovering_until = time.monotonic() + DISCOVERY_S

    def resolve(self, name: str) -> str:
        return resolve(name, self.namespace)

    def settle(self, topics: set[str], deadline: Deadline) -> None:
        """Give discovery a moment, so that a /clock is known before anything counts as real."""
        while self.age_s < SETTLE_S:
            known = {name for name, _ in self.node.get_topic_names_and_types()}
            if self.age_s > _LEAST_SETTLE_S and topics <= known:
                break
            deadline.sleep(POLL_S)
        self.await_clock(deadline)

    def await_clock(self, deadline: Deadline) -> None:
        """A node on simulated time subscribes to /clock, whose publisher may be found later."""
        while self.age_s < DISCOVERY_S and self.clock.is_expected():
            deadline.sleep(POLL_S)

    def topic(self, name: str, *, latched: bool = False) -> Topic:
        with self._lock:
            key = (self.resolve(name), latched)
            if key not in self._topics:
                self._topics[key] = Topic(self.node, key[0], latched=latched)
            return self._topics[key]

    def await_baselines(self, deadline: Deadline) -> None:
        """Hear once from what may move, ahead of any command."""
        give_up_at = time.monotonic() + _BASELINE_S
        for topic in list(self._topics.values()):
            while topic.awaits_baseline() and time.monotonic() < give_up_at:
                deadline.sleep(0.002)

    def others(self, endpoints: list[Any]) -> list[Any]:
        return [each for each in endpoints if each.node_name != self.node.get_name()]

    def service_type(self, name: str) -> str | None:
        """As a server offers it. A client's idea of it is on the graph too."""
        if not self.node.count_services(name):
            return None
        types = dict(self.node.get_service_names_and_types()).get(name, [])
        if len(types) > 1:
            raise RefusedError(f"ambiguous: {name} has the types {' and '.join(types)}")
        return types[0] if types else None

    def client(self, kind: Any, name: str) -> Any:
        with self._lock:
            if (name, kind) not in self._clients:
                self._clients[name, kind] = self.node.create_client(kind, name)
            return self._clients[name, kind]

    def wait(self, ready: Callable[[], Any], timeout_s: float, deadline: Deadline) -> Any:
        """What `ready` gives once that is true, or at the timeout."""
        give_up_at = time.monotonic() + timeout_s
        while not (result := ready()) and time.monotonic() < give_up_at:
            deadline.sleep(0.002)
        return result

    def call(self, kind: Any, name: str, request: Any, timeout_s: float, deadline: Deadline) -> Any:
        client = self.client(kind, name)
        if not self.wait(client.service_is_ready, timeout_s, deadline):
            raise RefusedError(f"nothing serves {name} as {kind.__name__}")
        answered, give_up_at = threading.Event(), time.monotonic() + timeout_s
        future = client.call_async(request)
        future.add_done_callback(lambda _: answered.set())
        try:
            while not answered.wait(POLL_S) and not future.done():
                deadline.check()
                if time.monotonic() > give_up_at:
                    raise RefusedError(f"{name} did not answer in {timeout_s:g} s")
        finally:
            client.remove_pending_request(future)
        return future.result()

    def _sweep(self) -> None:
        for topic in list(self._topics.values()):
            topic.drop_if_idle(may_act=self.host.is_leased())
