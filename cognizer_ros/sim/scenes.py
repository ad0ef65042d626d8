"""The rover's world, with its faults built in. Gazebo and the mock rover both start from this."""

from collections.abc import Sequence
from copy import deepcopy
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cognizer_ros.core.errors import InputError, require_known
from cognizer_ros.files.shipped import shipped

FAULTS = (
    "covered-camera",
    "dead-lidar",
    "flat-battery",
    "no-drive",
    "ice",
    "loose-box",
    "fixed-box",
)
_BOX_POSES = ("0.45 0 0.15 0 0 0", "0.45 0.6 0.15 0 0 0")
"""Ahead of the rover, and beside that."""


def require_faults(faults: Sequence[str]) -> None:
    for fault in faults:
        require_known("fault", fault, FAULTS)
    if {"loose-box", "fixed-box"} <= {*faults}:
        raise InputError("the rover faces one box. Choose loose-box or fixed-box.")


def compose(faults: Sequence[str]) -> Element:
    """An SDF document. `no-drive` is not in it: that is a missing subscriber, on the ROS side."""
    require_faults(faults)
    document = _load("worlds/dock.sdf")
    world, rover = part(document, "world"), part(_load("robots/rover.sdf"), "model")
    world.append(rover)
    if "covered-camera" not in faults:
        part(rover, "link[@name='base_link']").remove(part(rover, ".//visual[@name='lens_cap']"))
    if "dead-lidar" in faults:
        part(rover, "link[@name='base_link']").remove(part(rover, ".//sensor[@name='lidar']"))
    if "flat-battery" in faults:
        part(rover, ".//initial_charge").text = "0.2"
    if "ice" in faults:
        for friction in part(world, "model[@name='floor']").iterfind(".//ode/*"):
            friction.text = "0.0005"
    if {"loose-box", "fixed-box"} & {*faults}:
        names = ("loose_box", "fixed_box")[:: 1 if "loose-box" in faults else -1]
        template = part(_load("worlds/box.sdf"), "model")
        for name, pose in zip(names, _BOX_POSES, strict=True):
            world.append(box := deepcopy(template))
            box.set("name", name)
            part(box, "pose").text, part(box, "static").text = (
                pose,
                str(name == "fixed_box").lower(),
            )
    return document


def part(holder: Element, path: str) -> Element:
    found = holder.find(path)
    assert found is not None, path
    return found


def numbers(holder: Element, path: str) -> list[float]:
    return [float(word) for word in (part(holder, path).text or "").split()]


def _load(name: str) -> Element:
    return ElementTree.parse(shipped(f"hardware/{name}")).getroot()
