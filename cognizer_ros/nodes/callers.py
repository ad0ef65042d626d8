"""A caller that gives its name keeps saying it, so that no run goes on after its caller has died.

An action's server cannot tell by itself, and DDS takes 20 s to miss a process.
"""

import threading
import time
from collections.abc import Callable
from math import inf
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.network import discovery_s
from cognizer_ros.runtime.requests import LEASE_S

BEAT_S = LEASE_S / 6
_TOPIC = f"{SOLVER_NAME}/callers"


def beater(node: Node) -> Callable[[], None]:
    """Says the node's name. The last time is kept for a solver that has yet to discover it."""
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publisher, name = node.create_publisher(String, _TOPIC, kept), String(data=node.get_name())
    return lambda: publisher.publish(name)


class Callers:
    def __init__(self, node: Node) -> None:
        self._heard_at: dict[str, float] = {}
        self._news = threading.Condition()
        kept = QoSProfile(depth=32, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(String, _TOPIC, self._hear, kept)

    def require(self, name: str) -> None:
        """Nothing is started for a caller whose death would go unnoticed."""
        with self._news:
            if not self._news.wait_for(lambda: not self.is_gone(name), discovery_s()):
                raise DeviceError(f"the caller '{name}' was not heard on {_TOPIC}")

    def is_gone(self, name: str) -> bool:
        """Never of one that gave no name."""
        return bool(name) and time.monotonic() - self._heard_at.get(name, -inf) > LEASE_S

    def _hear(self, message: Any) -> None:
        with self._news:
            recent = {name: at for name, at in self._heard_at.items() if not self.is_gone(name)}
            self._heard_at = recent | {message.data: time.monotonic()}
            self._news.notify_all()
