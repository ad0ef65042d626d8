"""From one message to one value. Each returns an error where a later message may have it."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.gauge import SI, Gauge
from cognizer_ros.drivers.live.rhythm import Timestamp
from cognizer_ros.drivers.ros.fields import Picked, octet, pick, shortest
from cognizer_ros.drivers.ros.mounting import Mount
from cognizer_ros.drivers.ros.names import Path
from cognizer_ros.drivers.ros.observe_schema import LEVELS

_PLACES = ("Point", "Point32", "Pose2D", "Quaternion")
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_UNTURNED = Mount("")
_suggest = lru_cache(maxsize=256)(suggest)  # most messages of a common topic are about others


class Extracted(NamedTuple):
    value: Value
    note: str = ""
    doubt: str = ""
    signature: object = None
    """All that it was taken from. A live source does not repeat this exactly once it has moved."""
    timestamps: tuple[Timestamp, ...] = ()
    """Of the messages that it rests on, if those are not just the one at hand."""


Result = Extracted | RefusedError


def field(message: Any, path: Path, gauge: Gauge) -> Result:
    picked = pick(message, path)
    value, owner = gauged(picked, gauge, picked.held), picked.owner
    signature = repr(owner) if type(owner).__name__ in _PLACES else value
    return Extracted(value, "", unfilled(message, path), signature)


def gauged(picked: Picked, gauge: Gauge, held: Any) -> Value:
    """`held` is what this message, or another of its type, holds in the place that was picked."""
    held = picked.plain(held)
    if picked.is_fraction and abs(held * float(gauge.scale) - 0.5) > 0.5 + 1e-6:
        raise RefusedError(
            f"{held:g} is outside the 0 to 1 that {type(picked.owner).__name__} defines. "
            "If the source sends 0 to 100, say 'scale: 0.01'"
        )
    return gauge.value(held, picked.unit)


def unfilled(message: Any, path: Path) -> str:
    """Why the field may be one that its source never set."""
    if path[0] == "orientation" and type(message).__name__ == "Imu":
        attitude = message.orientation
        if not (attitude.x or attitude.y or attitude.z):
            return "possibly never filled in: its orientation is exactly (0, 0, 0, 1)"
    return ""


def nearest(
    scan: Any, sector: tuple[float, float] | None, gauge: Gauge, mount: Mount = _UNTURNED
) -> Result:
    """The mount turns the beams into the sector's frame. Distances stay those from the lidar."""
    ranges = np.frombuffer(scan.ranges, np.float32)
    step, count = scan.angle_increment, len(ranges)
    # Drivers differ on whether angle_max has a beam of its own.
    if not count or (
        count > 1 and not (step and abs((scan.angle_max - scan.angle_min) / step + 1 - count) < 2.5)
    ):
        raise RefusedError(f"malformed scan: {count} ranges do not fit its angles")
    if not 0 <= scan.range_min < scan.range_max:
        raise RefusedError(
            f"malformed scan: its range is {scan.range_min:g} to {scan.range_max:g} m"
        )
    if sector:
        ranges = ranges[_beams_in(sector, mount, scan.angle_min, step, count)]
    valid = ranges[(ranges > 0) & (ranges <= min(scan.range_max, _LARGEST_SINGLE))]
    if too_close := np.count_nonzero(ranges[ranges < scan.range_min]):
        raise RefusedError(
            f"something is too close to measure, in {too_close} of {len(ranges)} beams"
        )
    if not valid.size:
        raise RefusedError(f"none of {len(ranges)} beams has a return within {scan.range_max:g} m")
    note = "; ".join(filter(None, (f"{valid.size} of {len(ranges)} beams valid", mount.note)))
    return Extracted(gauge.value(shortest(valid.min()), "m"), note, "", bytes(scan.ranges))


@lru_cache(maxsize=64)
def _beams_in(
    sector: tuple[float, float], mount: Mount, first: float, step: float, count: int
) -> NDArray[Any]:
    (start, width), (xx, xy, yx, yy) = sector, mount.rotation
    angles = first + step * np.arange(count)
    cosines, sines = np.cos(angles), np.sin(angles)
    bearings = np.arctan2(yx * cosines + yy * sines, xx * cosines + xy * sines)
    offsets = (bearings - start + 1e-5) % math.tau
    inside = np.flatnonzero(offsets <= width + 2e-5)
    gaps = np.diff([0.0, *np.sort(offsets[inside]), width])
    if not inside.size or gaps.max() > 2.5 * abs(step):
        raise RefusedError("the scan does not cover the whole sector")
    return inside


def joint(state: Any, name: str, part: str, gauge: Gauge) -> Result:
    if name not in state.name:
        hint = _suggest(name, (*state.name,))
        return RefusedError(f"no message names the joint '{name}'. {hint}")
    if state.name.count(name) > 1:
        raise RefusedError(f"ambiguous: the message names '{name}' twice")
    index, values = state.name.index(name), getattr(state, part)
    if not len(values):
        raise RefusedError(f"not measured: the message has no {part}")
    if len(values) != len(state.name):
        raise RefusedError(f"malformed: {len(values)} {part} values for {len(state.name)} joints")
    signature = [
        each[index : index + 1].tobytes() for each in (state.position, state.velocity, state.effort)
    ]
    return Extracted(gauge.value(float(values[index]), SI), signature=signature)


def diagnostic(report: Any, name: str, key: str | None, gauge: Gauge) -> Result:
    entries = [entry for entry in report.status if _label(entry.name) == name]
    if not entries:
        hint = _suggest(name, tuple(entry.name for entry in report.status))
        return RefusedError(f"no diagnostic is named '{name}'. {hint}")
    if len(entries) > 1:
        raise RefusedError(f"ambiguous: {len(entries)} diagnostics are named '{name}'")
    entry = entries[0]
    if (level := octet(entry.level)) >= len(LEVELS):
        raise RefusedError(f"malformed: its level is {level}")
    if key is None:
        return Extracted(gauge.value(LEVELS[level]), _label(entry.message))
    if LEVELS[level] == "stale":
        raise RefusedError(f"stale: '{name}' says so itself")
    texts = {pair.value.strip() for pair in entry.values if _label(pair.key) == key}
    if len(texts) != 1:
        hint = suggest(key, (pair.key for pair in entry.values))
        raise RefusedError(
            f"ambiguous: it has '{key}' twice" if texts else f"it has no '{key}'. {hint}"
        )
    text = texts.pop()
    return Extracted(gauge.value(text if gauge.choices else _number(text, gauge.unit)))


def _label(text: str) -> str:
    return " ".join(text.split())


def _number(text: str, unit: str) -> float:
    try:
        return float(parse_amount(text, "" if text[-1:].isdigit() else unit))
    except InputError:
        raise RefusedError(f"{text[:60]!r} is not a number{f' in {unit}' * bool(unit)}") from None
