"""Reads a ledger of any format and never changes it, also while a run is writing to it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError, StoreError
from cognizer_ros.core.text import encodable, listed
from cognizer_ros.store.layout import columns, columns_in, format_of
from cognizer_ros.store.location import FILE_NAME, default_store, is_writable, store_error
from cognizer_ros.store.presence import Presence

Row = dict[str, Any]
RUNNING, INTERRUPTED, ERROR = "running", "interrupted", "error"
_LISTED_MATCHES = 5


@dataclass(frozen=True)
class RunStatus:
    word: str
    """Its verdict, or else running, interrupted or error."""
    retracted: str | None = None
    """Why, if it has been."""


class Archive:
    """An older format reads as today's: what it lacks is NULL, or an empty table."""

    def __init__(self, store: Path | None = None) -> None:
        store = store or default_store()
        self.path = store / FILE_NAME
        with self._reporting(), ExitStack() as stack:
            if not self.path.exists():
                raise InputError(f"{store} holds no ledger. Name a run's store with --store.")
            self._presence = stack.enter_context(closing(Presence(store)))
            self._database = stack.enter_context(closing(_connect(self.path)))
            self.format = format_of(self._database, self.path)
            self._fill_in()
            self._stack = stack.pop_all()

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def resolve(self, run: str) -> str:
        """The id that `run` stands for: itself, the start of just one, or `last`."""
        if run == "last":
            for row in self.query("SELECT id FROM runs ORDER BY rowid DESC LIMIT 1"):
                return str(row["id"])
            raise InputError(f"{self.path} holds no runs.")
        after = "SELECT id FROM runs WHERE id >= ? ORDER BY id LIMIT ?"
        nearest = [str(row["id"]) for row in self.query(after, (run, _LISTED_MATCHES + 1))]
        if not (found := [each for each in nearest if run and each.startswith(run)]):
            raise InputError(f"{self.path} holds no run '{run}'. `cognizer runs` lists them.")
        if len(found) > 1 and found[0] != run:
            matches = listed(found, _LISTED_MATCHES)
            raise InputError(f"several runs begin with '{run}': {matches}. Give more of the id.")
        return found[0]

    def run(self, run: str) -> Row:
        """Its row of `runs`."""
        return self._of_run(run, ", ".join(columns()["runs"]))

    def status(self, run: str) -> RunStatus:
        # The lock first: a run that ends between the two looks has its end on record.
        is_live = self._presence.is_live(run)
        row = self._of_run(run, "ended_at, verdict")
        unended = RUNNING if is_live else INTERRUPTED
        word = row["verdict"] or (ERROR if row["ended_at"] else unended)
        reasons = [retraction["reason"] for retraction in self.rows("retractions", run)]
        return RunStatus(word, *reasons)

    def report(self, run: str) -> Row | None:
        """As `--json` gave it, if the run reached a verdict."""
        text = self._of_run(run, "report")["report"]
        try:
            return None if text is None else dict(json.loads(text))
        except (ValueError, TypeError):
            raise StoreError(f"{self.path} is damaged: the report of {run} is not JSON.") from None

    def rows(self, table: str, run: str) -> Iterator[Row]:
        """The run's, in the order in which they were written."""
        names = ", ".join(f'"{name}"' for name in columns()[table])
        return self.query(f"SELECT {names} FROM {table} WHERE run = ? ORDER BY rowid", (run,))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within it, nothing that is written meanwhile is seen."""
        self._database.execute("BEGIN")
        with self._reporting(), self._database:
            yield

    def query(self, sql: str, values: Sequence[object] = ()) -> Iterator[Row]:
        """For questions about many runs. Rows are fetched as they are asked for."""
        # An argument that is not UTF-8 was stored so too.
        values = [encodable(v) if isinstance(v, str) else v for v in values]
        with self._reporting():
            cursor = self._database.execute(sql, values)
            names = [column[0] for column in cursor.description]
            for row in cursor:
                yield dict(zip(names, row, strict=True))

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._reporting():
            yield self._database

    def _of_run(self, run: str, names: str) -> Row:
        for row in self.query(f"SELECT {names} FROM runs WHERE id = ?", (run,)):
            return row
        raise InputError(f"{self.path} holds no run '{run}'.")

    def _fill_in(self) -> None:
        """Temporary tables and views go before the file's own of the same names."""
        execute, stored = self._database.execute, columns_in(self._database)
        execute("PRAGMA temp_store = MEMORY")
        for table, names in columns().items():
            if table not in stored:
                execute(f"CREATE TEMP TABLE {table} ({', '.join(map(json.dumps, names))})")
            elif missing := [f'NULL AS "{name}"' for name in names if name not in stored[table]]:
                filled = ", ".join(("rowid AS rowid", "*", *missing))
                execute(f"CREATE TEMP VIEW {table} AS SELECT {filled} FROM main.{table}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            raise store_error(self.path, "read", error) from None


def _connect(path: Path) -> sqlite3.Connection:
    """Readers and writers meet in a `-shm` file, so where there is none, nobody is writing.

    One that may not write must not make that file, or no run could use it.
    """
    path = path.resolve()
    uri = f"{path.as_uri()}?mode=ro"
    if is_writable(path) or Path(f"{path}-shm").exists():
        return sqlite3.connect(uri, uri=True)
    if not Path(f"{path}-wal").exists():
        return sqlite3.connect(f"{uri}&immutable=1", uri=True)
    # `immutable` would pass over the log, and so over all that a killed run wrote.
    database = sqlite3.connect(f"{uri}&vfs=unix-none", uri=True)
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    return database
