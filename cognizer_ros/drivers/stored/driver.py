"""Answers from files. They are read as a run starts, so one run sees one version of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, Identity, RefusedError, Sample, UnreachableError
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.stored.numerals import DecimalSign, Notation
from cognizer_ros.drivers.stored.tables import Source, Tables

REFERENCE = "$"
_ROUND_TRIP_S = 0.002


@dataclass(frozen=True)
class Lookup:
    source: Source
    where: Mapping[str, str]
    column: str
    gauge: Gauge
    decimal: DecimalSign | None

    @property
    def keys(self) -> list[str]:
        """The quantities whose values pick its row."""
        return [text[1:] for text in self.where.values() if text.startswith(REFERENCE)]


class StoreDriver:
    def __init__(self, lookups: Mapping[str, Lookup]) -> None:
        """Each comes after its keys."""
        self._lookups = lookups
        self._answers: dict[str, Sample | str] = {}
        """A value, or why there is none."""

    def open(self, deadline: Deadline) -> Identity:
        self._answers, tables = {}, Tables()
        try:
            for quantity, lookup in self._lookups.items():
                try:
                    self._answers[quantity] = self._look_up(lookup, tables)
                except RefusedError as error:
                    self._answers[quantity] = str(error)
        except InputError as error:
            raise UnreachableError(str(error)) from None
        names = {lookup.source.path.name: None for lookup in self._lookups.values()}
        return Identity(", ".join(names), Standing.ATTESTED, _ROUND_TRIP_S)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        if isinstance(answer := self._answers[quantity], str):
            raise RefusedError(answer)
        return answer

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        raise RefusedError("a store has no controls")

    def close(self) -> None:
        self._answers = {}

    def _look_up(self, lookup: Lookup, tables: Tables) -> Sample:
        where = {column: self._key(text) for column, text in lookup.where.items()}
        place = ", ".join((lookup.source.path.name, *(f"{c} = {v}" for c, v in where.items())))
        cells, notation = tables.matching(lookup.source, where, lookup.column, lookup.gauge.unit)
        if not cells:
            raise RefusedError(f"there is no row for {place}")
        try:
            values = {_value(cell, lookup, notation) for cell in cells}
        except (InputError, RefusedError) as error:
            raise RefusedError(f"'{lookup.column}' in {place}: {error}") from None
        if len(values) > 1:
            raise RefusedError(
                f"ambiguous: {len(cells)} rows of {place} differ in '{lookup.column}'"
            )
        # Only what was asked for: the rest of a row is not ours to copy into a ledger.
        cited = json.dumps(where | {lookup.column: cells[0]}).encode()
        return Sample(values.pop(), cited, Standing.ATTESTED, note=place)

    def _key(self, text: str) -> str:
        if not text.startswith(REFERENCE):
            return text
        if isinstance(answer := self._answers[text[1:]], str):
            raise RefusedError(f"{text[1:]} is not known: {answer}")
        value = answer.value
        if ANY_TEXT in (lookup := self._lookups[text[1:]]).gauge.choices:
            return str(json.loads(answer.raw)[lookup.column])  # µ and Ω as its file spells them
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


def _value(cell: object, lookup: Lookup, notation: Notation) -> Value:
    gauge = lookup.gauge
    if cell is None or cell == "":
        raise RefusedError("it is empty")
    if not isinstance(cell, str | int | float):
        raise RefusedError("it is not one number or word")
    if gauge.choices or not isinstance(cell, str):
        return gauge.value(cell)
    return notation.amount(cell, gauge.unit, lookup.decimal)
