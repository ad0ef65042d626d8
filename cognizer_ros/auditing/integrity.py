"""Whether the rows of a run are still those that were written."""

import json
from collections.abc import Iterator
from itertools import islice

from cognizer_ros.store.archive import Archive, Row
from cognizer_ros.store.layout import SEALED
from cognizer_ros.store.seal import LOST_FRAME, Seal, digest_of

_ROWS_AT_ONCE = 16
"""Few, since each may hold a frame."""


def seal_of(archive: Archive, run: str) -> Seal:
    """Of the rows as they are now."""
    seal = Seal().of_run(archive.run(run))
    for table in SEALED:
        rows = _readings(archive, run) if table == "readings" else archive.rows(table, run)
        while some := [row.values() for row in islice(rows, _ROWS_AT_ONCE)]:
            seal = seal.extended(table, some)
    return seal


def alterations(archive: Archive, run: str, seal: Seal) -> Iterator[str]:
    """Where `seal` is not the one that was written with the rows."""
    if (stored := next(archive.rows("seals", run), None)) is None:
        yield "its seal is gone"
        return
    retractions = (digest_of(row.values()) for row in archive.rows("retractions", run))
    tables = [] if next(retractions, None) == stored["retraction"] else ["retractions"]
    if seal.text != stored["digests"]:
        try:
            then, now = dict(json.loads(stored["digests"])), seal.parts
        except (ValueError, TypeError):
            then = now = {}
        tables += [table for table in now | then if now.get(table) != then.get(table)] or ["seals"]
    for table in tables:
        yield f"what the table '{table}' holds of it is not what was written"


def _readings(archive: Archive, run: str) -> Iterator[Row]:
    """As they were first written. A frame comes later, and `frames` answers for it."""
    frames = {row["reading"]: row["digest"] for row in archive.rows("frames", run)}
    for row in archive.rows("readings", run):
        if row["id"] in frames and frames[row["id"]] == digest_of((row["raw"], row["note"])):
            note = row["note"] if row["raw"] else str(row["note"]).removesuffix(LOST_FRAME)
            row |= {"raw": b"", "note": note}
        elif row["id"] in frames:
            row["frame"] = "altered"
        yield row
