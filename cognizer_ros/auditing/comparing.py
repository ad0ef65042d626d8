"""Where the accounts of one run differ: its rows, its report, and what is recomputed."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from cognizer_ros.core.report import Status, Verdict
from cognizer_ros.store.archive import Row

TABLES = {
    "evidence": "readings",
    **{name: name for name in ("checks", "repairs", "recorded", "decisions", "consultations")},
}
"""By the list in a report that tells of the same things."""
_RECOMPUTED = ("claims", "causes", "recorded", "evidence", "checks", "repairs")
_CONCLUSIONS = (
    "goal",
    "verdict",
    "standing",
    "required_standing",
    "repaired",
    "settings",
    "params",
)
_NOT_RECOMPUTED = ("reason", "note", "at_s", "cost_s")
"""Wording may change from one release to the next, and prices are not evidence."""
_NULL_UNLESS_KEPT = ("source_run", "age_s")
_SHOWN = 60


def report_with_rows(report: Row, run: Row, rows: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    sides = ("in the report", "in its row")
    own = {"run": run["id"], **{name: run[name] for name in _in_both(run, report)}}
    yield from _fields("the run", report, own, sides)
    for name, table in TABLES.items():
        yield from _lists(name, report.get(name, ()), rows[table], sides, ("note", "at_s"))
    if report["safe"] and rows["unsafe"]:
        yield f"it is reported safe, but {rows['unsafe'][0]['control']} was not confirmed safe"
    statuses = {claim["status"] for claim in report["claims"] if not claim["parent"]}
    verdict = Verdict.VERIFIED if statuses == {Status.PASSED} else Verdict.INCONCLUSIVE
    if report["verdict"] != (Verdict.REFUTED if Status.FAILED in statuses else verdict):
        yield f"its claims do not add up to '{report['verdict']}'"


def recomputed_with_report(recomputed: Row, report: Row) -> Iterator[str]:
    sides = ("when recomputed", "in the report")
    yield from _fields("the run", {name: recomputed[name] for name in _CONCLUSIONS}, report, sides)
    for name in _RECOMPUTED:
        yield from _lists(name, recomputed[name], report[name], sides, _NOT_RECOMPUTED)


def recomputed_with_rows(recomputed: Row, rows: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    """For a run that has no report."""
    sides = ("when recomputed", "in its row")
    for name in ("evidence", "checks", "repairs"):
        yield from _lists(name, recomputed[name], rows[TABLES[name]], sides, _NOT_RECOMPUTED)


def _in_both(run: Row, report: Row) -> Iterator[str]:
    """A column that an older format lacked is NULL."""
    return (name for name in run if name in report and (name == "verdict" or run[name] is not None))


def _lists(
    name: str,
    ours: Sequence[Row],
    theirs: Sequence[Row],
    sides: tuple[str, str],
    but: Collection[str],
) -> Iterator[str]:
    if len(ours) != len(theirs):
        yield f"{name}: {len(ours)} {sides[0]}, {len(theirs)} {sides[1].replace('row', 'rows')}"
        return
    for number, (one, other) in enumerate(zip(ours, theirs, strict=True), 1):
        label = one.get("name") or one.get("claim") or one.get("channel") or ""
        yield from _fields(f"{name} #{number} ({label})", one, other, sides, but)


def _fields(
    what: str, ours: Row, theirs: Row, sides: tuple[str, str], but: Collection[str] = ()
) -> Iterator[str]:
    for name, value in ours.items():
        if (other := theirs.get(name, value)) == value or name in but:
            continue
        if other is None and name in _NULL_UNLESS_KEPT and not value:
            continue
        if isinstance(value, list | dict) and isinstance(other, str):  # a cell holds it as JSON
            other = json.loads(other)
        if other != value:
            yield f"{what}: {name} is {_show(value)} {sides[0]}, but {_show(other)} {sides[1]}"


def _show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
