"""Numbers that describe a frame, or a region of one."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.vision.frame import Frame
from cognizer_ros.drivers.vision.schema import HUES

_LEAST_SATURATION, _LEAST_VALUE, _WHITE_VALUE = 90, 50, 200
_CHANGED_LEVELS, _CHANGED_DEPTH_M = 25, 0.05


def mean(frame: Frame) -> float:
    channels = 1 if frame.pixels.ndim == 2 else 3
    return float(sum(cv2.mean(frame.pixels)[:channels]) / channels)


def depths(frame: Frame) -> tuple[NDArray[Any], str]:
    """The valid ones in metres, and how many those are."""
    if not frame.metres_per_unit:
        raise RefusedError("this is not a depth image (16UC1 or 32FC1)")
    pixels = frame.pixels
    if np.isneginf(pixels).any():
        raise RefusedError("something is too close to measure (-inf)")
    valid = pixels[np.isfinite(pixels) & (pixels > 0)]
    if not valid.size:
        raise RefusedError(f"none of its {pixels.size} pixels has a depth")
    metres = valid.astype(np.float64) / (1 / frame.metres_per_unit)
    return metres, f"{100 * valid.size / pixels.size:.3g} % valid"


def sharpness(frame: Frame) -> float:
    """The variance of the Laplacian, in 8-bit levels."""
    return float(cv2.meanStdDev(cv2.Laplacian(frame.grey(), cv2.CV_16S))[1].item() ** 2)


def colour_fraction(frame: Frame, colour: str) -> float:
    if frame.pixels.ndim == 2:
        raise RefusedError("this image has no colour")
    hue, saturation, value = cv2.split(cv2.cvtColor(frame.bytes_per_value(), cv2.COLOR_BGR2HSV))
    if colour == "black":
        return float(np.mean(value < _LEAST_VALUE))
    if colour == "white":
        return float(np.mean((value >= _WHITE_VALUE) & (saturation < _LEAST_SATURATION / 2)))
    start, end = (degrees / 2 for degrees in HUES[colour])
    in_hue = (hue >= start) & (hue < end) if start < end else (hue >= start) | (hue < end)
    return float(np.mean(in_hue & (saturation >= _LEAST_SATURATION) & (value >= _LEAST_VALUE)))


def changed_fraction(frame: Frame, earlier: Frame) -> float:
    if (frame.pixels.shape, frame.metres_per_unit) != (
        earlier.pixels.shape,
        earlier.metres_per_unit,
    ):
        raise RefusedError("the image has changed its size or kind since the mark")
    if not frame.metres_per_unit:
        difference = cv2.absdiff(frame.bytes_per_value(), earlier.bytes_per_value())
        most = difference if difference.ndim == 2 else np.maximum.reduce(cv2.split(difference))
        return float(np.mean(most > _CHANGED_LEVELS))
    depths(frame)
    now, then = (np.nan_to_num(f.pixels.astype(np.float32), posinf=0) for f in (frame, earlier))
    return float(np.mean(np.abs(now - then) * frame.metres_per_unit > _CHANGED_DEPTH_M))
