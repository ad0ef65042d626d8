"""Whether a stored run holds: it was not altered, and its verdicts follow from its evidence."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from cognizer_ros.auditing import comparing, older
from cognizer_ros.auditing.integrity import alterations, seal_of
from cognizer_ros.auditing.recomputing import Recomputed
from cognizer_ros.core.entries import Phase
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.plain import plain
from cognizer_ros.core.report import Verdict
from cognizer_ros.core.standing import Standing
from cognizer_ros.nodes.collector import collecting_seldom
from cognizer_ros.store.archive import RUNNING, Archive, Row, RunStatus

_NAMED = 5
_TAKEN = "SELECT channel, value, standing FROM readings WHERE run = ? AND source_run IS NULL"
_UNSOUND = (
    InputError,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
"""What the rules may raise when they are given a record that no run wrote."""


@dataclass
class Audit:
    run: str
    status: RunStatus
    digest: str
    """Of the rows as they are now."""
    problems: list[str] = field(default_factory=list)
    unaudited: list[str] = field(default_factory=list)
    """What this record does not allow to be audited."""
    checks: int = 0
    """How many were recomputed."""
    report: Row | None = None
    """The stored one, if it can be read."""
    recomputed: Recomputed | None = None

    @property
    def holds(self) -> bool:
        return not (self.problems or self.unaudited)

    @property
    def is_unsound(self) -> bool:
        """More is wrong with it than a retraction, which leaves the record as it was."""
        return len(self.problems) > (self.status.retracted is not None)

    @property
    def as_json(self) -> Row:
        told = ("holds", "problems", "unaudited", "checks", "digest")
        report = self.report or {}
        return {
            "run": self.run,
            "status": self.status.word,
            "standing": report.get("standing"),
            "repaired": bool(report.get("repaired")),
            **{name: getattr(self, name) for name in told},
        }


def audit(archive: Archive, run: str, expected: str | None = None) -> Audit:
    """`expected` is a digest of this run that was kept elsewhere."""
    status = archive.status(run)
    with archive.snapshot(), collecting_seldom():
        seal = seal_of(archive, run)
        result = Audit(run, status, seal.digest)
        if status.retracted is not None:
            result.problems.append(f"it was retracted: {status.retracted}")
        if expected is not None and expected != seal.digest:
            result.problems.append(f"its digest is not {expected}")
        if is_sealed := "derivation" in seal.parts or any(archive.rows("seals", run)):
            result.problems += alterations(archive, run, seal)
        elif expected is None:
            result.unaudited.append("whether it was altered: its format had no digest")
        if status.word == RUNNING:
            result.unaudited.append("what is yet to come: it is still running")
        try:
            for problem in _differences(archive, result, is_sealed=is_sealed):
                result.problems.append(problem)
        except _UNSOUND as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            result.problems.append(f"it cannot be recomputed: {cause}")
    return result


def _differences(archive: Archive, result: Audit, *, is_sealed: bool) -> Iterator[str]:
    run, rows = archive.run(result.run), _rows(archive, result.run)
    if run["report"] is not None:
        result.report = dict(json.loads(run.pop("report")))
    elif run["verdict"] is not None:
        yield f"it is on record as {run['verdict']}, but has no report"
    report = result.report
    if is_sealed:
        derivation = [*archive.rows("derivation", result.run)]
        result.recomputed = recomputed = Recomputed(run, rows["readings"], derivation)
        result.checks = len(recomputed.report.checks)
        if report is None:
            yield from comparing.recomputed_with_rows(recomputed.report.as_json, rows)
        else:
            yield from comparing.recomputed_with_report(recomputed.report.as_json, report)
        yield from _taken_over(archive, run, recomputed.readings, result)
        if report and report["verdict"] == Verdict.VERIFIED:
            for name in recomputed.overturned():
                yield f"'{name}' does not pass with all the readings and remedies on record"
    elif report is None:
        result.unaudited.append("its checks: its format kept too little of a run with no verdict")
    else:
        yield from _older(run, report, rows["readings"], result)
    if report is not None:
        yield from comparing.report_with_rows(report, run, rows)


def _rows(archive: Archive, run: str) -> dict[str, list[Row]]:
    """By table, without the bytes that were read, which may be gigabytes."""
    rows = {
        table: [row | {"raw": None} for row in archive.rows(table, run)]
        for table in comparing.TABLES.values()
    }
    actions = archive.rows("actions", run)
    return rows | {
        "readings": [row for row in rows["readings"] if row["id"] is not None],
        "unsafe": [row for row in actions if row["phase"] == Phase.NOT_CONFIRMED_SAFE],
    }


def _taken_over(
    archive: Archive, run: Row, readings: list[Reading], result: Audit
) -> Iterator[str]:
    """A reading from an earlier run must be one that that run took, and still be fresh."""
    by_source: dict[str, list[Reading]] = {}
    # What a resumed run takes over speaks of epochs that were over when it began.
    now = min((each.subject.epoch for each in readings if not each.source_run), default=math.inf)
    for reading in (each for each in readings if each.source_run):
        by_source.setdefault(reading.source_run, []).append(reading)
        is_past = run["resumes"] is not None and reading.subject.epoch < now
        if not (is_past or 0 <= reading.age_s < reading.channel.keeps_s):
            yield f"{reading} is older than its channel keeps"
    for source, claimed in by_source.items():
        if not any(archive.query("SELECT 1 FROM runs WHERE id = ?", (source,))):
            result.unaudited.append(f"its readings from run {source}, which is not here")
            continue
        if archive.status(source).retracted is not None and result.status.retracted is None:
            yield f"it has readings from run {source}, which was retracted"
        taken = {tuple(row.values()) for row in archive.query(_TAKEN, (source,))}
        for reading in claimed:
            same = reading.channel.name, plain(reading.value)
            if not any((*same, s.word) in taken for s in Standing if s >= reading.standing):
                yield f"run {source} did not read {reading}"


def _older(run: Row, report: Row, readings: list[Row], result: Audit) -> Iterator[str]:
    if not (told := [claim for claim in report["claims"] if not claim["parent"]]):
        return
    try:
        statuses = [*older.recompute(run, report, readings)]
    except InputError as error:
        result.unaudited.append(f"its claims, since this release refuses their task: {error}")
        return
    untold = [claim["name"] for claim in report["claims"] if claim["parent"]]
    for claim, status in zip(told, statuses, strict=True):
        if status is None:
            untold.append(claim["name"])
        elif status != (was := claim["status"]):
            yield f"'{claim['name']}' is {status.value} when recomputed, but {was} in the report"
    result.checks = len(told) - statuses.count(None)
    if untold:
        more = f" and {len(untold) - _NAMED} more" * (len(untold) > _NAMED)
        names = ", ".join(untold[:_NAMED]) + more
        result.unaudited.append(f"{names}: its format kept too little to recompute them")
