"""How a recorded lidar was mounted. A recorder may store the transform after the first scans."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.carriers import LASER_SCAN, TF
from cognizer_ros.drivers.ros.mounting import Mount, find_mount, mount_without_tf, unlinked_mount
from cognizer_ros.drivers.ros.transforms import FrameTree
from cognizer_ros.replay.feeds import Feeds

TF_TYPES = {TF[1], "tf/msg/tfMessage"}
"""The second is that of early ROS 1."""


class RecordedMounts:
    def __init__(self, feeds: Feeds, topic: str, frame: str | None) -> None:
        """Read the transforms ahead of the pass over the scans, as far as the first one needs."""
        self._feeds, self._frame, self._tree = feeds, frame, FrameTree()
        self._mounts: dict[str, Mount] = {}
        first = next((_frame_of(scan) for scan in self._messages(topic, LASER_SCAN)), "")
        if mount_without_tf(first, frame):
            return
        for name, static in (("tf_static", True), ("tf", False)):
            source = local if (local := feeds.resolve(name)) in feeds.bag else f"/{name}"
            for type_name in feeds.bag.types_on(source) & TF_TYPES:
                for message in self._messages(source, type_name):
                    for link in message.transforms:
                        self._tree.add(link, static=static)
            if find_mount(self._tree, first, frame):
                return

    def of(self, scan: Any) -> Mount:
        """Raises `RefusedError` if the direction of its beams is unknown."""
        scan_frame, frame = _frame_of(scan), self._frame
        if scan_frame not in self._mounts:
            mount = (
                mount_without_tf(scan_frame, frame)
                or find_mount(self._tree, scan_frame, frame)
                or unlinked_mount(self._tree, scan_frame, frame)
            )
            if isinstance(mount, RefusedError):
                raise mount
            self._mounts[scan_frame] = mount
        return self._mounts[scan_frame]

    def _messages(self, topic: str, type_name: str) -> Iterator[Any]:
        bag = self._feeds.bag
        unpack = bag.unpacker(type_name)
        for _, _, raw in bag.messages(bag.carrying(topic, type_name)):
            with suppress(RefusedError):  # a malformed message places nothing
                yield unpack(raw)


def _frame_of(scan: Any) -> str:
    return str(scan.header.frame_id).lstrip("/")
