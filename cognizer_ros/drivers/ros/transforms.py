"""The pose of one frame in another, from the transforms that have been heard."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.geometry import euler, rotation_of


class FrameTree:
    def __init__(self) -> None:
        self._links: dict[str, tuple[Any, bool]] = {}
        """By child: its transform, and whether that is static."""
        self._parents: dict[str, set[str]] = {}
        self.turning: set[str] = set()
        """The children of the links whose rotation has been seen to change."""

    @property
    def frames(self) -> set[str]:
        return set(self._parents).union(*self._parents.values())

    def add(self, link: Any, *, static: bool) -> None:
        child = link.child_frame_id.lstrip("/")
        earlier, _ = self._links.get(child, (link, static))
        if not static and earlier.transform.rotation != link.transform.rotation:
            self.turning.add(child)
        self._links[child] = link, static
        self._parents.setdefault(child, set()).add(link.header.frame_id.lstrip("/"))

    def path(self, reference: str, frame: str) -> list[str] | None:
        """The children of the links between the two, or `None` while some are missing."""
        up, down = self._ancestry(reference), self._ancestry(frame)
        if (common := next((name for name in down if name in up), None)) is None:
            return None
        return up[: up.index(common)] + down[: down.index(common)]

    def matrix(self, reference: str, frame: str, path: list[str]) -> NDArray[Any]:
        """Return the homogeneous transform from coordinates in `frame` to those in `reference`."""
        if twice := [child for child in path if len(self._parents[child]) > 1]:
            raise RefusedError(f"ambiguous: the frame {twice[0]} has more than one parent")
        inverse = np.linalg.inv(self._from_top(reference, path))
        return np.asarray(inverse @ self._from_top(frame, path))

    def pose(self, reference: str, frame: str, path: list[str]) -> dict[str, float]:
        pose = self.matrix(reference, frame, path)
        if all(self._links[child][1] for child in path):
            raise RefusedError("latched: the transform is static, so nothing measures it")
        x, y, z = map(float, pose[:3, 3])
        return {"x": x, "y": y, "z": z, "distance": math.hypot(x, y, z)} | euler(pose.tolist())

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame]
        while line[-1] in self._links:
            if (parent := self._links[line[-1]][0].header.frame_id.lstrip("/")) in line:
                raise RefusedError(f"malformed: the frame {parent} is its own ancestor")
            line.append(parent)
        return line

    def _from_top(self, frame: str, path: list[str]) -> NDArray[Any]:
        pose: NDArray[Any] = np.eye(4)
        for child in (name for name in self._ancestry(frame) if name in path):
            transform, step = self._links[child][0].transform, np.eye(4)
            shift = transform.translation
            step[:3, :3], step[:3, 3] = rotation_of(transform.rotation), (shift.x, shift.y, shift.z)
            if not np.isfinite(step).all():
                raise RefusedError(f"not measured: the transform of {child} holds NaN")
            pose = step @ pose
        return pose
