"""Reading and writing one field of a message, by what its definition says that it means."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from operator import attrgetter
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


Move = Callable[[Any], Any]


@dataclass(frozen=True)
class Picked:
    held: Any
    """As the message holds it."""
    unit: str | None
    """Where the message defines one."""
    owner: Any
    """The innermost message that holds it."""
    moves: tuple[Move, ...]
    """Made in turn, they lead from any message of this type to what that one holds."""
    is_fraction: bool = False
    is_single: bool = False

    def plain(self, held: Any) -> Any:
        if self.is_single:
            return shortest(held)
        return held.item() if isinstance(held, np.generic) else held


def pick(message: Any, path: Path) -> Picked:
    owner, name, value = message, "", message
    moves: list[Move] = []
    for step in path:
        if isinstance(step, int):
            moves.append(partial(_element, index=step, name=name))
        elif step in ANGLES and type(value).__name__ == "Quaternion":
            moves.append(partial(_angle, step))
            return Picked(moves[-1](value), "rad", value, (*moves,))
        else:
            _field(value, step)
            owner, name = value, step
            moves.append(_getter(type(owner).__name__, name))
        value = moves[-1](value)
    if hasattr(value, "get_fields_and_field_types"):
        inner = ", ".join(value.get_fields_and_field_types())
        raise RefusedError(f"'{name}' is not one value; pick one of its fields: {inner}")
    if not isinstance(value, str | int | float | bytes | np.generic):
        raise RefusedError(f"'{name}' is a list; pick one element, like {name}[0]")
    if "octet" in (declared := owner.get_fields_and_field_types()[name]):
        moves.append(octet)
        value = moves[-1](value)
    is_fraction = (type(owner).__name__, name) in _FRACTIONS
    is_single = "float" in declared
    return Picked(value, native_unit(owner, name), owner, (*moves,), is_fraction, is_single)


def octet(held: bytes | int) -> int:
    """rclpy gives one as bytes, and a recording as a signed number."""
    return held[0] if isinstance(held, bytes) else int(held) % 256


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


def _angle(name: str, quaternion: Any) -> float:
    return euler(rotation_of(quaternion))[name]


def _getter(kind: str, name: str) -> Move:
    """It refuses a value that its own message marks as not measured."""
    if (kind, name) == ("LaserScan", "ranges"):
        raise RefusedError("a beam may be invalid; use 'read: nearest' with a narrow 'sector'")
    if kind == "JointState" and name in ("position", "velocity", "effort"):
        raise RefusedError("ambiguous: joints come in any order; name one with 'joint'")
    if kind == "Quaternion":
        return partial(_of_quaternion, name)
    if kind == "Imu" and name != "header":
        return partial(_of_imu, name, f"{name.removesuffix('_covariance')}_covariance")
    if name.endswith("variance"):
        return partial(_variance, name)
    if kind == "NavSatFix" and name in ("latitude", "longitude", "altitude"):
        return partial(_of_fix, name)
    return _range if (kind, name) == ("Range", "range") else attrgetter(name)


def _of_quaternion(name: str, quaternion: Any) -> Any:
    rotation_of(quaternion)
    return getattr(quaternion, name)


def _of_imu(name: str, covariance: str, imu: Any) -> Any:
    if getattr(imu, covariance)[0] == -1:
        raise RefusedError(f"not measured: the IMU marks its {name} as unavailable")
    return _variance(name, imu) if name == covariance else getattr(imu, name)


def _variance(name: str, owner: Any) -> Any:
    if not np.any(value := getattr(owner, name)):
        raise RefusedError(f"its {name} is zero, which means unknown")
    return value


def _of_fix(name: str, fix: Any) -> Any:
    if fix.status.status < 0:
        raise RefusedError("not measured: the receiver has no fix")
    return getattr(fix, name)


def _range(sensor: Any) -> Any:
    if not sensor.min_range <= sensor.range <= sensor.max_range:
        raise RefusedError(f"{sensor.range:g} m is outside the sensor's own range")
    if sensor.range <= 0:
        raise RefusedError("a range of 0 m is no return")
    return sensor.range
