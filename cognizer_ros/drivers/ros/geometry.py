"""Rotations, as ROS writes them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cognizer_ros.drivers.base import RefusedError

ANGLES = ("roll", "pitch", "yaw")
_NORM_TOLERANCE = 0.02


def rotation_of(message: Any) -> NDArray[Any]:
    norm = math.hypot(message.x, message.y, message.z, message.w)
    if not abs(norm - 1) < _NORM_TOLERANCE:
        raise RefusedError(f"not measured: its quaternion has the length {norm:.3g}, not 1")
    x, y, z, w = (part / norm for part in (message.x, message.y, message.z, message.w))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation: NDArray[Any] = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return rotation


def euler(rotation: NDArray[Any]) -> dict[str, float]:
    return {
        "roll": math.atan2(rotation[2, 1], rotation[2, 2]),
        "pitch": math.atan2(-rotation[2, 0], math.hypot(rotation[0, 0], rotation[1, 0])),
        "yaw": math.atan2(rotation[1, 0], rotation[0, 0]),
    }
