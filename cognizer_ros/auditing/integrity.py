"""Whether the rows of a run are still those that were written."""

import json
from collections.abc import Iterator
from itertools import islice

from cognizer_ros.store.archive import Archive, Row
from cognizer_ros.store.layout import SEALED
from cognizer_ros.store.seal import LOST_FRAME, Seal, frame_digest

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


def alterations(seal: Seal, stored: str) -> list[str]:
    """`stored` is the text of the seal that was written with the rows."""
    if seal.text == stored:
        return []
    try:
        then, now = dict(json.loads(stored)), seal.parts
    except (ValueError, TypeError):
        then = now = {}
    tables = [table for table in now | then if now.get(table) != then.get(table)]
    found = [f"what the table '{table}' holds of it is not what was written" for table in tables]
    return found or ["its seal is not what was written"]


def _readings(archive: Archive, run: str) -> Iterator[Row]:
    """As they were first written. A frame comes later, and `frames` answers for it."""
    frames = {row["reading"]: row["digest"] for row in archive.rows("frames", run)}
    for row in archive.rows("readings", run):
        if row["id"] in frames and frames[row["id"]] == frame_digest(row["raw"], row["note"]):
            note = row["note"] if row["raw"] else str(row["note"]).removesuffix(LOST_FRAME)
            row |= {"raw": b"", "note": note}
        elif row["id"] in frames:
            row["frame"] = "altered"
        yield row
