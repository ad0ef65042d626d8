"""The core's values as the lists, maps and scalars of JSON."""

from dataclasses import fields
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any

from cognizer_ros.core.settings import Setting, Settings, show_value
from cognizer_ros.core.standing import Standing


def plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.word if isinstance(value, Standing) else value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return {name: convert(getattr(value, name)) for name, convert in _fields(value.__class__)}


def plain_settings(settings: tuple[Setting, ...]) -> dict[str, str]:
    """As a task file would give them."""
    return {setting.control: show_value(setting.value, setting.unit) for setting in settings}


@cache
def _fields(kind: Any) -> list[tuple[str, Any]]:
    return [(f.name, plain_settings if f.type == Settings else plain) for f in fields(kind)]
