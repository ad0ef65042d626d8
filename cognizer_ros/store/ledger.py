"""The SQLite record of every run, written as the run goes."""

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import Path
from typing import Any

from cognizer_ros.core.entries import Acted, Called, Entry, Priced
from cognizer_ros.core.errors import CognizerError, StoreError
from cognizer_ros.core.evidence import Reading, Refusal
from cognizer_ros.core.plain import plain, plain_settings
from cognizer_ros.core.report import CheckReport, Consulted, Decision, RepairReport, Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.store.layout import prepare
from cognizer_ros.store.presence import Presence

FILE_NAME = "ledger.sqlite"
_BUSY_TIMEOUT_S = 5.0


def default_store() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "cognizer"


class Ledger:
    """For one thread at a time. What a method has returned from survives the process's death."""

    def __init__(self, store: Path) -> None:
        self.path = store / FILE_NAME
        with self._reporting():
            store.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, _BUSY_TIMEOUT_S, check_same_thread=False)
            try:
                with _alone_in(store):
                    prepare(self._database, self.path)
                self._file = self.path.stat()
                self._presence = Presence(store)
            except BaseException:
                self._database.close()
                raise

    def close(self) -> None:
        self._database.close()
        self._presence.close()

    def is_in(self, store: Path) -> bool:
        """False too once its file has been moved, deleted or replaced."""
        try:
            return os.path.samestat(self._file, (store / FILE_NAME).stat())
        except OSError:
            return False

    def report(self, run: str) -> dict[str, Any] | None:
        """As `--json` gave it, if the run reached a verdict."""
        with self._reporting():
            row = self._database.execute("SELECT report FROM runs WHERE id = ?", (run,)).fetchone()
        return dict(json.loads(row[0])) if row and row[0] else None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._reporting():
            yield self._database

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, in which nobody else writes between what is read and what is written."""
        with self._reporting(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield self._database

    def begin(self, run: str, name: str, text: str, task: Task, rig: Rig, policy: Policy) -> None:
        """It shows as running until `finish` or `leave`, or until this process dies."""
        row = {
            "id": run,
            "started_at": now(),
            "goal": task.goal,
            "task_name": name,
            "task": text,
            "devices": _devices(rig),
            "policy": _json(policy),
            "budget_s": task.budget_s,
            "required_standing": task.standing.word,
            "params": json.dumps(plain_settings(task.params)),
            "subject": task.subject or None,
            "meta": json.dumps(plain_settings(task.meta)),
            "resumes": task.resumes or None,
        }
        with self._reporting(), self._database:
            self._presence.enter(run)
            places = ", ".join(f":{column}" for column in row)
            self._database.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES ({places})", row)

    def leave(self, run: str) -> None:
        """From now on it shows as interrupted, unless its end is on record."""
        self._presence.leave(run)

    def write(self, run: str, entries: Iterable[tuple[float, Entry]]) -> None:
        tables: dict[str, list[tuple[Any, ...]]] = {}
        for at_s, entry in entries:
            table, row = _row(entry)
            tables.setdefault(table, []).append((run, at_s, *row))
        if tables:
            with self._reporting(), self._database:
                for table, rows in tables.items():
                    self._insert(table, rows)

    def attach(self, run: str, reading: int, frame: bytes) -> None:
        """Give a reading the frame that came after it, or say that none came."""
        newest = "SELECT rowid FROM readings WHERE run = ? AND id = ? ORDER BY rowid DESC"
        with self._reporting(), self._database:
            self._database.execute(
                f"UPDATE readings SET raw = ?, note = note || ? WHERE rowid = ({newest})",
                (frame, "" if frame else " (its frame was lost)", run, reading),
            )

    def finish(self, run: str, result: Report | CognizerError) -> None:
        row: tuple[Any, ...]
        if isinstance(result, Report):
            row = (result.verdict.value, result.reason, result.safe, json.dumps(result.as_json))
        else:
            row = (None, str(result), None, None)
        with self._reporting(), self._database:
            self._database.execute(
                "UPDATE runs SET ended_at = ?, verdict = ?, reason = ?, safe = ?, report = ? "
                "WHERE id = ?",
                (now(), *row, run),
            )
            if isinstance(result, Report) and result.recorded:
                self._insert(
                    "recorded", [(run, *_cells(each)) for each in result.as_json["recorded"]]
                )

    def _insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        places = ", ".join("?" * len(rows[0]))
        self._database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"{self.path} cannot be written: {cause}.") from None


@contextmanager
def _alone_in(store: Path) -> Iterator[None]:
    """SQLite does not wait for a busy database when it changes the journal mode."""
    folder = os.open(store, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _row(entry: Entry) -> tuple[str, tuple[Any, ...]]:
    match entry:
        case Reading() | Refusal():
            channel, subject = entry.channel, entry.subject
            commanded = _commanded(subject.state.settings)
            id_ = value = low = high = standing = refusal = note = None
            kept: tuple[str | None, float | None] = (None, None)
            if isinstance(entry, Reading):
                seen = entry.evidence
                id_, value, low, high = seen.id, plain(seen.value), seen.low, seen.high
                standing, note = seen.standing.word, seen.note
                kept = (seen.source_run, seen.age_s) if seen.source_run else kept
            else:
                refusal = entry.reason
            found = (id_, channel.name, channel.quantity, value, channel.unit, low, high, standing)
            return "readings", (*found, commanded, subject.epoch, entry.raw, refusal, note, *kept)
        case Acted(setting, phase, reason, raw):
            command = (setting.control, plain(setting.value), setting.unit)
            return "actions", (*command, phase.value, reason, raw)
        case Priced(name, seconds):
            return "prices", (name, seconds)
        case Called(device, activity, what, began_s, ended_s, answered):
            return "calls", (device, activity.value, what, began_s, ended_s, answered)
        case Decision(claims, what, route, chosen, options, remaining_s, reason):
            choice = (route.value, chosen, _json(options), remaining_s, reason)
            return "decisions", (json.dumps(claims), what, *choice)
        case CheckReport(claim, whole, status, reason, evidence):
            return "checks", (claim, whole, status.value, reason, str([*evidence]))
        case Consulted():
            return "consultations", astuple(entry)
        case RepairReport(claim, settings):
            return "repairs", (claim, json.dumps(plain_settings(settings)))


def _cells(entry: dict[str, Any]) -> Iterator[Any]:
    return (json.dumps(v) if isinstance(v, dict | list) else v for v in entry.values())


@lru_cache(maxsize=8)
def _commanded(settings: Settings) -> str:
    return json.dumps(plain_settings(settings))


@lru_cache(maxsize=1)
def _devices(rig: Rig) -> str:
    return _json(tuple(rig.devices.values()))


def _json(value: Any) -> str:
    return json.dumps(plain(value))


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")
