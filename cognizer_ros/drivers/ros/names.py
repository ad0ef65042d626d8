"""How a rig spells the names of ROS things and of their fields."""

import re
from typing import Annotated

from pydantic import AfterValidator

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.schema import reporting

Path = tuple[str | int, ...]
_WORD = r"[A-Za-z_]\w*"
_LONGEST = 200


def parse_path(text: str) -> Path:
    step = rf"{_WORD}(\[[0-9]{{1,9}}\])?"
    if not re.fullmatch(rf"{step}(\.{step})*", text, re.ASCII):
        raise InputError(f"'{text}' is not a field. Write it like 'pose.position.x' or 'data[2]'.")
    return tuple(int(part) if part.isdigit() else part for part in re.findall(r"\w+", text))


def resolve(name: str, namespace: str) -> str:
    return name if name.startswith("/") else f"{namespace.rstrip('/')}/{name}"


def _name(text: str) -> str:
    if len(text) > _LONGEST or not re.fullmatch(rf"/?{_WORD}(/{_WORD})*", text, re.ASCII):
        raise InputError(
            f"'{text}' is not a ROS name. Write it like 'scan' or '/camera/image_raw'."
        )
    return text


def _type(text: str) -> str:
    if not (match := re.fullmatch(rf"({_WORD})(?:/msg)?/({_WORD})", text, re.ASCII)):
        raise InputError(
            f"'{text}' is not a message type. Write it like 'geometry_msgs/msg/Twist'."
        )
    return f"{match[1]}/msg/{match[2]}"


RosName = Annotated[str, AfterValidator(reporting(_name))]
TypeName = Annotated[str, AfterValidator(reporting(_type))]
