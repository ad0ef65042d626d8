"""The digest of a run: one SHA-256 chain for each table, over its rows in the order written."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

LOST_FRAME = " (its frame was lost)"
_LONG_TEXT = 4096
compact = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Seal:
    """Never changed in place, so that a transaction that fails leaves no trace in it."""

    chains: Mapping[str, Any] = field(default_factory=dict)

    def extended(self, table: str, rows: Sequence[Iterable[Any]]) -> "Seal":
        """It does not matter how many rows come at a time."""
        chain = self.chains[table].copy() if table in self.chains else hashlib.sha256()
        chain.update(f"{compact([*map(_cells, rows)])[1:-1]},".encode())
        return Seal({**self.chains, table: chain})

    def of_run(self, row: Mapping[str, Any]) -> "Seal":
        """With the run's own row, which is written twice, in place of its earlier self."""
        cells = {name: _cell(cell) for name, cell in sorted(row.items()) if cell is not None}
        return Seal({**self.chains, "runs": hashlib.sha256(compact(cells).encode())})

    @property
    def parts(self) -> dict[str, str]:
        return {table: chain.hexdigest() for table, chain in sorted(self.chains.items())}

    @property
    def text(self) -> str:
        return compact(self.parts)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def digest_of(cells: Iterable[Any]) -> str:
    """Of what is written after its place in a chain has passed: a frame, or a retraction."""
    return hashlib.sha256(compact(_cells(cells)).encode()).hexdigest()


def _cells(row: Iterable[Any]) -> list[Any]:
    cells = [cell if cell is None or cell.__class__ is str else _cell(cell) for cell in row]
    while cells and cells[-1] is None:  # so that a later format may add columns
        cells.pop()
    return cells


def _cell(cell: Any) -> Any:
    """The same before SQLite has stored it and after: it keeps no bool, no NaN and no -0."""
    if isinstance(cell, bytes):
        return [hashlib.sha256(cell).hexdigest()]
    if isinstance(cell, str):
        return [_cell(cell.encode())] if len(cell) > _LONG_TEXT else cell
    return cell + 0.0 if cell == cell else None
