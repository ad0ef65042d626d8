"""Named columns of a CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from cognizer_ros.core.errors import InputError, suggest

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9.]).*")


def csv_rows(name: str, text: str, wanted: Sequence[str]) -> list[Mapping[str, str]]:
    """The header is the first line that has every wanted column, which tells the delimiter."""
    top = [*islice(io.StringIO(text, newline=""), _LINES_ABOVE_HEADER)]
    headers = [
        (number, delimiter, [_key(cell.strip().strip('"')) for cell in line.split(delimiter)])
        for number, line in enumerate(top)
        for delimiter in _DELIMITERS
    ]

    def merit(header: tuple[int, str, list[str]]) -> tuple[int, int, int]:
        number, _, columns = header
        return sum(_key(column) in columns for column in wanted), -number, len(columns)

    skipped, delimiter, guess = max(headers, key=merit, default=(0, ",", []))
    (_, header), *rows = _lines(name, text, skipped, delimiter) or [(0, [])]
    columns = [*map(_key, header)]
    for column in wanted:
        if _key(column) not in columns:
            raise InputError(f"{name} has no column '{column}'. {suggest(column, guess)}")
        if columns.count(_key(column)) > 1:
            raise InputError(f"{name}: two columns have one name, '{column}'. Rename one.")
    places = {column: columns.index(_key(column)) for column in wanted}
    for number, cells in rows if delimiter == ";" else ():
        if _GROUPED.fullmatch(cell := cells[places[wanted[-1]]]):
            raise InputError(
                f"{name}:{number}: beside semicolons, the point in '{cell}' may group thousands. "
                "Write it with another number of decimals, or without the point."
            )
    return [{column: cells[place] for column, place in places.items()} for _, cells in rows]


def _key(column: str) -> str:
    return "_".join(column.casefold().split())


@lru_cache(maxsize=8)
def _lines(name: str, text: str, skipped: int, delimiter: str) -> list[tuple[int, list[str]]]:
    """From the header on, those that are not empty, each with its number."""
    source: Iterator[str] = islice(io.StringIO(text, newline=""), skipped, None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[tuple[int, list[str]]] = []
    try:
        for cells in filter(any, ([" ".join(cell.split()) for cell in line] for line in reader)):
            width = len(lines[0][1] if lines else cells)
            if len(cells) < width or any(cells[width:]):
                raise csv.Error(f"{len(cells)} cells under {width} columns")
            lines.append((skipped + reader.line_num, cells))
    except csv.Error as error:
        hint = "Check its quotes, and use a decimal point."
        raise InputError(f"{name}:{skipped + reader.line_num}: {error}. {hint}") from None
    return lines
