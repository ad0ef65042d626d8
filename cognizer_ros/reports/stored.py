"""Stored runs as lines of text: a list of them, an audit, and one claim explained."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from heapq import merge
from itertools import groupby
from typing import Any

from cognizer_ros.core.report import Status, Verdict
from cognizer_ros.core.settings import show_value
from cognizer_ros.core.si import from_float, show_age, show_error
from cognizer_ros.core.text import count, printable
from cognizer_ros.reports.wording import MARKS, verdict_in_words

Row = Mapping[str, Any]
_VERDICTS = tuple(verdict.value for verdict in Verdict)
_SHOWN = 20
_WIDEST_COLUMN = 40


def run_lines(runs: Sequence[Row]) -> Iterator[str]:
    header = ("run", "started", "status", "subject", "task", "goal")
    return _columns([header, *map(_run, runs)])


def audit_lines(audit: Row) -> Iterator[str]:
    word = (
        "does not hold" if audit["problems"] else "holds in part" if audit["unaudited"] else "holds"
    )
    yield printable(f"{word}: run {audit['run']}, {_status(audit)}", "?")
    lines: list[tuple[str, str]] = [
        *(("problem", problem) for problem in _some(audit["problems"])),
        *(("not audited", what) for what in audit["unaudited"]),
        ("recomputed", count(audit["checks"], "check")),
        ("digest", audit["digest"]),
    ]
    yield from _columns(lines, "  ")


def explanation_lines(told: Row) -> Iterator[str]:
    claim = told["claim"]
    yield printable(f"{_mark(claim)} {told['path']}: {claim['status'].replace('_', ' ')}", "?")
    yield from _columns([*_facts(told)], "  ")
    sections: dict[str, Sequence[Sequence[str]]] = {
        "readings": _readings(told["evidence"], claim),
        "history": _history(told["checks"], told["repairs"]),
        "beneath it": [*map(_beneath, told["beneath"])],
        "choices": _choices(told["decisions"]),
    }
    for title, rows in sections.items():
        if rows:
            yield from ("", title, *_some([*_columns(rows, "  ")], "  "))


def _run(run: Row) -> tuple[str, ...]:
    status = _status(run) if run["retracted"] is None else f"retracted, was {run['status']}"
    return (
        run["run"],
        datetime.fromisoformat(run["started_at"]).astimezone().isoformat(" ", "seconds")[:19],
        status + ", NOT CONFIRMED SAFE" * (run["safe"] is False),
        run["subject"] or "",
        run["task_name"].rpartition("/")[2],
        run["goal"],
    )


def _status(run: Row) -> str:
    if run["status"] not in _VERDICTS:
        return str(run["status"])
    return verdict_in_words(run["status"], run["standing"], repaired=run["repaired"])


def _choices(decisions: Sequence[Row]) -> list[tuple[str, ...]]:
    made = Counter(
        (d["route"], d["channel"] or d["subject"], d.get("reason", "")) for d in decisions
    )
    return [(f"{times} ×", *choice) for choice, times in made.items()]


def _facts(told: Row) -> Iterator[tuple[str, str]]:
    claim = told["claim"]
    yield "why", claim["reason"]
    yield "check", claim["check"]
    yield from told["terms"].items()
    if claim["backbone"] != "written":
        yield "proposed by", claim["backbone"] + ", which was discarded" * claim["discarded"]
    for cause in told["causes"]:
        kind = "confirmed cause" if cause["confirmed"] else "suspected cause"
        own = cause["claim"] == claim["name"]
        yield kind, f"of '{cause['parent']}'" if own else f"{cause['claim']}: {cause['reason']}"
    if claim["cost_s"] is not None:
        yield "would cost", f"about {claim['cost_s']:.3g} s more"


def _readings(evidence: Sequence[Row], claim: Row) -> list[tuple[str, str]]:
    """Those of a counterexample last, where a long list is not cut."""
    if claim["status"] != Status.PASSED:
        evidence = sorted(evidence, key=lambda each: each["commanded"] == claim["commanded"])
    shared = set.intersection(*({*e["commanded"].items()} for e in evidence)) if evidence else set()
    rows = [("commanded", _settings(sorted(shared)))] if shared else []
    return rows + [_reading(each, shared) for each in evidence]


def _reading(reading: Row, shared: set[tuple[str, str]]) -> tuple[str, str]:
    value, unit = reading["value"], reading["unit"]
    if not isinstance(value, str):
        error = from_float((reading["high"] - reading["low"]) / 2)
        value = show_value(from_float(value), unit) + show_error(error, unit)
    own = _settings(each for each in reading["commanded"].items() if each not in shared)
    source = reading.get("source_run")
    kept = source and f"read {show_age(reading['age_s'])} earlier, by run {source}"
    remarks = (reading["standing"], own and f"at {own}", kept, reading.get("note"))
    return (
        f"{reading['at_s']:.2f} s",
        f"{reading['channel']} = {value}; {'; '.join(filter(None, remarks))}",
    )


def _history(checks: Sequence[Row], repairs: Sequence[Row]) -> list[tuple[str, str]]:
    """A remedy comes after the failure that called for it, which may be of the same moment."""
    own = ((c["at_s"], c["status"] != Status.FAILED, f"{_mark(c)} {c['reason']}") for c in checks)
    remedies = ((r["at_s"], 0.5, f"↻ remedy: {_settings(r['settings'].items())}") for r in repairs)
    steps = groupby(merge(own, remedies), lambda step: step[2])
    lines = [(f"{next(same)[0]:.2f} s", text) for text, same in steps]
    return lines if checks else []


def _beneath(claim: Row) -> tuple[str, ...]:
    origin = claim["backbone"] + ", discarded" * claim["discarded"]
    return f"{_mark(claim)} {claim['name']}", origin, claim["reason"]


def _mark(checked: Row) -> str:
    return MARKS[Status(checked["status"])]


def _settings(settings: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{control} = {text}" for control, text in settings)


def _some(lines: list[str], indent: str = "") -> list[str]:
    if (hidden := len(lines) - _SHOWN) <= 1:
        return lines
    half = _SHOWN // 2
    return [*lines[:half], f"{indent}… {hidden:,} more, which --json lists", *lines[-half:]]


def _columns(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    for row in rows:
        line = indent + "  ".join(map(str.ljust, row, widths)).rstrip()
        yield line if line.isprintable() else printable(line, "?")
