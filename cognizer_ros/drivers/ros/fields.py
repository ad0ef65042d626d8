"""Reading and writing one field of a message, by what its definition says that it means."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from cognizer_ros.core.errors import suggest
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.ros.geometry import ANGLES, euler, rotation_of
from cognizer_ros.drivers.ros.names import Path

_STANDARD_PACKAGES = ("geometry_msgs", "nav_msgs", "sensor_msgs")
_NOT_SI = {
    **{("BatteryState", name): "Ah" for name in ("charge", "capacity", "design_capacity")},
    **{("NavSatFix", name): "deg" for name in ("latitude", "longitude")},
}
_FRACTIONS = {("BatteryState", "percentage"), ("RelativeHumidity", "relative_humidity")}


@dataclass(frozen=True)
class Picked:
    value: Any
    unit: str | None
    """Where the message defines one."""
    owner: Any
    """The innermost message that holds it."""
    is_fraction: bool = False


def pick(message: Any, path: Path) -> Picked:
    owner, name, value = message, "", message
    for step in path:
        if isinstance(step, int):
            value = _element(value, step, name)
        elif step in ANGLES and type(value).__name__ == "Quaternion":
            return Picked(euler(rotation_of(value))[step], "rad", value)
        else:
            owner, name, value = value, step, _field(value, step)
            _require_measured(owner, name)
    if hasattr(value, "get_fields_and_field_types"):
        inner = ", ".join(value.get_fields_and_field_types())
        raise RefusedError(f"'{name}' is not one value; pick one of its fields: {inner}")
    if isinstance(value, bytes):
        value = value[0]
    elif isinstance(value, np.generic):
        value = value.item()
    elif not isinstance(value, str | int | float):
        raise RefusedError(f"'{name}' is a list; pick one element, like {name}[0]")
    if isinstance(value, float) and "float" in owner.get_fields_and_field_types()[name]:
        value = shortest(value)
    key = (type(owner).__name__, name)
    return Picked(value, native_unit(owner, name), owner, key in _FRACTIONS)


def shortest(single: Any) -> float:
    """11.6 for the float32 that was sent as 11.6, and not 11.60000038."""
    return float(str(np.float32(single)))


def native_unit(owner: Any, name: str) -> str | None:
    if type(owner).__module__.partition(".")[0] not in _STANDARD_PACKAGES:
        return None
    return _NOT_SI.get((type(owner).__name__, name), SI)


def locate(message: Any, path: Path) -> tuple[Any, str, int | None]:
    """The innermost message of a field to be written, its name there, and its index."""
    index = path[-1] if isinstance(path[-1], int) else None
    *outer, name = path if index is None else path[:-1]
    for step in outer:
        message = _element(message, step, "") if isinstance(step, int) else _field(message, step)
    _field(message, str(name))
    return message, str(name), index


def assign(message: Any, path: Path, value: Decimal | str) -> None:
    owner, name, index = locate(message, path)
    declared = owner.get_fields_and_field_types()[name]
    try:
        converted = _as(declared, value)
        if index is None:
            if "[" in declared or declared.startswith("sequence"):
                raise ValueError
            setattr(owner, name, converted)
            return
        if declared.startswith("sequence") and index == len(getattr(owner, name)):
            getattr(owner, name).append(converted)
        getattr(owner, name)[index] = converted
    except (ArithmeticError, AssertionError, IndexError, KeyError, TypeError, ValueError):
        raise RefusedError(f"'{name}' ({declared}) cannot be set to {value}") from None


def _as(declared: str, value: Decimal | str) -> object:
    kind = declared.removeprefix("sequence<").partition("[")[0].partition(",")[0].rstrip(">")
    if "string" in kind:
        return str(value)
    if kind == "boolean":
        return {"true": True, "false": False, "1": True, "0": False}[
            str(value).lower().removesuffix(".0")
        ]
    number = Decimal(value)
    if kind in ("float", "double") and math.isfinite(number):
        return float(number)
    # Not every build of rclpy checks a field's range, and one that does not would wrap it.
    limits = np.iinfo("uint8" if kind == "octet" else kind)
    if number != int(number) or not limits.min <= number <= limits.max:
        raise ValueError
    return bytes([int(number)]) if kind == "octet" else int(number)


def _field(owner: Any, name: str) -> Any:
    known: dict[str, str] = getattr(owner, "get_fields_and_field_types", dict)()
    if name not in known:
        raise RefusedError(f"{type(owner).__name__} has no field '{name}'. {suggest(name, known)}")
    return getattr(owner, name)


def _element(values: Any, index: int, name: str) -> Any:
    if isinstance(values, str) or not hasattr(values, "__len__") or index >= len(values):
        raise RefusedError(f"'{name}' has no element {index}")
    return values[index]


def _require_measured(owner: Any, name: str) -> None:
    kind, value = type(owner).__name__, getattr(owner, name)
    if kind == "Quaternion":
        rotation_of(owner)
    elif (
        kind == "Imu"
        and getattr(owner, f"{name.removesuffix('_covariance')}_covariance", [0])[0] == -1
    ):
        raise RefusedError(f"not measured: the IMU marks its {name} as unavailable")
    elif name.endswith("variance") and not np.any(value):
        raise RefusedError(f"its {name} is zero, which means unknown")
    elif kind == "NavSatFix" and name in ("latitude", "longitude", "altitude"):
        if owner.status.status < 0:
            raise RefusedError("not measured: the receiver has no fix")
    elif (kind, name) == ("Range", "range") and not owner.min_range <= value <= owner.max_range:
        raise RefusedError(f"{value:g} m is outside the sensor's own range")
    elif (kind, name) == ("Range", "range") and value <= 0:
        raise RefusedError("a range of 0 m is no return")
    elif (kind, name) == ("LaserScan", "ranges"):
        raise RefusedError("a beam may be invalid; use 'read: nearest' with a narrow 'sector'")
    elif kind == "JointState" and name in ("position", "velocity", "effort"):
        raise RefusedError("ambiguous: joints come in any order; name one with 'joint'")
