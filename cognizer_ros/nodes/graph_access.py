"""Gives the ROS drivers of a process their place on the user's graph."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from cognizer_ros.drivers.base import POLL_S, Driver
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.runtime.station import Station

if TYPE_CHECKING:
    from cognizer_ros.drivers.ros.graph import Graph, Host


@contextmanager
def joined(namespace: str, host: "Host", *, sim_time: bool = False) -> Iterator["Graph"]:
    """In a context apart from our other nodes, which need not be on the network to do their job."""
    from rclpy.node import Node

    from cognizer_ros.drivers.ros.clock import GraphClock
    from cognizer_ros.drivers.ros.graph import Graph
    from cognizer_ros.nodes.spinning import ros_context, spinning

    with ros_context(on_network=True) as context:
        name = f"cognizer_{uuid.uuid4().hex[:8]}"
        main, clock = (
            Node(
                each,
                namespace=namespace,
                context=context,
                start_parameter_services=False,
                enable_rosout=False,
            )
            for each in (name, f"{name}_clock")
        )
        with spinning(main):
            try:
                yield Graph(main, GraphClock(clock, in_charge=sim_time), host)
            finally:
                clock.destroy_node()


class GraphAccess:
    """Joins when a driver first asks, so that making serial instruments safe never waits for it."""

    def __init__(
        self, namespace: str, station: Station, key: bytes, *, sim_time: bool, after_crash: bool
    ) -> None:
        self._namespace, self._station, self._key = namespace, station, key
        self._sim_time, self._after_crash = sim_time, after_crash
        self._graph: Graph | None = None
        self._lock = threading.Lock()
        self._stack = ExitStack()

    def serve(self, drivers: Mapping[str, Driver]) -> None:
        for name, driver in drivers.items():
            if isinstance(driver, RosDriver):
                driver.graph = self._join
                self._station.motions.clocks[name] = lambda: self._join().clock.now()

    def await_discovery(self) -> None:
        """After a crash, stops are repeated until every subscriber has had time to turn up."""
        while self._graph and self._graph.is_recovering:
            time.sleep(POLL_S)

    def close(self) -> None:
        self._stack.close()

    def _join(self) -> "Graph":
        with self._lock:
            if self._graph is None:
                from cognizer_ros.drivers.ros.graph import Host

                station, acts = self._station, bool(self._station.rig.controls)
                host = Host(self._key, acts, lambda: station.is_leased, self._after_crash)
                joining = joined(self._namespace, host, sim_time=self._sim_time)
                self._graph = self._stack.enter_context(joining)
            return self._graph
