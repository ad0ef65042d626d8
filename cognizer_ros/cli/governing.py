"""The work of `cognizer regime`."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

import yaml

from cognizer_ros.cli.output import print_result
from cognizer_ros.cli.saving import save_new
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.text import printable
from cognizer_ros.files.document import Document
from cognizer_ros.files.schema import label
from cognizer_ros.regime import carrying_over, exchange, kept, retraction
from cognizer_ros.regime.history import History, Version
from cognizer_ros.reports.regime import differences, show_differences, show_retraction, summary
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.location import default_store
from cognizer_ros.store.times import stamp

_LISTED = 10


def show(store: Path | None, version: int | None, as_json: bool) -> None:
    with Archive(store) as archive, archive.reading() as database:
        history = History(database)
        version = history.require(history.version if version is None else version)
        regime, changes = exchange.exported(history, version), history.versions(0, version, _LISTED)
        facts, subjects = kept.count(database)
    if as_json:
        listed = [change._asdict() for change in changes]
        print_result(json.dumps(regime | {"facts": facts, "changes": listed}))
        return
    of_subjects = [f"facts kept now: {facts:,}, of {subjects:,} subjects"] * bool(facts)
    _print(f"version {version}", *summary(regime), *of_subjects, "", *_listed(changes))


def diff(store: Path | None, before: int | None, after: int | None, as_json: bool) -> None:
    with Archive(store) as archive, archive.reading() as database:
        history = History(database)
        after = history.require(history.version if after is None else after)
        before = history.require(max(0, after - 1) if before is None else before)
        changes = differences(*(exchange.exported(history, each) for each in (before, after)))
        reasons = history.versions(min(before, after), max(before, after), _LISTED)
    if as_json:
        print_result(json.dumps({"before": before, "after": after, "changes": changes}))
        return
    lines = [*show_differences(changes)] or ["nothing differs"]
    _print(f"from version {before} to {after}", *_listed(reasons), "", *lines)


def export(store: Path | None, version: int | None, out: Path | None) -> None:
    with Archive(store) as archive, archive.reading() as database:
        history = History(database)
        regime = exchange.exported(
            history, history.require(history.version if version is None else version)
        )
    text = yaml.safe_dump(
        regime, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )
    if out:
        save_new(out, text)
    else:
        sys.stdout.buffer.write(text.encode())  # a file's bytes, whatever the locale


def roll_back(store: Path | None, version: int, reason: str) -> None:
    Archive(store).close()  # so that a mistyped store is not created
    with closing(_opened(store)) as ledger, ledger.changing() as database:
        history = History(database)
        reason = _with(f"rolled back to version {history.require(version)}", reason)
        kept.forget_since(database, version)
        made = history.roll_back(reason, version)
    _print(f"version {made}: {reason}")


def import_(store: Path | None, file: Path, reason: str) -> None:
    document, reason = Document.load(file), _with(f"imported {printable(file.name)}", reason)
    with closing(_opened(store)) as ledger:
        with ledger.reading() as database:
            states = exchange.to_import(database, document)
        if not states:
            _print("nothing differs")
            return
        with ledger.changing() as database:
            made = History(database).adopt(reason, states)
    rejected = (
        f"rejected '{t.name}': {printable(s['objection'])}"
        for t, s in states.items()
        if s.get("objection")
    )
    _print(f"version {made}: {reason}", *rejected)


def retract(
    store: Path | None,
    named: Sequence[str],
    device: str | None,
    period: tuple[datetime | None, datetime | None],
    reason: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    with about("--reason"):
        reason = label(reason)
    with Archive(store) as archive, archive.reading() as database:
        runs = [*map(archive.resolve, named)]
        if device:
            since, until = (moment and stamp(moment) for moment in period)
            if not (runs := retraction.read_by(database, device, since or "", until or "~")):
                raise InputError(f"no run{' in that time' * any(period)} read '{device}'.")
        resting, version = retraction.resting_on(database, runs), None
    if resting and not dry_run:
        with closing(_opened(store)) as ledger, ledger.changing() as database:
            if resting := retraction.resting_on(database, runs):
                version = retraction.retract(database, resting, reason)
    subjects = sorted({each.subject for each in resting} - {""})
    if as_json:
        listed = [each._asdict() for each in resting]
        print_result(json.dumps({"version": version, "runs": listed, "subjects": subjects}))
        return
    _print(*show_retraction(resting, subjects, version))


def _opened(store: Path | None) -> Ledger:
    ledger = Ledger(store or default_store())
    with ledger.changing() as database:
        carrying_over.carry_over(database)
    return ledger


def _with(change: str, reason: str) -> str:
    with about("--reason"):
        return f"{change}: {label(reason)}" if reason else change


def _listed(versions: Iterable[Version]) -> list[str]:
    return [
        f"{v.version:>6}  {v.at[:19].replace('T', ' ')} UTC  {printable(v.reason)}"
        for v in versions
    ]


def _print(*lines: str) -> None:
    print_result("\n".join(lines).rstrip())
