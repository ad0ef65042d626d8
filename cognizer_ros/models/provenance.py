"""Whose each number in a translation is: the user's, a store's or the model's."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.checks.syntax import Name, Number, leaves, parse
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import NUMBER, Dimension, normalise, parse_unit, show_amount

USER, STORE, MODEL = "user", "store", "model"
_WHOSE = {USER: "yours", STORE: "a store's", MODEL: "THE MODEL'S"}
_IN_PROSE = re.compile(
    rf"(?<![\w.,])(?P<number>-?{NUMBER})(?![.,]?[0-9])\s*-?"
    r"(?P<unit>(?:[^\W\d]|[%°/])+(?:\^[0-9])?)?"
)
_PREFIXES = {"micro": "u", "milli": "m", "centi": "c", "kilo": "k", "mega": "M"}
_SPELLED = {
    "volt": "V", "amp": "A", "ampere": "A", "watt": "W", "ohm": "ohm", "metre": "m", "meter": "m",
    "second": "s", "minute": "min", "hertz": "Hz", "newton": "N", "gram": "g", "percent": "%",
}  # fmt: skip


@dataclass(frozen=True)
class Mark:
    number: str
    source: str

    def __str__(self) -> str:
        return f"{self.number} is {_WHOSE[self.source]}"


class Provenance:
    """A number is the user's only if it is in the question with the same size and kind of unit."""

    def __init__(self, question: str, facts: Mapping[str, Number | None]) -> None:
        """`facts` are the quantities of stores."""
        self._facts = facts
        self._sources = {_size(number): STORE for number in facts.values() if number}
        self._sources |= {_size(number): USER for number in _numbers(question)}

    def marks(self, text: str) -> list[Mark]:
        """Of a check or a setting's value."""
        marks = {}
        for leaf in leaves(parse(text)):
            if isinstance(leaf, Number):
                shown = show_amount(leaf.value, leaf.unit.symbol)
                marks[shown] = self._sources.get(_size(leaf), MODEL)
            elif isinstance(leaf, Name) and leaf.name in self._facts:
                marks[leaf.name] = STORE
        return [Mark(*entry) for entry in marks.items()]


def _size(number: Number) -> tuple[Decimal, Dimension]:
    return number.in_si.low, number.unit.dimension


def _numbers(question: str) -> Iterator[Number]:
    for match in _IN_PROSE.finditer(normalise(question)):
        unit = parse_unit("")
        with suppress(InputError):
            unit = parse_unit(_symbol(match["unit"] or ""))
        yield Number(Decimal(match["number"]), unit)


def _symbol(word: str) -> str:
    name = word.lower().removesuffix("s")
    prefix = next((prefix for prefix in _PREFIXES if name.startswith(prefix)), "")
    base = _SPELLED.get(name.removeprefix(prefix))
    return _PREFIXES.get(prefix, "") + base if base else word
