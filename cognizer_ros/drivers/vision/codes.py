"""ArUco markers and QR codes in a frame."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.vision.frame import Frame


@dataclass(frozen=True)
class Optics:
    matrix: NDArray[Any]
    distortion: NDArray[Any]

    @classmethod
    def pinhole(cls, frame: Frame, fov_rad: float) -> "Optics":
        height, width = frame.pixels.shape[:2]
        focal = width / 2 / math.tan(fov_rad / 2)
        matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        return cls(np.array(matrix), np.zeros(5))

    @classmethod
    def calibrated(cls, frame: Frame, info: Any, *, rectified: bool) -> "Optics":
        if not info.k[0] > 0:
            raise RefusedError("the camera is not calibrated; give it a 'fov'")
        if (info.height, info.width) != frame.pixels.shape[:2]:
            raise RefusedError(f"its calibration is for {info.width} × {info.height} pixels")
        if rectified:
            return cls(np.array(info.p).reshape(3, 4)[:, :3].copy(), np.zeros(5))
        distortion = np.array(info.d if any(info.d) else [0.0] * 5)
        if any(info.d) and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
            raise RefusedError(f"the distortion model '{info.distortion_model}' is not known")
        return cls(np.array(info.k).reshape(3, 3), distortion)


def find_markers(frame: Frame, dictionary: str, number: int) -> list[NDArray[Any]]:
    """The corners of each marker with that number."""
    known = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{dictionary}"))
    if number >= len(known.bytesList):
        raise RefusedError(f"the dictionary {dictionary.lower()} has no marker {number}")
    options = cv2.aruco.DetectorParameters()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, numbers, _ = cv2.aruco.ArucoDetector(known, options).detectMarkers(frame.grey())
    found = zip(corners, np.ravel(numbers) if corners else (), strict=True)
    return [np.reshape(square, (4, 2)) for square, each in found if each == number]


def marker_pose(corners: NDArray[Any], side_m: float, optics: Optics) -> dict[str, float]:
    """In the optical frame: x right, y down, z ahead. The angles are 0 when it faces the camera."""
    square = side_m / 2 * np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    solved, turn, shift = cv2.solvePnP(
        square, corners, optics.matrix, optics.distortion, flags=cv2.SOLVEPNP_SQPNP
    )
    if not solved:
        raise RefusedError("no pose fits the marker's corners")
    x, y, z = map(float, np.ravel(shift))
    pitch, yaw, roll = map(math.radians, cv2.RQDecomp3x3(cv2.Rodrigues(turn)[0])[0])
    place = {"x": x, "y": y, "z": z, "distance": math.hypot(x, y, z), "bearing": math.atan2(-x, z)}
    return place | {"roll": roll, "pitch": pitch, "yaw": yaw}


def qr_texts(frame: Frame) -> list[str]:
    """One for each code in view; empty for one that cannot be decoded."""
    _, texts, _, _ = cv2.QRCodeDetectorAruco().detectAndDecodeMulti(frame.grey())
    return list(texts)
