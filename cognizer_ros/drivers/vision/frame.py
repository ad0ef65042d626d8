"""A frame, and the ROS messages that carry one."""

import re
import struct
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cognizer_ros.drivers.base import RefusedError

_ALIASES = {"mono8": "8UC1", "mono16": "16UC1", "uyvy": "8UC2", "yuyv": "8UC2"}
_RESPELLED = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv"}
_TO_BGR = {
    "rgb": cv2.COLOR_RGB2BGR,
    "rgba": cv2.COLOR_RGBA2BGR,
    "bgra": cv2.COLOR_BGRA2BGR,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
    "bayer_rggb": cv2.COLOR_BayerRGGB2BGR,
    "bayer_bggr": cv2.COLOR_BayerBGGR2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2BGR,
    "bayer_grbg": cv2.COLOR_BayerGRBG2BGR,
}
_DEPTHS = {"16UC1": 0.001, "32FC1": 1.0}
_MOST_PIXELS = 100_000_000


@dataclass(frozen=True)
class Frame:
    """What a camera reading is given."""

    pixels: NDArray[Any]
    """Rows of grey, BGR or depth values, in the image's own scale."""
    metres_per_unit: float | None = None
    """For a depth image."""

    def within(self, rows: slice, columns: slice) -> "Frame":
        return replace(self, pixels=self.pixels[rows, columns])

    def bytes_per_value(self) -> NDArray[Any]:
        """As 8-bit grey or BGR."""
        if self.metres_per_unit:
            raise RefusedError("this is a depth image, and the reading needs a picture")
        pixels = self.pixels
        return pixels if pixels.dtype == np.uint8 else (pixels >> 8).astype(np.uint8)

    def grey(self) -> NDArray[Any]:
        pixels = self.bytes_per_value()
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)

    def encoded(self) -> bytes:
        """Without loss: PNG, or TIFF for floating point."""
        return bytes(
            cv2.imencode(".tiff" if self.pixels.dtype.kind == "f" else ".png", self.pixels)[1]
        )


def from_image(image: Any) -> Frame:
    encoding = _RESPELLED.get(image.encoding, image.encoding)
    layout = _ALIASES.get(encoding, encoding)
    if named := re.fullmatch(r"(rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)", encoding):
        encoding = named[1]
        layout = f"{named[2]}UC{1 if encoding.startswith('bayer') else len(encoding)}"
    elif layout == encoding and encoding not in ("8UC1", *_DEPTHS):
        raise RefusedError(f"the meaning of pixels encoded as '{image.encoding}' is not known")
    bits, kind, channels = int(layout[:-3]), layout[-3].lower(), int(layout[-1])
    size, height, width = bits // 8, image.height, image.width
    geometry = f"{width} × {height} {image.encoding}"
    if not height or not width or image.step < width * channels * size:
        raise RefusedError(f"malformed image: {geometry} does not fit a step of {image.step}")
    if len(image.data) != image.step * height:
        expected = image.step * height
        raise RefusedError(
            f"malformed image: {len(image.data)} bytes for {geometry}, not {expected}"
        )
    stored = np.dtype(f"{'>' if image.is_bigendian else '<'}{kind}{size}")
    strides = (image.step, channels * size, size)
    pixels: NDArray[Any] = np.ndarray(
        (height, width, channels), stored, image.data, strides=strides
    )
    pixels = np.ascontiguousarray(
        pixels[..., 0] if channels == 1 else pixels, stored.newbyteorder("=")
    )
    if encoding in _TO_BGR:
        try:
            pixels = cv2.cvtColor(pixels, _TO_BGR[encoding])
        except cv2.error:
            raise RefusedError(f"malformed image: {geometry} cannot be decoded") from None
    return Frame(pixels, _DEPTHS.get(image.encoding))


def from_compressed(image: Any) -> Frame:
    source, data = image.format.split(";")[0].strip(), bytes(image.data)
    header = b""
    if "compressedDepth" in image.format:
        header, data = data[:12], data[12:]
    # A JPEG that was cut short decodes all the same, with grey where the rest should be.
    is_cut = data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data.rstrip(b"\0")[-64:]
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if is_cut or pixels is None or pixels.size > _MOST_PIXELS or pixels.dtype.kind != "u":
        raise RefusedError(f"malformed image: its '{image.format}' data cannot be decoded")
    if source in _DEPTHS:
        if pixels.dtype != np.uint16 or pixels.ndim != 2 or (source == "32FC1" and not header):
            raise RefusedError(f"malformed image: its data is not the depth that '{source}' says")
        if source == "16UC1":
            return Frame(pixels, _DEPTHS[source])
        _, gain, offset = struct.unpack("<iff", header)  # stored as inverse depth
        with np.errstate(divide="ignore"):
            return Frame(np.where(pixels, gain / (pixels - offset), 0).astype(np.float32), 1.0)
    if pixels.ndim == 3:
        stored_as_rgb = re.search(r"compressed rgb", image.format)
        pixels = np.ascontiguousarray(pixels[..., 2::-1] if stored_as_rgb else pixels[..., :3])
    return Frame(pixels)


DECODERS = {"Image": from_image, "CompressedImage": from_compressed}


def as_file(image: Any, frame: Frame) -> bytes:
    """For the ledger: a compressed picture as it came, and anything else without loss."""
    is_a_file = type(image).__name__ == "CompressedImage" and not frame.metres_per_unit
    return bytes(image.data) if is_a_file else frame.encoded()
