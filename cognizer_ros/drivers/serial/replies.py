"""From one reply to its value, or to the reason that it has none."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import NUMBER, parse_unit
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.port import show

_LONGEST = 1000
_SIGNED_NUMBER = re.compile(rf"[-+]?{NUMBER}")
_AMOUNT = re.compile(rf"(?P<number>{_SIGNED_NUMBER.pattern}) *(?P<unit>(?:[^\W\d]|[%°\\])\S*)?")
_COMPLAINT = re.compile(rb"(?i)\W*(err|nak\b|unknown|invalid)|-[0-9]+, *\"")
_FIELDS = {
    "{value}": r"(?P<value>[^,;]+?)",
    "{unit}": r"(?P<unit>[^-+0-9.,;\s][^,;\s]*)",
    "{status}": rf"(?P<status>{_SIGNED_NUMBER.pattern})",
    "{skip}": r"[^,;\s]+",
}
_SHOUTED_MILLI = re.compile(r"M[A-Z]+")
"""An instrument that writes capitals only may mean milli by it."""


def is_number(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_SIGNED_NUMBER.fullmatch(text))


def complaint(line: bytes, refusals: Mapping[str, str]) -> str | None:
    """`refusals` are the starts of the instrument's own messages, each with what it means."""
    for start, meaning in refusals.items():
        if line.startswith(start.encode()):
            return f"{meaning}: it answered {show(line)}"
    return f"it reports an error: {show(line)}" if _COMPLAINT.match(line) else None


def layout(template: str) -> re.Pattern[str]:
    """From a template such as `S S {value} {unit}`. A space stands for one or more."""
    parts = re.split(r"(\{[^{}]*\})", template.strip())
    names = parts[1::2]
    repeated = any(names.count(name) > 1 for name in names if name != "{skip}")
    if "{value}" not in names or repeated or {*names} - {*_FIELDS}:
        raise InputError("should hold {value} once, and may hold {unit}, {status} and {skip}.")
    for before, between, after in zip(names, parts[2::2], names[1:], strict=False):
        is_parted = re.search(r"[,;\s]", between) or (before, after) == ("{value}", "{unit}")
        if not is_parted:
            raise InputError(f"needs a comma, a semicolon or a space between {before} and {after}.")
    texts = (" +".join(map(re.escape, re.split(" +", text))) for text in parts[::2])
    fields = (*(_FIELDS[name] for name in names), "")
    return re.compile("".join(text + each for text, each in zip(texts, fields, strict=True)))


@dataclass(frozen=True)
class ReplyFormat:
    bounds: Bounds
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each word, and how the instrument spells it."""
    layout: re.Pattern[str] | None = None
    length: int = 0
    stray: int = 0
    """How many bytes of junk may follow `length`."""
    binary: bool = False
    bit: int | None = None
    status: Mapping[tuple[int, bool], str] = field(default_factory=dict)
    """For a bit and the state in which it rules the value out, what that means."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The instrument's own for units."""
    refusals: Mapping[str, str] = field(default_factory=dict)
    lead: str = ""
    """The text that its layout begins with."""

    def may_be_meant(self, line: bytes) -> bool:
        """Return whether a printed line that fits no quantity may stand in place of this one's."""
        text = " ".join(line.decode(errors="surrogateescape").split())
        starts = (" ".join(self.lead.split()), *self.refusals)
        return text.startswith(starts) or not text.isprintable()

    def is_meant(self, line: bytes) -> bool:
        """Among the lines that an instrument prints by itself."""
        text = _text(line)
        if self.layout:
            return len(text) <= _LONGEST and bool(self.layout.fullmatch(text))
        return text in self.choices.values() or is_number(
            text.removesuffix(self.bounds.unit).strip()
        )

    def parse(self, line: bytes) -> Value:
        try:
            return self._value(line)
        except _GarbledError as error:
            reason = complaint(line, self.refusals) or f"garbled reply {show(line)}: {error}"
            raise RefusedError(reason) from None

    def _value(self, line: bytes) -> Value:
        if len(line) > _LONGEST or any(line.startswith(each.encode()) for each in self.refusals):
            raise _GarbledError("too long")
        if self.length and not self.length <= len(line) <= self.length + self.stray:
            raise _GarbledError(f"not {self.length} bytes long")
        line = line[: self.length or None]
        text = str(int.from_bytes(line, "big")) if self.binary else _text(line)
        if self.layout:
            if not (match := self.layout.fullmatch(text)):
                raise _GarbledError("not laid out as its 'reply' says")
            fields = match.groupdict()
            text = fields["value"].strip(" ") + fields.get("unit", "")
            for (bit, is_set), meaning in self.status.items():
                if bool(_whole(fields["status"]) >> bit & 1) is is_set:
                    raise RefusedError(f"{meaning} (status bit {bit})")
        if self.bit is not None:
            text = str(_whole(text) >> self.bit & 1)
        if not self.choices:
            return self._number(text)
        for word, spelling in self.choices.items():
            if text in (spelling, f'"{spelling}"'):
                return word
        raise _GarbledError(f"not one of {', '.join(self.choices.values())}")

    def _number(self, text: str) -> Decimal:
        if not (match := _AMOUNT.fullmatch(text)):
            raise _GarbledError("not a number")
        value = as_sent = Decimal(match["number"])
        if (spelled := match["unit"]) and spelled != self.bounds.unit:
            value *= self._factor(spelled)
        return self.bounds.measured(value, as_sent)

    def _factor(self, spelled: str) -> Decimal:
        wanted = parse_unit(self.bounds.unit)
        symbol = self.spellings.get(spelled)
        if symbol is None and _SHOUTED_MILLI.fullmatch(spelled):
            raise _GarbledError(f"'{spelled}' could be milli or mega. Say which in 'units'")
        with suppress(InputError):
            if (sent := parse_unit(symbol or spelled)).dimension == wanted.dimension:
                return sent.factor / wanted.factor
        raise _GarbledError(f"not a number of {wanted.symbol or 'no unit'}")


class _GarbledError(Exception):
    pass


def _text(line: bytes) -> str:
    """A byte that is not UTF-8 is written like \\xb5, as `units` spells it too."""
    return line.decode(errors="backslashreplace")


def _whole(text: str) -> int:
    if not is_number(text) or not 0 <= (number := Decimal(text)) < 2**64 or number % 1:
        raise _GarbledError("its status is not a whole number")
    return int(number)
