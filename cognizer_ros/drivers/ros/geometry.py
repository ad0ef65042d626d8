"""Rotations, as ROS writes them."""

import math
from typing import Any

from cognizer_ros.drivers.base import RefusedError

ANGLES = ("roll", "pitch", "yaw")
_NORM_TOLERANCE = 0.02
Rotation = list[list[float]]
"""By rows. numpy takes ten times as long over nine numbers."""


def rotation_of(message: Any) -> Rotation:
    norm = math.hypot(message.x, message.y, message.z, message.w)
    if not abs(norm - 1) < _NORM_TOLERANCE:
        raise RefusedError(f"not measured: its quaternion has the length {norm:.3g}, not 1")
    x, y, z, w = message.x / norm, message.y / norm, message.z / norm, message.w / norm
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]


def euler(rotation: Rotation) -> dict[str, float]:
    first, second, third = rotation[:3]
    return {
        "roll": math.atan2(third[1], third[2]),
        "pitch": math.atan2(-third[0], math.hypot(first[0], second[0])),
        "yaw": math.atan2(second[0], first[0]),
    }
