"""Gives the ROS drivers of a process their place on the user's graph."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from cognizer_ros.drivers.base import POLL_S, Driver
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.drivers.ros.names import resolve
from cognizer_ros.nodes.reservation import reserve
from cognizer_ros.runtime.station import Station

if TYPE_CHECKING:
    from cognizer_ros.drivers.ros.graph import Graph, Host


def load_ros() -> None:
    """Short of a context, whose threads a forked child would lack."""
    for module in ("drivers.ros.outlets", "nodes.spinning"):
        import_module(f"cognizer_ros.{module}")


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
    """Joins when first asked, so that making serial instruments safe never waits for it."""

    def __init__(self, namespace: str, station: Station, key: bytes, *, sim_time: bool) -> None:
        self._namespace, self._station, self._key = namespace, station, key
        self._sim_time, self._is_after_crash = sim_time, False
        self._graph: Graph | None = None
        self._lock = threading.Lock()
        self._stack = ExitStack()

    def serve(self, drivers: Mapping[str, Driver]) -> None:
        commanded: set[str] = set()
        self._station.reserve = partial(reserve, commanded)
        for name, driver in drivers.items():
            if isinstance(driver, RosDriver):
                commanded.update(resolve(each, self._namespace) for each in driver.commanded)
                driver.graph = self.join
                self._station.motions.clocks[name] = lambda: self.join().clock.now()

    def recover(self, left: Sequence[str]) -> None:
        """Make safe after a crash, and repeat the stops until every subscriber can have heard."""
        self._is_after_crash = bool(left)
        if left and self._graph:
            self._graph.begin_recovery()
        self._station.recover(left)
        while self._graph and self._graph.is_recovering:
            time.sleep(POLL_S)

    def close(self) -> None:
        self._stack.close()

    def join(self) -> "Graph":
        with self._lock:
            if self._graph is None:
                from cognizer_ros.drivers.ros.graph import Host

                station, acts = self._station, bool(self._station.rig.controls)
                host = Host(self._key, acts, lambda: station.is_leased)
                joining = joined(self._namespace, host, sim_time=self._sim_time)
                self._graph = self._stack.enter_context(joining)
                if self._is_after_crash:
                    self._graph.begin_recovery()
            return self._graph
