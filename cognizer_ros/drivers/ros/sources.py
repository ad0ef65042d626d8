"""Picks what reads a quantity."""

from typing import Protocol

from cognizer_ros.drivers.base import Deadline, Occasion, Sample
from cognizer_ros.drivers.ros.carriers import TF, carrier_of
from cognizer_ros.drivers.ros.followers import Age
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.measured import InMessage, Transform
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.queries import Query
from cognizer_ros.drivers.ros.sectors import Sector
from cognizer_ros.drivers.ros.vitals import Count, Rate


class Source(Protocol):
    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample: ...

    def forget(self) -> None:
        """A new run begins."""


def make_source(keys: RosObserve, graph: Graph, timeout_s: float) -> Source:
    shared = (keys, graph, timeout_s)
    if keys.read == "rate":
        return Rate(*shared)
    if keys.read == "age":
        return Age(*shared)
    if keys.read in ("publishers", "subscribers"):
        return Count(*shared)
    if keys.sector:
        return Sector(*shared)
    if carrier := carrier_of(keys):
        source = InMessage(*shared, carrier.common, carrier.type_name)
        source.extract = carrier.extract
        return source
    if keys.read:
        from cognizer_ros.drivers.ros.images import Camera  # loads OpenCV

        return Camera(*shared)
    return Transform(*shared, *TF) if keys.transform else Query(*shared)
