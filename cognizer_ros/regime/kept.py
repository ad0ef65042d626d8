"""The facts that are kept of each subject.

A run takes its subject's facts away and brings back those that still hold. So one that dies, after
who knows what action, leaves none.
"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from cognizer_ros.core.standing import Standing
from cognizer_ros.runtime.facts import Fact
from cognizer_ros.store.times import now

_CLOCK_SLACK = timedelta(seconds=1)


def forget_if_the_clock_went_back(database: sqlite3.Connection) -> None:
    """Forget every fact if the latest run lies in the future, since no fact's age is then known."""
    latest = "SELECT started_at, ended_at FROM runs ORDER BY rowid DESC LIMIT 1"
    stamps = [*filter(None, database.execute(latest).fetchone() or ()), now()]
    for earlier, later in pairwise(map(datetime.fromisoformat, stamps)):
        if earlier - later > _CLOCK_SLACK:
            database.execute("DELETE FROM facts")


def take(database: sqlite3.Connection, subject: str, began_at: float) -> list[Fact]:
    rows = database.execute("SELECT * FROM facts WHERE subject = ?", (subject,)).fetchall()
    database.execute("DELETE FROM facts WHERE subject = ?", (subject,))
    return [
        Fact(
            quantity,
            source,
            value if is_word else Decimal(value),
            Decimal(noise),
            note,
            Standing.parse(standing),
            run,
            began_at - read_at,
        )
        for _, quantity, source, value, is_word, noise, note, standing, run, read_at in rows
    ]


def bring_back(
    database: sqlite3.Connection, subject: str, run: str, facts: Iterable[Fact], began_at: float
) -> None:
    newest = "SELECT id FROM runs WHERE subject = ? ORDER BY rowid DESC LIMIT 1"
    if database.execute(newest, (subject,)).fetchone() != (run,):
        database.execute("DELETE FROM facts WHERE subject = ?", (subject,))
        return  # another run had the subject meanwhile, and neither knows what the other did
    database.executemany(
        "REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(subject, fact.quantity, fact.source, str(fact.value)),
                *(isinstance(fact.value, str), str(fact.noise), fact.note, fact.standing.word),
                *(fact.run, began_at - fact.age_s),
            )
            for fact in facts
        ),
    )


def count(database: sqlite3.Connection) -> tuple[int, int]:
    """Of facts, and of subjects."""
    facts, subjects = database.execute(
        "SELECT count(*), count(DISTINCT subject) FROM facts"
    ).fetchone()
    return facts, subjects


def forget_retracted(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM facts WHERE source_run IN (SELECT run FROM retractions)")


def forget_since(database: sqlite3.Connection, version: int) -> None:
    """Those that have been outdated since do not come back."""
    later = "SELECT learned_from FROM versions WHERE version > ?"
    database.execute(f"DELETE FROM facts WHERE source_run IN ({later})", (version,))
