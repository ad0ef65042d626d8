"""The runs of a store, newest first. One index holds all that is asked, so no run's row is read.

Their order is that in which they were put on record, since the clock may have been set back.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from cognizer_ros.store.archive import ERROR, INTERRUPTED, RUNNING, Archive, Row
from cognizer_ros.store.location import store_error
from cognizer_ros.store.times import stamp

RETRACTED = "retracted"
_OF_STATUS = {
    RUNNING: "ended_at IS NULL",
    INTERRUPTED: "ended_at IS NULL",
    ERROR: "(ended_at IS NOT NULL AND verdict IS NULL)",
    RETRACTED: "retractions.run IS NOT NULL",
}
_SELECT = """SELECT id AS run, started_at, ended_at, verdict AS status,
    retractions.reason AS retracted, standing, repaired, safe, subject, meta, task_name, goal
    FROM runs LEFT JOIN retractions ON retractions.run = id"""


@dataclass(frozen=True)
class Selection:
    statuses: Collection[str] = ()
    """Any of these. A retracted run is of no other status."""
    subject: str | None = None
    task: str | None = None
    """Part of its file's name, or of its goal."""
    meta: Mapping[str, str] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None
    before: str | None = None
    """The id of a run that they came ahead of."""


def listed(archive: Archive, selection: Selection) -> Iterator[Row]:
    terms = [*_terms(selection)]
    where = " AND ".join(condition for condition, _ in terms) or "1"
    values = [value for _, own in terms for value in own]
    # The plus makes SQLite sort the index, where it would otherwise walk the long rows.
    for row in archive.query(f"{_SELECT} WHERE {where} ORDER BY +runs.rowid DESC", values):
        if row["status"] is None:
            row["status"] = ERROR if row["ended_at"] else archive.status(row["run"]).word
        word = row["status"] if row["retracted"] is None else RETRACTED
        if not selection.statuses or word in selection.statuses:
            try:
                yield _completed(row, archive)
            except ValueError as error:
                raise store_error(archive.path, "read", error) from None


def _terms(selection: Selection) -> Iterator[tuple[str, tuple[str, ...]]]:
    if statuses := selection.statuses:
        either = " OR ".join(_OF_STATUS.get(word, "verdict = ?") for word in statuses)
        yield f"({either})", tuple(word for word in statuses if word not in _OF_STATUS)
    if selection.subject is not None:
        yield "subject = ?", (selection.subject,)
    if selection.before is not None:
        yield "+runs.rowid < (SELECT rowid FROM runs WHERE id = ?)", (selection.before,)
    if (part := selection.task) is not None:
        yield "(instr(lower(task_name), lower(?)) OR instr(lower(goal), lower(?)))", (part, part)
    for entry in selection.meta.items():
        yield "EXISTS (SELECT 1 FROM json_each(meta) WHERE key = ? AND value = ?)", entry
    for condition, moment in ((">=", selection.since), ("<", selection.until)):
        if moment:
            yield f"started_at {condition} ?", (stamp(moment),)


def _completed(row: Row, archive: Archive) -> Row:
    if row["repaired"] is None and row["safe"] is not None:  # before format 3, only in the report
        report = archive.report(row["run"]) or {}
        row |= {name: report.get(name) for name in ("standing", "repaired")}
    datetime.fromisoformat(row["started_at"])  # or it is damaged
    row["repaired"] = bool(row["repaired"])
    row["safe"] = None if row["safe"] is None else bool(row["safe"])
    row["meta"] = json.loads(row["meta"]) if row["meta"] not in (None, "{}") else {}
    return row
