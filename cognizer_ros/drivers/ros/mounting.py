"""How a lidar is mounted, so that a sector means the same directions on every robot."""

from dataclasses import dataclass

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.transforms import FrameTree

_ROBOT_FRAMES = ("base_link", "base_footprint")
_LEAST_UPRIGHT = 0.5
"""The cosine of the most tilt at which a scan still says what lies around the robot."""


@dataclass(frozen=True)
class Mount:
    note: str
    """For the evidence: which frame the sector is in."""
    rotation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 1.0)
    """From x and y of the scan's frame to x and y of the sector's, by rows."""


def mount_without_tf(scan_frame: str, frame: str | None) -> Mount | None:
    """Return the mount if no transform could change it. `frame` is the one that the rig names."""
    if scan_frame == frame or (not frame and _is_robot_frame(scan_frame)):
        return Mount(f"sector in {scan_frame}")
    return None if scan_frame or frame else assumed_mount(scan_frame)


def assumed_mount(scan_frame: str) -> Mount:
    own = f"the scan's own frame {scan_frame}".rstrip()
    return Mount(f"sector in {own}, since no transform says how the lidar is mounted")


def find_mount(tree: FrameTree, scan_frame: str, frame: str | None) -> Mount | None:
    """Return the mount that the transforms give, or `None` if they do not lead to the frame."""
    for reference in [frame] if frame else _robot_frames(tree):
        if (path := tree.path(reference, scan_frame)) is None:
            continue
        if turning := tree.turning.intersection(path):
            raise RefusedError(
                f"{min(turning)} turns against its parent, so a sector in {reference} has no fixed "
                f"beams. For the lidar's own directions, say 'frame: {scan_frame}'"
            )
        (xx, xy, _), (yx, yy, _), (_, _, zz) = tree.matrix(reference, scan_frame, path)[:3, :3]
        if abs(zz) < _LEAST_UPRIGHT:
            raise RefusedError(
                f"the scan does not lie level in {reference}. For the lidar's own directions, "
                f"say 'frame: {scan_frame}'"
            )
        return Mount(f"sector in {reference}", (float(xx), float(xy), float(yx), float(yy)))
    return None


def unlinked_mount(tree: FrameTree, scan_frame: str, frame: str | None) -> Mount | RefusedError:
    """Decide for a scan that no transform places, once all of them have been heard.

    A robot that does describe itself has left the lidar out, so its direction is unknown.
    """
    references = [frame] if frame else _robot_frames(tree)
    if not references and scan_frame not in tree.frames:
        return assumed_mount(scan_frame)
    return RefusedError(
        f"no transform leads from {references[0] if references else _ROBOT_FRAMES[0]} to the "
        f"scan's frame '{scan_frame}', so the sector's direction is unknown. Publish one, or name "
        f"the sector's frame, such as 'frame: {scan_frame}' for the lidar's own"
    )


def _is_robot_frame(name: str) -> bool:
    return name.rpartition("/")[2] in _ROBOT_FRAMES


def _robot_frames(tree: FrameTree) -> list[str]:
    """Those of the usual names, with or without a robot's prefix. base_link comes first."""
    found = filter(_is_robot_frame, tree.frames)
    return sorted(found, key=lambda name: (not name.endswith(_ROBOT_FRAMES[0]), name))
