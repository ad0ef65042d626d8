"""The rows of a CSV, YAML or SQLite file that have given values. It only reads."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.drivers.stored.sheets import csv_rows
from cognizer_ros.files.document import Document, read_text

_SQLITE, _YAML = (".sqlite", ".sqlite3", ".db"), (".yaml", ".yml")
SUFFIXES = (".csv", ".tsv", *_YAML, *_SQLITE)
_MOST_MATCHES = 1000
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    path: Path
    table: str | None


def matching(source: Source, where: Mapping[str, str], column: str) -> list[Row]:
    """Raises `InputError` if the file cannot be read, or lacks one of the columns."""
    suffix, wanted = source.path.suffix.lower(), (*where, column)
    if suffix in _SQLITE:
        return _from_sqlite(source, where, column)
    text = read_text(source.path)
    if suffix in _YAML:
        rows = _from_yaml(source, text)
        _require_columns(source, wanted, {name: None for row in rows for name in row})
    else:
        rows = csv_rows(source.path.name, text, wanted)
    return [row for row in rows if all(row.get(name) == text for name, text in where.items())]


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
