"""The rig keys of a camera reading. They load without OpenCV."""

import math
import re
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.errors import InputError, require_known, suggest
from cognizer_ros.core.si import parse_amount, parse_unit
from cognizer_ros.drivers.live.schema import YES_OR_NO, Kind, LiveObserve
from cognizer_ros.files.schema import one_of, reporting

ENTRY_POINT_GROUP = "cognizer_ros.camera_readings"
DEFAULT_LATENCY_S = 0.2
"""Many cameras stamp a frame, or hand it over, some 0.15 s after its exposure."""
HUES = {
    "red": (345, 15),
    "orange": (15, 45),
    "yellow": (45, 75),
    "green": (75, 165),
    "cyan": (165, 195),
    "blue": (195, 260),
    "purple": (260, 345),
}
POSE = {
    **dict.fromkeys(("x", "y", "z", "distance"), "m"),
    **dict.fromkeys(("bearing", "roll", "pitch", "yaw"), "rad"),
}
_COLOURS = (*HUES, "white", "black")
_DICTIONARY = r"[4-7]x[4-7]_(50|100|250|1000)|aruco_original|apriltag_(16h5|25h9|36h10|36h11)"
_ANY = "read region latency period "
CAMERA_READS = {
    "mean": Kind("read: mean", takes=_ANY + "scale"),
    "sharpness": Kind("read: sharpness", takes=_ANY, unit=""),
    "colour": Kind("read: colour", "colour", _ANY, unit="%"),
    "marker": Kind("read: marker", "marker", _ANY + "dictionary", choices=YES_OR_NO),
    "qr": Kind("read: qr", takes=_ANY, choices=(ANY_TEXT,)),
    "depth": Kind("read: depth", takes=_ANY + "scale", unit="m"),
    "change": Kind("read: change", takes=_ANY + "steady", unit="%"),
}


def plugins() -> dict[str, EntryPoint]:
    return {plugin.name: plugin for plugin in entry_points(group=ENTRY_POINT_GROUP)}


def camera_kind(keys: Mapping[str, Any], *others: str) -> Kind:
    """`others` are what else `read` could have been."""
    read, field = str(keys.get("read", "")), keys.get("field")
    if read == "marker" and field:
        if str(field) not in POSE:
            raise InputError(f"a marker has no '{field}'. {suggest(str(field), POSE)}")
        takes = _ANY + "dictionary fov camera_info"
        return Kind(f"a marker's {field}", "marker field size", takes, POSE[field])
    if read in CAMERA_READS:
        return CAMERA_READS[read]
    if read not in plugins():
        hint = suggest(read, [*others, *CAMERA_READS, *plugins()])
        raise InputError(f"unknown read '{read}'. {hint}" if read else f"has no 'read'. {hint}")
    return Kind(f"read: {read}", takes=_ANY + "with text scale")


def _colour(name: str) -> str:
    require_known("colour", name, _COLOURS)
    return name


def _dictionary(name: str) -> str:
    if not re.fullmatch(_DICTIONARY, name.lower()) or (name[1] in "xX" and name[0] != name[2]):
        raise InputError("is not a marker dictionary. Write it like 4x4_50 or apriltag_36h11.")
    return name.upper()


class CameraObserve(LiveObserve):
    read: str | None = Field(default=None, examples=[*CAMERA_READS])
    region: tuple[str, str, str, str] | None = None
    """[left, top, right, bottom], in pixels or in %."""
    colour: Annotated[str, AfterValidator(reporting(_colour)), one_of(_COLOURS)] = "red"
    """Whose share of the pixels is read."""
    marker: int = Field(default=0, ge=0)
    """The id of an ArUco marker."""
    dictionary: Annotated[str, AfterValidator(reporting(_dictionary))] = "4X4_50"
    """Of the marker, such as 4x4_50."""
    size: str | None = None
    """The side of the marker's black square."""
    fov: str | None = None
    """The camera's horizontal angle."""
    options: dict[str, str] = Field(default_factory=dict, alias="with")
    """For a reading of your own."""

    @classmethod
    def kind_of(cls, keys: Mapping[str, Any]) -> Kind:
        kind = camera_kind(keys)
        if "size" in kind.needs and "fov" not in keys:
            raise InputError("a pose needs the camera's horizontal angle. Add 'fov: 60 deg'.")
        return kind

    def is_relative(self) -> bool:
        return self.read == "change"

    def edges(self) -> tuple[list[float], bool] | None:
        """Left, top, right and bottom, and whether they are fractions of the frame."""
        if self.region is None:
            return None
        relative = any(edge.endswith("%") for edge in self.region)
        edges = [float(parse_amount(edge, "%" if relative else "")) for edge in self.region]
        return [edge / 100 for edge in edges] if relative else edges, relative

    def vet(self) -> None:
        super().vet()
        if region := self.edges():
            (left, top, right, bottom), relative = region
            most = 1 if relative else math.inf
            if not (0 <= left < right <= most and 0 <= top < bottom <= most):
                raise InputError("a region is [left, top, right, bottom], in pixels or in %.")
        if self.size and parse_amount(self.size, "m") <= 0:
            raise InputError("'size' is the side of the marker's black square, like '10 cm'.")
        if self.fov and not 0 < parse_amount(self.fov, "deg") < 180:
            raise InputError("'fov' is the camera's horizontal angle, like '60 deg'.")
        is_length = parse_unit(self.unit).dimension == parse_unit("m").dimension
        if self.read == "mean" and (self.choices or (self.unit and not is_length)):
            raise InputError(
                "a mean is in the image's own scale, or a length for depth. Give it so."
            )
