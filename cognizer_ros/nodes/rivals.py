"""Tells a solver of another in its namespace. Every goal would reach both, and be run twice.

The graph cannot tell, since a solver that was killed stays on it for 20 s.
"""

import socket
import time
import uuid
from math import inf

from rclpy.node import Node
from std_msgs.msg import String

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.drivers.ros.timers import every

_TOPIC = "~/_presence"
_PERIOD_S, _GONE_AFTER_S = 0.25, 1.0


class Rivals:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._own = String(data=f"{uuid.uuid4().hex} {socket.gethostname()}")
        self._heard_at, self._problem = -inf, ""
        publisher = node.create_publisher(String, _TOPIC, 1)
        node.create_subscription(String, _TOPIC, self._hear, 10)
        every(node, _PERIOD_S, lambda: publisher.publish(self._own))

    def require_none(self) -> None:
        """One that has only just stopped is waited out."""
        heard_at = self._heard_at
        while time.monotonic() - heard_at < _GONE_AFTER_S:
            time.sleep(_PERIOD_S / 10)
            if self._heard_at > heard_at:
                raise DeviceError(self._problem)

    def _hear(self, message: String) -> None:
        if message.data == self._own.data:
            return
        hosts = " and ".join(sorted(each.data.partition(" ")[2] for each in (message, self._own)))
        self._problem = (
            f"two solvers are running in {self._node.get_namespace()}, on {hosts}, and would both "
            "run each task. Start one of the rigs with --no-solver, or in another --namespace."
        )
        if time.monotonic() - self._heard_at > _GONE_AFTER_S:
            self._node.get_logger().error(self._problem)
        self._heard_at = time.monotonic()
