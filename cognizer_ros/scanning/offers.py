"""What is worth reading, claiming and commanding, given what was heard."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cognizer_ros.nodes.health import NAME_PREFIX
from cognizer_ros.scanning.survey import Heard, Survey

_STREAMS = ("sensor_msgs/", "nav_msgs/msg/Odometry", "geometry_msgs/msg/WrenchStamped")
_ON_DEMAND = ("Joy", "CameraInfo", "CompressedImage", "Twist", "TwistStamped")
_COMMON = ("JointState", "DiagnosticArray", "TFMessage")
_FIELDS: dict[str, dict[str, tuple[str, str]]] = {
    "BatteryState": {"voltage": ("voltage", "V"), "charge": ("percentage", "%")},
    "Imu": {
        "roll": ("orientation.roll", "deg"),
        "pitch": ("orientation.pitch", "deg"),
        "turn": ("angular_velocity.z", "rad/s"),
    },
    "Odometry": {
        "x": ("pose.pose.position.x", "m"),
        "y": ("pose.pose.position.y", "m"),
        "yaw": ("pose.pose.orientation.yaw", "deg"),
        "speed": ("twist.twist.linear.x", "m/s"),
    },
    "WrenchStamped": {f"force_{axis}": (f"wrench.force.{axis}", "N") for axis in "xyz"},
    "Range": {"": ("range", "m")},
    "Temperature": {"": ("temperature", "degC")},
    "FluidPressure": {"": ("fluid_pressure", "Pa")},
    "Illuminance": {"": ("illuminance", "lx")},
    "NavSatFix": {"latitude": ("latitude", "deg"), "longitude": ("longitude", "deg")},
}
_SCALAR = r"boolean|float|double|u?int\d+"
_MOST_FIELDS = 8


@dataclass
class Offer:
    name: str
    keys: dict[str, Any]
    claim: tuple[str, str] | None = None
    """Its name, and its check with {} for the quantity."""
    comment: str = ""
    tried: bool = True
    """Whether it is to be read once before it is written down."""
    withheld: str = ""
    """Why it is written commented out."""


@dataclass
class Offers:
    quantities: list[Offer] = field(default_factory=list)
    controls: list[Offer] = field(default_factory=list)


def offers(survey: Survey, namespace: str) -> Offers:
    def local(name: str) -> str:
        return name.removeprefix(f"{namespace.rstrip('/')}/")

    found = Offers()
    for heard in survey.topics:
        found.quantities += _of_topic(heard, local(heard.name))
    for name, kind in survey.commands.items():
        if kind.endswith(("/Twist", "/TwistStamped")):
            found.controls += _of_drive(local(name))
    for name, kind in survey.services.items():
        _add_service(found, local(name), kind)
    return found


def _of_topic(heard: Heard, topic: str) -> Iterator[Offer]:
    kind, messages = heard.type_name.rpartition("/")[2], heard.messages()
    if heard.problem:
        keys = {"topic": topic, "read": "publishers"}
        yield Offer(f"{topic}_publishers", keys, comment=heard.problem, tried=False)
        return
    shared = {"shared": True} if heard.publishers > 1 else {}
    if kind not in _COMMON[1:]:
        yield _rate(heard, topic, kind, shared)
    for offer in _of_content(kind, topic, messages) if messages else ():
        offer.keys |= {} if kind in _COMMON else shared
        yield offer


def _rate(heard: Heard, topic: str, kind: str, shared: dict[str, bool]) -> Offer:
    keys: dict[str, Any] = {"topic": topic, "read": "rate", **shared}
    offer = Offer(f"{topic}_rate", keys, comment=heard.type_name, tried=False)
    is_stream = heard.type_name.startswith(_STREAMS) and kind not in _ON_DEMAND
    if len(heard.ticks) > 1:
        offer.comment += f", heard at {heard.rate_hz:.3g} Hz"
        if heard.rate_hz < 3:
            keys["window"] = f"{3 / heard.rate_hz:.2g} s"
        if not kind.startswith("Twist"):  # commands come and go
            offer.claim = f"{topic} is alive", f"{{}} >= {heard.rate_hz / 2:.2g} Hz"
    elif heard.latched:
        offer.withheld = "latched, so it says nothing about now"
    elif is_stream:  # a sensor that is silent now is what a health task is for
        offer.comment += ", NOT HEARD" if not heard.ticks else ", heard once"
        keys["window"] = "5 s"
        offer.claim = f"{topic} is alive", "{} > 0 Hz"
    else:
        offer.withheld = "too quiet to have a rate"
    return offer


def _of_content(kind: str, topic: str, messages: list[Any]) -> Iterator[Offer]:
    on = {"topic": topic}
    if kind in _FIELDS:
        for suffix, (path, unit) in _FIELDS[kind].items():
            claim = (f"{topic} is charged", "{} >= 20 %") if path == "percentage" else None
            yield Offer(f"{topic}_{suffix}", on | {"field": path, "unit": unit}, claim)
    elif kind == "LaserScan":
        yield Offer(f"{topic}_nearest", on | {"read": "nearest"})
        yield Offer(f"{topic}_ahead", on | {"read": "nearest", "sector": ["-20 deg", "20 deg"]})
    elif kind in ("Image", "CompressedImage"):
        encoding = messages[0].encoding if kind == "Image" else messages[0].format
        if encoding.startswith(("16UC1", "32FC1")):
            yield Offer(f"{topic}_depth", on | {"read": "depth"})
        else:
            claim = (f"{topic} is not dark", "{} >= 10") if "16" not in encoding else None
            yield Offer(f"{topic}_mean", on | {"read": "mean"}, claim)
    elif kind == "JointState":
        for joint in {name: None for message in messages for name in message.name}:
            comment = "m, if this joint slides"
            yield Offer(f"{joint}_position", on | {"joint": joint, "unit": "rad"}, comment=comment)
    elif kind == "DiagnosticArray":
        for name in {entry.name: None for message in messages for entry in message.status}:
            if not name.startswith(NAME_PREFIX):
                yield Offer(
                    f"{name}_level", on | {"diagnostic": name}, (f"{name} is ok", "{} == ok")
                )
    elif kind == "TFMessage":
        links = (link for message in messages for link in message.transforms)
        for frames in list({(t.header.frame_id, t.child_frame_id): None for t in links})[
            :_MOST_FIELDS
        ]:
            yield Offer(
                "_in_".join(frames[::-1]) + "_x", on | {"transform": [*frames], "field": "x"}
            )
    else:
        fields = messages[0].get_fields_and_field_types().items()
        for name, declared in [f for f in fields if re.fullmatch(_SCALAR, f[1])][:_MOST_FIELDS]:
            words = {"choices": ["true", "false"]} if declared == "boolean" else {}
            label = topic if name == "data" else f"{topic}_{name}"
            yield Offer(
                label, on | {"field": name} | words, comment="" if words else "add its unit"
            )


def _of_drive(topic: str) -> Iterator[Offer]:
    for name, path, unit, most in (
        ("speed", "linear.x", "m/s", 0.1),
        ("turn", "angular.z", "rad/s", 0.3),
    ):
        limits = {"range": [f"-{most} {unit}", f"{most} {unit}"], "safe": f"0 {unit}"}
        keys = {
            "topic": topic,
            "field": path,
            "unit": unit,
            **limits,
            "rate": "20 Hz",
            "max_time": "2 s",
        }
        yield Offer(name if topic == "cmd_vel" else f"{topic}_{name}", keys)


def _add_service(found: Offers, name: str, kind: str) -> None:
    if kind == "lifecycle_msgs/srv/GetState":
        node = name.removesuffix("/get_state")
        claim = f"{node} is active", "{} == active"
        found.quantities.append(Offer(f"{node}_state", {"lifecycle": node}, claim, tried=False))
    elif kind == "std_srvs/srv/Trigger":
        withheld = "calling it may do something. If it is only a test, use it"
        found.quantities.append(Offer(name, {"service": name}, tried=False, withheld=withheld))
    elif kind == "std_srvs/srv/SetBool":
        keys = {
            "service": name,
            "field": "data",
            "choices": {"on": True, "off": False},
            "safe": "off",
        }
        found.controls.append(Offer(name, keys))
    elif name.endswith("/_action/send_goal"):
        action = name.removesuffix("/_action/send_goal")
        found.controls.append(Offer(action, {"action": action, "max_time": "10 s"}))
