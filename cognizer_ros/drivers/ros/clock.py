"""Simulated time, where the graph has it."""

import threading
import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, UnreachableError
from cognizer_ros.drivers.ros.times import seconds

_FIRST_TICK_S, _FIRST_TICK_IF_TOLD_S = 1.0, 20.0


class GraphClock:
    def __init__(self, node: Node, *, in_charge: bool) -> None:
        """`node` is for this alone, and is spun on demand, since /clock may tick at 1 kHz.

        `in_charge`: the user said that this is a simulation, so motions and rates go by its time.
        """
        self.in_charge = in_charge
        self._node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._lock = threading.Lock()
        self._topics = {"/clock", node.resolve_topic_name("clock")}
        self._seen = in_charge
        self._latest: float | None = None
        self._subscribed = False

    def renew(self, deadline: Deadline) -> None:
        """Forget a simulation that has gone, and wait to hear from one that is there."""
        self._seen, self._latest = self.in_charge, None
        give_up_at = time.monotonic() + (_FIRST_TICK_IF_TOLD_S if self.in_charge else _FIRST_TICK_S)
        while self._is_simulated() and self.simulated_now() is None:
            if time.monotonic() > give_up_at:
                if self.in_charge:
                    raise UnreachableError("simulated time was asked for, but /clock is silent")
                return
            deadline.sleep(0.005)

    def standing(self) -> Standing:
        return Standing.SIMULATED if self._is_simulated() else Standing.MEASURED

    def is_expected(self) -> bool:
        """Whether a node listens for a /clock that nothing is known to publish."""
        return not self._is_simulated() and any(map(self._node.count_subscribers, self._topics))

    def simulated_now(self) -> float | None:
        if not self._is_simulated():
            return None
        with self._lock:
            if not self._subscribed:
                newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
                self._node.create_subscription(Clock, "/clock", self._hear, newest)
                self._subscribed = True
            for _ in range(2):  # the spin after a message only ends that wait, and looks at nothing
                self._executor.spin_once(0)
            return self._latest

    def now(self) -> float:
        """Steady, for timing motions and rates."""
        return (self.simulated_now() or 0.0) if self.in_charge else time.monotonic()

    def _is_simulated(self) -> bool:
        self._seen = self._seen or any(map(self._node.count_publishers, self._topics))
        return self._seen

    def _hear(self, tick: Any) -> None:
        self._latest = seconds(tick.clock)
