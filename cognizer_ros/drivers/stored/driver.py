"""Answers from files. They are read as a run starts, so one run sees one version of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.core.si import parse_amount_or_bare
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, Identity, RefusedError, Sample, UnreachableError
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.stored.tables import Source, matching

REFERENCE = "$"
_ROUND_TRIP_S = 0.002


@dataclass(frozen=True)
class Lookup:
    source: Source
    where: Mapping[str, str]
    column: str
    gauge: Gauge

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
        self._answers = {}
        try:
            for quantity, lookup in self._lookups.items():
                try:
                    self._answers[quantity] = self._look_up(lookup)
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

    def _look_up(self, lookup: Lookup) -> Sample:
        where = {column: self._key(text) for column, text in lookup.where.items()}
        place = ", ".join((lookup.source.path.name, *(f"{c} = {v}" for c, v in where.items())))
        if not (rows := matching(lookup.source, where, lookup.column)):
            raise RefusedError(f"there is no row for {place}")
        try:
            values = {_value(row.get(lookup.column), lookup.gauge) for row in rows}
        except (InputError, RefusedError) as error:
            raise RefusedError(f"'{lookup.column}' in {place}: {error}") from None
        if len(values) > 1:
            raise RefusedError(
                f"ambiguous: {len(rows)} rows of {place} differ in '{lookup.column}'"
            )
        # Only what was asked for: the rest of a row is not ours to copy into a ledger.
        cited = json.dumps(where | {lookup.column: rows[0][lookup.column]}).encode()
        return Sample(values.pop(), cited, Standing.ATTESTED, note=place)

    def _key(self, text: str) -> str:
        if not text.startswith(REFERENCE):
            return text
        if isinstance(answer := self._answers[text[1:]], str):
            raise RefusedError(f"{text[1:]} is not known: {answer}")
        value = answer.value
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


def _value(cell: object, gauge: Gauge) -> Value:
    if cell is None or cell == "":
        raise RefusedError("it is empty")
    if not isinstance(cell, str | int | float):
        raise RefusedError("it is not one number or word")
    if gauge.choices or not isinstance(cell, str):
        return gauge.value(cell)
    return parse_amount_or_bare(cell, gauge.unit)
