"""Withdrawing runs, and all that rested on them. Their records stay."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from cognizer_ros.regime.history import History
from cognizer_ros.regime.kept import forget_retracted
from cognizer_ros.store.seal import digest_of
from cognizer_ros.store.times import now


class Retracted(NamedTuple):
    run: str
    subject: str
    verdict: str
    rested_on: str
    """The run that took it along, if it was not named itself."""


def is_retracted(database: sqlite3.Connection, run: str) -> bool:
    return bool(database.execute("SELECT 1 FROM retractions WHERE run = ?", (run,)).fetchone())


def read_by(database: sqlite3.Connection, source: str, since: str, until: str) -> list[str]:
    """The runs in which a device, or one channel of it, gave a reading."""
    rows = database.execute(
        "SELECT id FROM runs WHERE started_at >= :since AND started_at < :until AND EXISTS ("
        "SELECT 1 FROM readings WHERE run = runs.id AND id NOT NULL AND source_run IS NULL "
        "AND (channel = :source OR channel = :source || '.' || quantity)) ORDER BY rowid",
        {"source": source, "since": since, "until": until},
    )
    return [run for (run,) in rows]


def resting_on(database: sqlite3.Connection, runs: Iterable[str]) -> list[Retracted]:
    """Those runs, and each that used their readings or continued one, if not yet retracted."""
    found = dict.fromkeys(runs, "")
    for run in (queue := [*found]):
        for (later,) in database.execute(
            "SELECT run FROM readings WHERE source_run = ?1 "
            "UNION SELECT id FROM runs WHERE resumes = ?1",
            (run,),
        ):
            if later not in found:
                found[later] = run
                queue.append(later)
    about = "SELECT ifnull(subject, ''), ifnull(verdict, '') FROM runs WHERE id = ?"
    return [
        Retracted._make((run, *database.execute(about, (run,)).fetchone(), source))
        for run, source in found.items()
        if not is_retracted(database, run)
    ]


def retract(database: sqlite3.Connection, runs: list[Retracted], reason: str) -> int:
    """Gives the version of the regime that is without them."""
    for each in runs:
        why = f"{reason} (it rested on {each.rested_on})" if each.rested_on else reason
        database.execute("INSERT INTO retractions VALUES (?, ?, ?)", row := (each.run, now(), why))
        database.execute(
            "UPDATE seals SET retraction = ? WHERE run = ?", (digest_of(row), each.run)
        )
    forget_retracted(database)
    what = runs[0].run if len(runs) == 1 else f"{len(runs):,} runs"
    return History(database).unlearn(f"retracted {what}: {reason}", (each.run for each in runs))
