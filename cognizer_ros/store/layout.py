"""Where the ledger is, its tables, and the way from each earlier format to this one."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from cognizer_ros.core.errors import StoreError

FORMAT_VERSION = 3
_LOG_BYTES = 16 * 2**20
_APPLICATION_ID = int.from_bytes(b"Cogz", "big")

_TABLES = {
    "readings": """id INTEGER, channel TEXT NOT NULL, quantity TEXT NOT NULL, value, unit TEXT,
        low REAL, high REAL, standing TEXT, commanded TEXT NOT NULL, epoch INTEGER NOT NULL,
        raw BLOB NOT NULL, refusal TEXT, note TEXT""",
    "actions": """control TEXT NOT NULL, value NOT NULL, unit TEXT NOT NULL, phase TEXT NOT NULL,
        reason TEXT NOT NULL, raw BLOB NOT NULL""",
    "prices": "name TEXT NOT NULL, seconds REAL NOT NULL",
    "decisions": """claims TEXT NOT NULL, subject TEXT NOT NULL, route TEXT NOT NULL,
        channel TEXT NOT NULL, options TEXT NOT NULL, remaining_s REAL NOT NULL, reason TEXT""",
    "checks": """claim TEXT NOT NULL, whole INTEGER NOT NULL, status TEXT NOT NULL,
        reason TEXT NOT NULL, evidence TEXT NOT NULL""",
    "repairs": "claim TEXT NOT NULL, settings TEXT NOT NULL",
    "consultations": """purpose TEXT NOT NULL, data TEXT NOT NULL, reply TEXT NOT NULL,
        tokens INTEGER NOT NULL, seconds REAL NOT NULL, problem TEXT NOT NULL""",
}
SEALED = (*_TABLES, "recorded", "calls", "derivation", "frames")
"""The tables whose rows of a run are written by that run alone, and so go into its digest."""
_RUNS = """id TEXT PRIMARY KEY, started_at TEXT NOT NULL, goal TEXT NOT NULL,
    task_name TEXT NOT NULL, task TEXT NOT NULL, devices TEXT NOT NULL, policy TEXT NOT NULL,
    budget_s REAL NOT NULL, required_standing TEXT NOT NULL,
    ended_at TEXT, verdict TEXT, reason TEXT, safe INTEGER, report TEXT, params TEXT,
    subject TEXT, meta TEXT"""
_BY_SUBJECT = "CREATE INDEX runs_by_subject ON runs (subject)"
_RECORDED = (
    """CREATE TABLE recorded (run TEXT NOT NULL REFERENCES runs, name TEXT NOT NULL,
    claim TEXT NOT NULL, value, unit TEXT NOT NULL, low REAL, high REAL, standing TEXT,
    commanded TEXT NOT NULL, evidence TEXT NOT NULL, reason TEXT NOT NULL)""",
    "CREATE INDEX recorded_by_run ON recorded (run)",
)
_EXPERIENCE = "CREATE TABLE experience (subject TEXT PRIMARY KEY, learned TEXT NOT NULL)"


def _of_runs(table: str, own: str = "") -> tuple[str, str]:
    shared = "run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL"
    index = f"CREATE INDEX {table}_by_run ON {table} (run)"
    return f"CREATE TABLE {table} ({shared}, {own or _TABLES[table]})", index


_MIGRATIONS = {
    1: (
        "ALTER TABLE readings ADD COLUMN note TEXT",
        "ALTER TABLE runs ADD COLUMN params TEXT",
        "ALTER TABLE decisions ADD COLUMN reason TEXT",
        "ALTER TABLE runs ADD COLUMN subject TEXT",
        "ALTER TABLE runs ADD COLUMN meta TEXT",
        _BY_SUBJECT,
        _EXPERIENCE,
        *_RECORDED,
        *_of_runs("consultations"),
    ),
    2: (
        """CREATE TABLE retractions (run TEXT PRIMARY KEY REFERENCES runs, at TEXT NOT NULL,
    reason TEXT NOT NULL)""",
        """CREATE TABLE calls (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL,
    device TEXT NOT NULL, activity TEXT NOT NULL, subject TEXT NOT NULL, began_s REAL NOT NULL,
    ended_s REAL NOT NULL, answered INTEGER NOT NULL)""",
        "CREATE INDEX calls_by_run ON calls (run)",
        *_of_runs("derivation", "steps TEXT NOT NULL"),
        "CREATE TABLE frames (run TEXT NOT NULL REFERENCES runs, reading INTEGER NOT NULL, "
        "digest TEXT NOT NULL)",
        "CREATE INDEX frames_by_run ON frames (run)",
        """CREATE TABLE seals (run TEXT PRIMARY KEY REFERENCES runs, digests TEXT NOT NULL,
    retraction TEXT)""",
        "ALTER TABLE runs ADD COLUMN standing TEXT",
        "ALTER TABLE runs ADD COLUMN repaired INTEGER",
        # A run's row is long, and SQLite reads all of it to reach the last columns.
        """CREATE INDEX runs_by_start ON runs (started_at, id, ended_at, verdict, standing,
    repaired, safe, subject, meta, task_name, goal)""",
        "ALTER TABLE runs ADD COLUMN resumes TEXT",
        "CREATE INDEX runs_by_resumed ON runs (resumes) WHERE resumes IS NOT NULL",
        "ALTER TABLE readings ADD COLUMN source_run TEXT",
        "ALTER TABLE readings ADD COLUMN age_s REAL",
        "CREATE INDEX readings_by_source ON readings (source_run) WHERE source_run IS NOT NULL",
        """CREATE TABLE versions (version INTEGER PRIMARY KEY, at TEXT NOT NULL,
    reason TEXT NOT NULL, learned_from TEXT UNIQUE REFERENCES runs, back_to INTEGER)""",
        """CREATE TABLE lessons (kind TEXT NOT NULL, topic TEXT NOT NULL, standing TEXT NOT NULL,
    version INTEGER NOT NULL REFERENCES versions, lesson TEXT, state TEXT NOT NULL)""",
        "CREATE UNIQUE INDEX lessons_by_topic ON lessons (kind, topic, standing, version)",
        "CREATE INDEX lessons_by_version ON lessons (version)",
        """CREATE TABLE topics (kind TEXT, topic TEXT, standing TEXT,
    PRIMARY KEY (kind, topic, standing)) WITHOUT ROWID""",
        """CREATE TABLE facts (subject TEXT NOT NULL, quantity TEXT NOT NULL, source TEXT NOT NULL,
    value TEXT NOT NULL, is_word INTEGER NOT NULL, noise TEXT NOT NULL, note TEXT NOT NULL,
    standing TEXT NOT NULL, source_run TEXT NOT NULL REFERENCES runs, read_at REAL NOT NULL,
    PRIMARY KEY (subject, source))""",
    ),
}
"""From each earlier format to the next. A new ledger is made in format 2 and then takes these."""


def prepare(database: sqlite3.Connection, path: Path) -> None:
    """Create the tables, or bring them up to this format."""
    if format_of(database, path) != FORMAT_VERSION:
        with database:
            # A transaction that has read does not wait for another writer: it fails at once.
            database.execute("BEGIN IMMEDIATE")
            _upgrade(database, format_of(database, path))
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    # Or the log stays as large as its largest transaction, for as long as the nodes are up.
    database.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file. Refuses another program's database, and a later format."""
    tables, application, version = database.execute(
        "SELECT (SELECT count(*) FROM sqlite_master), * "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        return 0
    if application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a Cognizer ledger. Choose another --store.")
    if version not in (*_MIGRATIONS, FORMAT_VERSION):
        raise StoreError(
            f"{path} has format {version}, and this release knows {FORMAT_VERSION}. "
            "Upgrade Cognizer, or choose another --store."
        )
    return int(version)


def columns_in(database: sqlite3.Connection) -> dict[str, list[str]]:
    """By table."""
    found: dict[str, list[str]] = {}
    for table, column in database.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name, 'main') c "
        "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.rowid, c.cid"
    ):
        found.setdefault(table, []).append(column)
    return found


@cache
def columns() -> dict[str, list[str]]:
    """Those of this format, by table."""
    with closing(sqlite3.connect(":memory:")) as database:
        _upgrade(database, 0)
        return columns_in(database)


def _upgrade(database: sqlite3.Connection, version: int) -> None:
    if not version:
        _create_format_2(database)
    for step in range(version or 2, FORMAT_VERSION):
        for statement in _MIGRATIONS[step]:
            database.execute(statement)
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _create_format_2(database: sqlite3.Connection) -> None:
    execute = database.execute
    execute(f"CREATE TABLE runs ({_RUNS})")
    for statement in (_BY_SUBJECT, _EXPERIENCE, *_RECORDED):
        execute(statement)
    for statement in (each for table in _TABLES for each in _of_runs(table)):
        execute(statement)
    execute(f"PRAGMA application_id = {_APPLICATION_ID}")
