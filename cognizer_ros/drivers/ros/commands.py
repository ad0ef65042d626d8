"""Writes a control's value, and the fields that go with it, into a message."""

from typing import Any

from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_unit
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.gauge import SI
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.destinations import USE_AN_ACTION, destination_in_message
from cognizer_ros.drivers.ros.fields import assign, locate, native_unit
from cognizer_ros.drivers.ros.names import Path, parse_path


class UnstoppableError(RefusedError):
    """The control's message would start a motion that nothing can stop, so none is ever sent."""


def require_stoppable(message: Any, keys: RosAct, name: str) -> None:
    """`name` is that of the topic or service that takes messages of this type."""
    if goal := destination_in_message(message, map(parse_path, keys.written_fields)):
        raise UnstoppableError(f"{name} takes a place to go to ({goal}). {USE_AN_ACTION}")


def fill_in(message: Any, keys: RosAct, value: Value) -> Any:
    fields: list[tuple[Path, Value]] = [(_path(message, f), text) for f, text in keys.fixed.items()]
    if keys.field:
        path = _path(message, keys.field)
        if isinstance(value, str):
            value = keys.choices[value]
        elif keys.unit and (native := native_unit(*locate(message, path)[:2])):
            value *= parse_unit(keys.unit).factor / (
                1 if native == SI else parse_unit(native).factor
            )
        fields.append((path, value))
    # A list grows from its start.
    for path, held in sorted(fields, key=lambda f: [s for s in f[0] if isinstance(s, int)]):
        assign(message, path, held)
    return message


def _path(message: Any, text: str) -> Path:
    """One spelling serves Twist and TwistStamped."""
    path, kind = parse_path(text), type(message).__name__
    if kind == "TwistStamped" and path[0] in ("linear", "angular"):
        return ("twist", *path)
    return path[1:] if kind == "Twist" and path[0] == "twist" and path[1:] else path
