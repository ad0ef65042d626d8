"""The rows of a CSV, YAML or SQLite file that have given values. It only reads."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.si import normalise
from cognizer_ros.drivers.stored.numerals import Notation
from cognizer_ros.drivers.stored.sheets import Sheet
from cognizer_ros.files.document import Document, read_text

_SQLITE, _YAML = (".sqlite", ".sqlite3", ".db"), (".yaml", ".yml")
SUFFIXES = (".csv", ".tsv", *_YAML, *_SQLITE)
_MOST_MATCHES = 1000
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    path: Path
    table: str | None


class Tables:
    """One version of each text file, however often it is asked."""

    def __init__(self) -> None:
        self._text = cache(read_text)

    def matching(
        self, source: Source, where: Mapping[str, str], column: str, unit: str
    ) -> tuple[Sequence[object], Notation]:
        """The cells of `column`. Raises `InputError` if it, or the file, cannot be read."""
        path = source.path
        if path.suffix.lower() in _SQLITE:
            rows = _from_sqlite(source, where, column)
        elif path.suffix.lower() in _YAML:
            rows = _from_yaml(source, self._text(path))
            _require_columns(source, (*where, column), {name: None for row in rows for name in row})
            for name, text in where.items():
                rows = [row for row in rows if _is_text(row.get(name), normalise(text))]
        else:
            return _sheet(path.name, self._text(path)).matching(where, column, unit)
        return [row.get(column) for row in rows], Notation()


_sheet = lru_cache(maxsize=8)(Sheet)


def _is_text(cell: object, text: str) -> bool:
    return isinstance(cell, str) and normalise(cell) == text


def _require_columns(source: Source, wanted: Sequence[str], columns: Collection[str]) -> None:
    for name in wanted:
        if name not in columns:
            raise InputError(f"{source.path.name} has no column '{name}'. {suggest(name, columns)}")


@lru_cache(maxsize=8)
def _from_yaml(source: Source, text: str) -> list[Row]:
    """A list of rows, a map of rows by their `key`, or one row."""
    data = Document(source.path.name, text).data
    if source.table:
        tables = data if isinstance(data, dict) else {}
        _require_table(source, tables)
        data = tables[source.table]
    if isinstance(data, dict):
        is_keyed = all(isinstance(row, dict) for row in data.values())
        data = [{"key": key, **row} for key, row in data.items()] if is_keyed else [data]
    if not isinstance(data, list) or not all(isinstance(row, dict) for row in data):
        raise InputError(f"{source.path.name} should hold a map, or a list of maps.")
    return data


def _from_sqlite(source: Source, where: Mapping[str, str], column: str) -> list[Row]:
    try:
        with closing(sqlite3.connect(f"{source.path.as_uri()}?mode=ro", uri=True)) as database:
            listed = database.execute(
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
                "AND name NOT LIKE 'sqlite_%'"
            )
            tables = [name for (name,) in listed]
            table = tables[0] if len(tables) == 1 and not source.table else source.table
            _require_table(Source(source.path, table), tables)
            select = f"SELECT * FROM {_quoted(str(table))}"
            columns = [each[0] for each in database.execute(f"{select} LIMIT 0").description]
            _require_columns(source, (*where, column), columns)
            # A column with no declared type compares 17 and '17' as different.
            tests = (f"{_quoted(name)} IN (?, ?)" for name in where)
            values = [each for text in where.values() for each in (text, _as_stored(text))]
            found = database.execute(f"{select} WHERE {' AND '.join(('1', *tests))}", values)
            rows = found.fetchmany(_MOST_MATCHES + 1)
    except sqlite3.Error as error:
        raise InputError(f"{source.path.name} cannot be read: {error}.") from None
    if len(rows) > _MOST_MATCHES:
        raise InputError(f"over {_MOST_MATCHES} rows of {source.path.name} match. Add a 'where'.")
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _require_table(source: Source, tables: Collection[str]) -> None:
    if source.table not in tables:
        problem = f"has no table '{source.table}'" if source.table else "needs a 'table'"
        raise InputError(f"{source.path.name} {problem}. {suggest(source.table or '', tables)}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _as_stored(text: str) -> int | str:
    is_plain = text.isascii() and text.isdecimal() and len(text) < 18 and text == str(int(text))
    return int(text) if is_plain else text
