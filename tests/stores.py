"""Stores for tests to read and to damage."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cognizer_ros.store.ledger import FILE_NAME


def restore(version, store):
    """Makes `store` of the dump of a ledger that was written in that format."""
    store.mkdir()
    with closing(sqlite3.connect(store / FILE_NAME)) as ledger:
        ledger.executescript((Path(__file__).parent / f"ledgers/format_{version}.sql").read_text())
        ledger.execute("PRAGMA journal_mode = WAL")
    return store


def sql(store, statement, *values):
    with closing(sqlite3.connect(store / FILE_NAME)) as ledger, ledger:
        return ledger.execute(statement, values).fetchall()


def read_only(store):
    """The start of a command that sees `store` on a read-only file system, even as root."""
    return ["bwrap", "--dev-bind", "/", "/", "--ro-bind", str(store), str(store)]
