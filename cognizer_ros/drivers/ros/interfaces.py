"""Loads a ROS type by the name that the graph gives it. The wheels lack rosidl_runtime_py."""

import re
from contextlib import suppress
from importlib import import_module
from typing import Any

from cognizer_ros.drivers.base import RefusedError


def load_type(name: str) -> Any:
    if match := re.fullmatch(r"([a-z]\w*)/(msg|srv|action)/([A-Z]\w*)", name, re.ASCII):
        with suppress(ImportError, AttributeError):
            return getattr(import_module(f"{match[1]}.{match[2]}"), match[3])
    raise RefusedError(f"its type {name} is not installed here; source the workspace that has it")
