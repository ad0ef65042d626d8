"""The rig keys of a quantity that is read over ROS."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.live.schema import YES_OR_NO, Kind
from cognizer_ros.drivers.ros.names import RosName, TypeName, parse_path
from cognizer_ros.drivers.vision.schema import CAMERA_READS, CameraObserve, camera_kind
from cognizer_ros.files.schema import Label, PositiveSeconds

LEVELS = ("ok", "warn", "error", "stale")
LIFECYCLE_STATES = ("unconfigured", "inactive", "active", "finalized", "changing")
_JOINT_FIELDS = ("position", "velocity", "effort")
_POSE_FIELDS = {
    **dict.fromkeys(("x", "y", "z", "distance"), "m"),
    **dict.fromkeys(("roll", "pitch", "yaw"), "rad"),
}
_STAMPED = " topic stamps latency period "
_OWN_TOPIC = _STAMPED + "type shared "
_READS = {
    "rate": Kind("read: rate", "topic read", "type shared window", "Hz"),
    "age": Kind("read: age", "topic read", "type shared period", "s"),
    "publishers": Kind("read: publishers", "topic read", unit=""),
    "subscribers": Kind("read: subscribers", "topic read", unit=""),
    "nearest": Kind("read: nearest", "topic read", _OWN_TOPIC + "sector frame steady", "m"),
}
_BY_KEY = {
    "joint": Kind("a joint", "joint", _STAMPED + "field scale steady"),
    "diagnostic": Kind("a diagnostic", "diagnostic", _STAMPED + "key scale text"),
    "transform": Kind("a transform", "transform field", _STAMPED + "steady"),
    "lifecycle": Kind("a lifecycle state", "lifecycle", choices=LIFECYCLE_STATES),
    "parameter": Kind("a parameter", "node parameter", "scale text"),
    "service": Kind("a Trigger service", "service", choices=YES_OR_NO),
    "field": Kind("a field", "topic field", _OWN_TOPIC + "scale text steady"),
}


class RosObserve(CameraObserve):
    read: str | None = Field(default=None, examples=[*_READS, *CAMERA_READS])
    topic: RosName | None = None
    """Relative to the namespace, unless it starts with /."""
    type: TypeName | None = None
    """The message type, where a topic has two."""
    shared: bool = False
    """Any of several publishers will do."""
    stamps: Literal["header", "receipt"] = "header"
    """With receipt, the stamps of messages are ignored."""
    window: PositiveSeconds = 1.0
    """Over which a rate is counted."""
    sector: tuple[str, str] | None = None
    """Of a scan, counter-clockwise from the robot's front, such as [-20 deg, 20 deg]."""
    frame: Annotated[Label, AfterValidator(lambda name: name.lstrip("/"))] | None = None
    """The frame that the sector is in, if not the robot's base_link or base_footprint."""
    camera_info: RosName | None = None
    """Its topic, if that is not beside the image's."""
    joint: Label | None = None
    """Its name in joint_states."""
    diagnostic: Label | None = None
    """The name of an entry of /diagnostics."""
    key: Label | None = None
    """Which of the diagnostic's values, in place of its level."""
    transform: tuple[Label, Label] | None = None
    """Two frames. It gives the second in the first."""
    lifecycle: RosName | None = None
    """A node, whose state it gives."""
    node: RosName | None = None
    """That has the parameter."""
    parameter: Label | None = None
    """Whose value it gives, at standing attested."""
    service: RosName | None = None
    """A std_srvs/Trigger that changes nothing."""

    @classmethod
    def kind_of(cls, keys: Mapping[str, Any]) -> Kind:
        if (read := str(keys.get("read", ""))) in _READS:
            return _READS[read]
        if read:
            kind = camera_kind(keys, *_READS)
            return replace(kind, needs=f"topic {kind.needs}", takes=kind.takes + _OWN_TOPIC)
        if (key := next((key for key in _BY_KEY if key in keys), None)) is None:
            raise InputError(f"does not say what to read. Add one of: read, {', '.join(_BY_KEY)}.")
        kind, field = _BY_KEY[key], str(keys.get("field", "position"))
        fields = {"joint": _JOINT_FIELDS, "transform": _POSE_FIELDS}.get(key)
        if fields and "field" in keys and field not in fields:
            raise InputError(f"{kind.name} has no '{field}'. {suggest(field, fields)}")
        if key == "diagnostic" and "key" not in keys:
            return replace(kind, choices=LEVELS)
        return replace(kind, unit=_POSE_FIELDS.get(field)) if key == "transform" else kind

    def usual_place(self) -> tuple[str, str]:
        if self.read in ("rate", "age", "publishers"):
            return self.read, str(self.topic)
        return "subscribers" if self.read == "subscribers" else "", ""

    def span(self) -> tuple[float, float] | None:
        """Where its sector starts, and how wide it is, counter-clockwise in radians."""
        if self.sector is None:
            return None
        start, end = (float(parse_amount(text, "rad")) for text in self.sector)
        width = end - start
        # [160 deg, -160 deg] looks backwards. [20 deg, -20 deg] is more likely a slip.
        if not (0 < width <= math.tau + 1e-9 or -math.tau < width <= -math.pi):
            raise InputError("a sector runs counter-clockwise, like [-20 deg, 20 deg]. Give it so.")
        return start, width if width > 0 else width + math.tau

    def vet(self) -> None:
        super().vet()
        self.span()
        if self.frame is not None and not self.sector:
            raise InputError("'frame' says which frame a sector is in. Add 'sector', or remove it.")
        if self.field:
            parse_path(self.field)
        if self.transform and len({frame.lstrip("/") for frame in self.transform}) == 1:
            raise InputError("a transform needs two frames, like [odom, base_link].")
