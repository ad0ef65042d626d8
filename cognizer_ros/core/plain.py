"""The core's values as the lists, maps and scalars of JSON."""

from collections.abc import Callable
from dataclasses import fields
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any

from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.standing import Standing

_AS_THEY_ARE = (str, int, float, bool, float | None, type(None))


def plain(value: Any) -> Any:
    return _converter(value.__class__)(value)


def plain_settings(settings: tuple[Setting, ...]) -> dict[str, str]:
    """As a task file would give them."""
    return {setting.control: setting.shown for setting in settings}


@cache
def _converter(kind: Any) -> Callable[[Any], Any]:
    """Worked out once for each class, since a report may hold a million values."""
    if issubclass(kind, Enum):
        return {each: each.word if kind is Standing else each.value for each in kind}.__getitem__
    if kind in _AS_THEY_ARE:
        return lambda value: value
    if kind is Decimal:
        return float
    if issubclass(kind, tuple | list):
        return lambda items: [*map(plain, items)]
    names = [field.name for field in fields(kind)]
    converted = [
        (field.name, _of_field(field.type))
        for field in fields(kind)
        if field.type not in _AS_THEY_ARE
    ]

    def convert(value: Any) -> dict[str, Any]:
        entries = {name: getattr(value, name) for name in names}
        for name, converter in converted:
            entries[name] = converter(entries[name])
        return entries

    return convert


def _of_field(hint: Any) -> Callable[[Any], Any]:
    if hint in (tuple[str, ...], tuple[int, ...]):
        return list
    return plain_settings if hint == Settings else plain
