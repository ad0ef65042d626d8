"""Named columns of a CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.si import normalise, parse_unit
from cognizer_ros.drivers.stored.numerals import Notation

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_BRACKETED = re.compile(r"(?P<name>[^(\[]*)[(\[](?P<unit>[^(\[]+)[)\]]")
_DECIMAL_COMMA = re.compile(r"[0-9],[0-9]")


class _Header(NamedTuple):
    skipped: int
    delimiter: str
    names: tuple[str, ...]


class _Body:
    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.with_commas = {
            at for cells in rows for at, cell in enumerate(cells) if _DECIMAL_COMMA.search(cell)
        }
        self._indexes: dict[tuple[int, ...], dict[tuple[str, ...], list[list[str]]]] = {}

    def having(self, places: tuple[int, ...], texts: tuple[str, ...]) -> list[list[str]]:
        if (index := self._indexes.get(places)) is None:
            index = self._indexes[places] = {}
            for cells in self.rows:
                index.setdefault(tuple(normalise(cells[at]) for at in places), []).append(cells)
        return index.get(texts, [])


class Sheet:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._lines = name, [*io.StringIO(text, newline="")]
        self._headers: list[_Header] = []
        for number, line in enumerate(self._lines[:_LINES_ABOVE_HEADER]):
            for delimiter in _DELIMITERS:
                with suppress(csv.Error):
                    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                    self._headers.append(_Header(number, delimiter, (*map(_tidy, cells),)))
        self._bodies: dict[_Header, _Body] = {}

    def matching(
        self, where: Mapping[str, str], column: str, unit: str
    ) -> tuple[list[str], Notation]:
        """The cells of `column`, whose quantity is in `unit`, in the rows that have `where`."""
        wanted = [*((name, "") for name in where), (column, unit)]

        def merit(header: _Header) -> tuple[int, int, int]:
            """The header is the first line that has every wanted column."""
            found = sum(bool(_places(header.names, *each)) for each in wanted)
            return found, -header.skipped, len(header.names)

        header = max(self._headers, key=merit, default=_Header(0, ",", ()))
        *keys, place = (self._place(header, *each) for each in wanted)
        if not (body := self._bodies.get(header)):
            body = self._bodies[header] = _Body(self._rows(header))
        unit_below = _unit_of_row(body.rows[0], keys, place, unit) if body.rows and unit else ""
        rows = body.having(tuple(keys), tuple(map(normalise, where.values())))
        return (
            [cells[place] for cells in rows if not (unit_below and cells is body.rows[0])],
            Notation(
                unit_below or _unit_in(header.names[place], unit),
                point_may_group=header.delimiter == ";" or place in body.with_commas,
            ),
        )

    def _place(self, header: _Header, column: str, unit: str) -> int:
        if not (places := _places(header.names, column, unit)):
            hint = suggest(column, filter(None, header.names))
            raise InputError(f"{self._name} has no column '{column}'. {hint}")
        if len(places) > 1:
            raise InputError(f"{self._name}: two columns have one name, '{column}'. Rename one.")
        return places[0]

    def _rows(self, header: _Header) -> list[list[str]]:
        """Those below it, but for the empty ones and remarks of one cell."""
        source, width = islice(self._lines, header.skipped, None), len(header.names)
        reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        rows = []
        try:
            for line in islice(reader, 1, None):
                if not any(cells := [*map(_tidy, line)]) or len(cells) == 1 < width:
                    continue
                # A comma in a number may have pushed no more than an empty cell off the end.
                may_split = header.delimiter == "," and len(cells) > width
                is_split = may_split and _DECIMAL_COMMA.search(",".join(line))
                if len(cells) < width or any(cells[width:]) or is_split:
                    raise csv.Error(f"{len(cells)} cells under {width} columns")
                rows.append(cells)
        except csv.Error as error:
            where = f"{self._name}:{header.skipped + reader.line_num}"
            hint = "Check its separators, and put a cell with a comma in quotes."
            raise InputError(f"{where}: {error}. {hint}") from None
        return rows


def _tidy(cell: str) -> str:
    return " ".join(cell.split())


def _key(name: str) -> str:
    return "_".join(normalise(name).casefold().split())


def _places(names: Sequence[str], column: str, unit: str) -> list[int]:
    """`Dropout (mV)` serves as `dropout`, in volts, unless a column has just that name."""
    wanted = _key(column)
    return [at for at, name in enumerate(names) if _key(name) == wanted] or [
        at
        for at, name in enumerate(names)
        if (parts := _BRACKETED.fullmatch(name))
        and _key(parts["name"]) == wanted
        and _unit_in(name, unit)
    ]


def _unit_of_row(cells: Sequence[str], keys: Sequence[int], place: int, like: str) -> str:
    """If it is a row of units. One such as `inch` is kept too, so that its numbers are refused."""
    if (cell := cells[place])[:1].isdigit():
        return ""
    symbol = cell.strip("()[] ")
    is_no_data = symbol != cell or (keys and not any(cells[at] for at in keys))
    return _unit_in(cell, like) or (symbol if is_no_data and re.match(r"[^\W\d]|°", symbol) else "")


def _unit_in(heading: str, like: str) -> str:
    """The one in `mV`, `[mV]` or `Dropout (mV)`, if it converts to `like`."""
    symbol = parts["unit"] if (parts := _BRACKETED.fullmatch(heading)) else heading
    with suppress(InputError):
        if like and (unit := parse_unit(symbol)).dimension == parse_unit(like).dimension:
            return unit.symbol
    return ""
