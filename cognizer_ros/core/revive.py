"""From the JSON that `plain` gave, in this release or an earlier one, back to the core's values."""

import json
import re
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from decimal import Decimal
from enum import Enum
from functools import cache, lru_cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from cognizer_ros.core.devices import Description
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings, Value, value_of
from cognizer_ros.core.si import NUMBER
from cognizer_ros.core.standing import Standing

_Kind = TypeVar("_Kind")
_AMOUNT = re.compile(rf"(-?{NUMBER})(?: (\S+))?")


def revive(kind: type[_Kind], data: Any) -> _Kind:
    """A field that `data` lacks takes its default, or is empty."""
    revived: _Kind = _reviver(kind)(data)  # type: ignore[arg-type]  # mypy doubts that it is hashable
    return revived


def revive_rig(devices: str) -> Rig:
    """From the JSON text of its descriptions."""
    return Rig(revive(Description, device) for device in json.loads(devices))


def revive_settings(texts: dict[str, str]) -> Settings:
    return tuple(map(_setting, texts, texts.values()))


@lru_cache(maxsize=4096)
def _setting(control: str, text: str) -> Setting:
    """JSON does not tell a number from a word that looks like one. Both are shown alike."""
    if amount := _AMOUNT.fullmatch(text):
        setting = Setting(control, Decimal(amount[1]), amount[2] or "")
        if setting.shown == text:
            return setting
    return Setting(control, text)


def _value(held: float | str | None) -> Value | None:
    return None if held is None else value_of(held)


@cache
def _reviver(hint: Any) -> Callable[[Any], Any]:
    if hint == Settings:
        return revive_settings
    if hint in (Decimal, Value, Value | None):
        return _value
    if hint in (Standing, Standing | None):
        return {each.word: each for each in Standing}.__getitem__
    if get_origin(hint) is tuple:
        item = _reviver(get_args(hint)[0])
        return lambda items: (*map(item, items),)
    if type(None) in get_args(hint):
        present = _reviver(get_args(hint)[0])
        return lambda held: None if held is None else present(held)
    if hint in (str, int, float, bool) or issubclass(hint, Enum):
        return hint  # type: ignore[no-any-return]
    hints = get_type_hints(hint)
    parts = [(field.name, _reviver(hints[field.name]), _empty(field)) for field in fields(hint)]
    return lambda data: hint(
        *[
            empty if (held := data.get(name)) is None else convert(held)
            for name, convert, empty in parts
        ]
    )


def _empty(field: Field[Any]) -> Any:
    if field.default is not MISSING:
        return field.default
    kind: Any = get_origin(field.type) or field.type
    return kind() if kind in (tuple, str, int, float, bool) else None
