"""Tells messages that start a motion of their own. No later message is known to stop one."""

import re
from collections.abc import Iterable
from typing import Any

from cognizer_ros.drivers.ros.names import Path

USE_AN_ACTION = (
    "The robot would go on moving after the run, since nothing can take such a goal back. "
    "Send it with 'action', which can be cancelled"
)
_DESTINATION_TYPE = re.compile(
    r"(Geo)?(Pose|Point|Path)(2D|32|Array)?(Stamped)?|Goals|(Global)?PositionTarget"
    r"|.*(Trajectory(Point|Setpoint)?|Waypoints?(List)?)"
)
_DESTINATION_FIELD = re.compile(
    r"(^|\.)(pose|point|position)\.([xyz]|theta|latitude|longitude|altitude)$"
    r"|(^|[._])pose\.(position|orientation)\."
    r"|(^|[._])(poses|waypoints)\[|(^|[._])trajectory\.|(^|\.)points\[\d+\]\.positions"
)
_ESTIMATE_TYPE = re.compile(r"PoseWithCovariance(Stamped)?|Odometry|Marker(Array)?")
"""These hold a pose that says where something is, and not where to go."""
_ESTIMATE_FIELD = "pose.pose."


def destination_in_rig(type_name: str | None, fields: Iterable[str]) -> str | None:
    """Return the type or field that shows a goal, as far as the rig alone can tell."""
    kind = (type_name or "").rpartition("/")[2]
    if _DESTINATION_TYPE.fullmatch(kind):
        return type_name
    if _ESTIMATE_TYPE.fullmatch(kind):
        return None
    goals = (f for f in fields if _DESTINATION_FIELD.search(f))
    return next((field for field in goals if not field.startswith(_ESTIMATE_FIELD)), None)


def destination_in_message(message: Any, paths: Iterable[Path]) -> str | None:
    """Return the type of the goal that a message is, or that writing these fields would set."""
    if _DESTINATION_TYPE.fullmatch(kind := type(message).__name__):
        return kind
    for path in paths:
        inner = message
        for name in map(str, path):
            if _ESTIMATE_TYPE.fullmatch(type(inner).__name__):
                break
            fields: dict[str, str] = getattr(inner, "get_fields_and_field_types", dict)()
            nested = re.search(r"/(\w+)", fields.get(name, ""))  # also that of a list's elements
            if nested and _DESTINATION_TYPE.fullmatch(nested[1]):
                return nested[1]
            inner = getattr(inner, name, None)
    return None
