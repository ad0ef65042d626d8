"""Picks what reads a quantity."""

from functools import partial
from typing import Protocol

from cognizer_ros.drivers.base import Deadline, Occasion, Sample
from cognizer_ros.drivers.ros import extractors
from cognizer_ros.drivers.ros.followers import Age
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.measured import InMessage, Transform
from cognizer_ros.drivers.ros.names import parse_path
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.queries import Query
from cognizer_ros.drivers.ros.vitals import Count, Rate


class Source(Protocol):
    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample: ...

    def forget(self) -> None:
        """A new run begins."""


def make_source(keys: RosObserve, graph: Graph, timeout_s: float) -> Source:
    shared, gauge = (keys, graph, timeout_s), keys.gauge()
    if keys.read == "rate":
        return Rate(*shared)
    if keys.read == "age":
        return Age(*shared)
    if keys.read in ("publishers", "subscribers"):
        return Count(keys, graph)
    if keys.read == "nearest":
        source = InMessage(*shared, type_name="sensor_msgs/msg/LaserScan")
        source.extract = partial(extractors.nearest, sector=keys.span(), gauge=gauge)
    elif keys.read:
        from cognizer_ros.drivers.ros.images import Camera  # loads OpenCV

        return Camera(*shared)
    elif keys.transform:
        return Transform(*shared, "/tf", "tf2_msgs/msg/TFMessage")
    elif keys.joint:
        source = InMessage(*shared, "joint_states", "sensor_msgs/msg/JointState")
        part = keys.field or "position"
        source.extract = partial(extractors.joint, name=keys.joint, part=part, gauge=gauge)
    elif keys.diagnostic:
        source = InMessage(*shared, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
        source.extract = partial(
            extractors.diagnostic, name=keys.diagnostic, key=keys.key, gauge=gauge
        )
    elif keys.field:
        source = InMessage(*shared)
        source.extract = partial(extractors.field, path=parse_path(keys.field), gauge=gauge)
    else:
        return Query(*shared)
    return source
