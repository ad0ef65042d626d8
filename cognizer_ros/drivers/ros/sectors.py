"""The nearest return in a sector of a live scan, placed by the robot's transforms."""

import math
import threading
import time
from contextlib import suppress
from typing import Any

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros import extractors
from cognizer_ros.drivers.ros.carriers import LASER_SCAN, TF
from cognizer_ros.drivers.ros.graph import DISCOVERY_S, Graph
from cognizer_ros.drivers.ros.measured import InMessage
from cognizer_ros.drivers.ros.mounting import Mount, find_mount, mount_without_tf, unlinked_mount
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.transforms import FrameTree

_LISTEN_S = 1.2
"""How long /tf is given to repeat a fixed link, which some robots send there once a second."""


class Sector(InMessage):
    def __init__(self, keys: RosObserve, graph: Graph, timeout_s: float) -> None:
        super().__init__(keys, graph, timeout_s, type_name=LASER_SCAN)
        self.extract = self._nearest
        self._finder = _MountFinder(graph, keys.frame)

    def forget(self) -> None:
        super().forget()
        self._finder = _MountFinder(self.graph, self.keys.frame)

    def silence(self) -> str | None:
        silence = super().silence()
        is_too_early = time.monotonic() < self._finder.undecided_at + self.timeout_s
        return None if is_too_early else silence

    def _nearest(self, scan: Any) -> extractors.Result:
        mount = self._finder.mount(scan.header.frame_id.lstrip("/"))
        if isinstance(mount, RefusedError):
            return mount
        return extractors.nearest(scan, self.keys.span(), self.gauge, mount)


class _MountFinder:
    """Follows the transforms of the graph for one run."""

    def __init__(self, graph: Graph, frame: str | None) -> None:
        self._graph, self._frame = graph, frame
        self._tree, self._static_tree = FrameTree(), FrameTree()
        self._lock = threading.Lock()
        self._fixed: dict[str, Mount] = {}
        """By the frame of the scan: the mounts that cannot change."""
        self._read_until: dict[str, float] = {}
        self._searching_since: float | None = None
        self.undecided_at = -math.inf
        """When a scan last came while it was too early to say how the lidar is mounted."""
        with suppress(RefusedError):  # early, so that the first read need not wait
            self._hear_transforms("tf_static")

    def mount(self, scan_frame: str) -> Mount | RefusedError:
        """Return an error while a transform may yet come."""
        frame, tree = self._frame, self._tree
        with self._lock:
            if mount := self._fixed.get(scan_frame) or mount_without_tf(scan_frame, frame):
                return mount
            self._searching_since = self._searching_since or time.monotonic()
            is_complete = self._hear_transforms("tf_static")
            if mount := find_mount(self._static_tree, scan_frame, frame):
                return self._fixed.setdefault(scan_frame, mount)
            if is_complete:
                self._hear_transforms("tf")
            if not self._has_searched():
                self.undecided_at = time.monotonic()
            elif mount := find_mount(tree, scan_frame, frame):
                return mount  # a link on /tf may turn, so it is looked at again for each scan
            elif is_complete:
                return unlinked_mount(tree, scan_frame, frame)
            return RefusedError(f"the transform of the scan's frame '{scan_frame}' has not come")

    def _has_searched(self) -> bool:
        """Whether any node that publishes a transform has had the time to be found and heard."""
        if self._graph.age_s < DISCOVERY_S or self._searching_since is None:
            return False
        has_tf = self._graph.node.count_publishers(self._tf_name("tf"))
        return not has_tf or time.monotonic() - self._searching_since > _LISTEN_S

    def _hear_transforms(self, name: str) -> bool:
        """Add what is new on that topic to the tree. Return whether each publisher was heard."""
        static = name == "tf_static"
        topic = self._graph.topic(self._tf_name(name), latched=static)
        topic.keep_history()
        publishers, arrivals = topic.connect(TF[1]), topic.history.copy()
        for arrival in [each for each in arrivals if each.at > self._read_until.get(name, 0.0)]:
            self._read_until[name] = arrival.at
            for link in arrival.message.transforms:
                self._tree.add(link, static=static)
                if static:
                    self._static_tree.add(link, static=True)
        return len(arrivals) >= len(publishers)

    def _tf_name(self, name: str) -> str:
        """A robot that has transforms in its namespace does not use the global topic."""
        local = self._graph.resolve(name)
        return local if self._graph.node.count_publishers(local) else f"/{name}"
