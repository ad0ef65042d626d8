"""Converts the runtime's values to ROS messages and back. The two have the same field names."""

import math
from array import array
from collections.abc import Callable
from dataclasses import fields
from decimal import Decimal
from enum import Enum
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import cognizer_ros.msg as msg
from cognizer_ros.core.errors import require_known
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.core.si import from_float
from cognizer_ros.core.standing import Standing

_Kind = TypeVar("_Kind")


class _Codec(NamedTuple):
    out: Callable[[Any], Any]
    back: Callable[[Any], Any]


def fill(message: Any, value: Any) -> Any:
    for name, codec in _field_codecs(value.__class__):
        setattr(message, name, codec.out(getattr(value, name)))
    return message


def unpack(kind: type[_Kind], message: Any) -> _Kind:
    """Raises `InputError` for a word that is not one of its field's choices."""
    codecs = _field_codecs(kind)  # type: ignore[arg-type]  # mypy doubts that a class is hashable
    return kind(**{name: codec.back(getattr(message, name)) for name, codec in codecs})


@cache
def _field_codecs(kind: Any) -> list[tuple[str, _Codec]]:
    hints = get_type_hints(kind)
    return [(field.name, _codec(hints[field.name])) for field in fields(kind)]


def _codec(hint: Any) -> _Codec:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hint is Setting:
        return _Codec(_pack_setting, lambda s: _setting(s.control, _plain_value(s.value), s.unit))
    if get_origin(hint) is tuple:
        out, back = _codec(get_args(hint)[0])
        return _Codec(lambda items: [*map(out, items)], lambda items: (*map(back, items),))
    if issubclass(hint, Enum):
        return _Codec(lambda member: member.value, lambda word: _member(hint, word))
    message = getattr(msg, hint.__name__)
    return _Codec(lambda value: fill(message(), value), lambda packed: unpack(hint, packed))


def _member(kind: type[Enum], word: str) -> Enum:
    known = {member.value: member for member in kind}
    require_known(kind.__name__.lower(), word, known)
    return known[word]


def _pack_value(value: Value | None) -> Any:
    if isinstance(value, str):
        return msg.Value(number=math.nan, word=value)
    return msg.Value(number=math.nan if value is None else float(value))


def _plain_value(packed: Any) -> str | float | None:
    return packed.word or (None if math.isnan(packed.number) else float(packed.number))


def _value(plain: str | float | None) -> Any:
    return from_float(plain) if isinstance(plain, float) else plain


# Every reading of a report carries all the settings in force, which are mostly the same few.
@lru_cache(maxsize=1024)
def _pack_setting(setting: Setting) -> Any:
    return fill(msg.Setting(), setting)


@lru_cache(maxsize=1024)
def _setting(control: str, plain: str | float | None, unit: str) -> Setting:
    return Setting(control, _value(plain), unit)


_STANDING = _Codec(
    lambda standing: "" if standing is None else standing.word,
    lambda word: Standing.parse(word) if word else None,
)
_SCALARS: dict[Any, _Codec] = {
    **{kind: _Codec(kind, kind) for kind in (str, bool, int, float)},
    bytes: _Codec(lambda raw: array("B", raw), bytes),
    Decimal: _Codec(float, from_float),
    float | None: _Codec(
        lambda number: math.nan if number is None else float(number),
        lambda number: None if math.isnan(number) else number,
    ),
    **dict.fromkeys((Value, Value | None), _Codec(_pack_value, lambda v: _value(_plain_value(v)))),
    **dict.fromkeys((Standing, Standing | None), _STANDING),
}
