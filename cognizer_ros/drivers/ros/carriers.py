"""Which messages carry a quantity, on a live graph or in a recording."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cognizer_ros.drivers.ros import extractors
from cognizer_ros.drivers.ros.names import parse_path
from cognizer_ros.drivers.ros.observe_schema import RosObserve

BULKY_BYTES = 64_000
"""Few messages that are longer are held at a time."""
LASER_SCAN = "sensor_msgs/msg/LaserScan"
TF = ("/tf", "tf2_msgs/msg/TFMessage")


@dataclass(frozen=True)
class Carrier:
    extract: Callable[[Any], extractors.Result]
    common: str = ""
    """A topic that many nodes publish on, for when the rig names none."""
    type_name: str = ""


def carrier_of(keys: RosObserve) -> Carrier | None:
    """For a quantity that one message gives by itself."""
    gauge = keys.gauge()
    if keys.read == "nearest" and not keys.sector:
        return Carrier(partial(extractors.nearest, sector=None, gauge=gauge), type_name=LASER_SCAN)
    if keys.read or keys.transform:
        return None
    if keys.joint:
        part = keys.field or "position"
        joint = partial(extractors.joint, name=keys.joint, part=part, gauge=gauge)
        return Carrier(joint, "joint_states", "sensor_msgs/msg/JointState")
    if keys.diagnostic:
        entry = partial(extractors.diagnostic, name=keys.diagnostic, key=keys.key, gauge=gauge)
        return Carrier(entry, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    if keys.field:
        return Carrier(partial(extractors.field, path=parse_path(keys.field), gauge=gauge))
    return None


def calibration_beside(keys: RosObserve, image_topic: str) -> tuple[str, bool]:
    """The topic of a camera's calibration, and whether its image is rectified."""
    folder, _, image = image_topic.removesuffix("/compressed").rpartition("/")
    return keys.camera_info or f"{folder}/camera_info", "rect" in image
