"""The SQLite record of every run, written as the run goes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cognizer_ros.core.entries import Acted, Called, Derived, Entry, Priced, Tabled
from cognizer_ros.core.errors import CognizerError, StoreError
from cognizer_ros.core.evidence import Reading, Refusal
from cognizer_ros.core.notes import Begun
from cognizer_ros.core.plain import plain, plain_settings
from cognizer_ros.core.report import CheckReport, Consulted, Decision, RepairReport, Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.text import encodable
from cognizer_ros.store.derivation import Derivation
from cognizer_ros.store.layout import prepare
from cognizer_ros.store.location import FILE_NAME, is_writable, store_error
from cognizer_ros.store.presence import Presence
from cognizer_ros.store.seal import LOST_FRAME, Seal, compact, digest_of
from cognizer_ros.store.times import now

_BUSY_TIMEOUT_S = 5.0
_MIGRATION_S = 60.0
_CHECKPOINT_PAGES = 1000  # as SQLite has it
_SEAL = """INSERT INTO seals (run, digests) VALUES (?, ?)
    ON CONFLICT (run) DO UPDATE SET digests = excluded.digests"""


@dataclass
class _Record:
    """Of a run that has begun and not yet ended."""

    row: dict[str, Any]
    derivation: Derivation
    seal: Seal


class Ledger:
    """For one thread at a time. What a method has returned from survives the process's death.

    A run's end, and all up to each `do`, also survives a power cut.
    """

    def __init__(self, store: Path) -> None:
        self.path = store / FILE_NAME
        self._records: dict[str, _Record] = {}
        with self._reporting(), ExitStack() as stack:
            store.mkdir(parents=True, exist_ok=True)
            if not is_writable(self.path):  # SQLite would open it, and leave files beside it
                raise StoreError(f"{self.path} is read-only. Choose another --store.")
            self._presence = stack.enter_context(closing(Presence(store)))
            self._database = sqlite3.connect(
                self.path, timeout=_BUSY_TIMEOUT_S, check_same_thread=False
            )
            stack.callback(self._database.close)
            with self._presence.turn(_MIGRATION_S):
                prepare(self._database, self.path)
            self._file = self.path.stat()
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def is_in(self, store: Path) -> bool:
        """False too once its file has been moved, deleted or replaced."""
        try:
            return os.path.samestat(self._file, (store / FILE_NAME).stat())
        except OSError:
            return False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._reporting():
            yield self._database

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, in which nobody else writes between what is read and what is written."""
        with self._reporting(), self._presence.turn(_BUSY_TIMEOUT_S), self._database:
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
        self._records[run] = record = _Record(row, Derivation(task), Seal().of_run(row))
        with self._sealing(run):
            self._presence.enter(run)
            places = ", ".join(f":{column}" for column in row)
            self._database.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES ({places})", row)
            self._append("derivation", [(run, 0.0, compact(record.derivation.new_steps()))])

    def leave(self, run: str) -> None:
        """From now on it shows as interrupted, unless its end is on record."""
        self._records.pop(run, None)
        self._presence.leave(run)

    def put_off_checkpoints(self, *, put_off: bool) -> None:
        """The write that sets one off waits for the disk, which may outlast a motion's lease."""
        pages = 0 if put_off else _CHECKPOINT_PAGES
        with self._reporting():
            self._database.execute(f"PRAGMA wal_autocheckpoint = {pages}")

    def write(self, run: str, entries: Iterable[tuple[float, Entry]]) -> None:
        derivation = self._records[run].derivation
        tables: dict[str, list[tuple[Any, ...]]] = {}
        will_act = False
        for at_s, entry in entries:
            # Were this lost in a power cut, a resumed run would do it again.
            will_act |= isinstance(entry, Begun)
            derivation.take(entry)
            if not isinstance(entry, Derived):
                table, row = _row(entry)
                tables.setdefault(table, []).append((run, at_s, *row))
        if steps := derivation.new_steps():
            tables["derivation"] = [(run, at_s, compact(steps))]
        if tables:
            with self._waiting_for_the_disk() if will_act else nullcontext(), self._sealing(run):
                for table, rows in tables.items():
                    self._append(table, rows)

    def attach(self, run: str, reading: int, frame: bytes) -> None:
        """Give a reading the frame that came after it, or say that none came."""
        newest = "SELECT rowid, note FROM readings WHERE run = ? AND id = ? ORDER BY rowid DESC"
        with self._sealing(run):
            if found := self._database.execute(f"{newest} LIMIT 1", (run, reading)).fetchone():
                cells = frame, found[1] + LOST_FRAME * (not frame)
                update = "UPDATE readings SET raw = ?, note = ? WHERE rowid = ?"
                self._database.execute(update, (*cells, found[0]))
                self._append("frames", [(run, reading, digest_of(cells))])

    def finish(self, run: str, result: Report | CognizerError) -> None:
        record, end = self._records[run], {"ended_at": now(), **_ending(result)}
        # The slow part comes first, so that no other run waits for it.
        seal = record.seal.of_run(record.row | end)
        with self._waiting_for_the_disk(), self._sealing(run):
            record.seal = seal
            settings = ", ".join(f"{column} = :{column}" for column in end)
            self._database.execute(f"UPDATE runs SET {settings} WHERE id = :id", end | {"id": run})
            if isinstance(result, Report) and result.recorded:
                self._append(
                    "recorded", [(run, *_cells(each)) for each in result.as_json["recorded"]]
                )
        if not self.is_in(self.path.parent):  # SQLite goes on writing to a file that is gone
            raise StoreError(f"{self.path} was moved or deleted during the run.")

    def _append(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        """Rows of one run, while `_sealing` it."""
        record, places = self._records[rows[0][0]], ", ".join("?" * len(rows[0]))
        self._database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        record.seal = record.seal.extended(table, rows)

    @contextmanager
    def _sealing(self, run: str) -> Iterator[None]:
        """One transaction, which ends with the run's digest, so that no kill can part the two."""
        record = self._records[run]
        before = record.seal
        try:
            with self.changing():
                yield
                self._database.execute(_SEAL, (run, record.seal.text))
        except BaseException:
            record.seal = before
            raise

    @contextmanager
    def _waiting_for_the_disk(self) -> Iterator[None]:
        """A commit within it takes all that came before it to the disk too."""
        with self._reporting():
            self._database.execute("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            self._database.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            raise store_error(self.path, "written", error) from None


def _row(entry: Tabled) -> tuple[str, tuple[Any, ...]]:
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


def _ending(result: Report | CognizerError) -> dict[str, Any]:
    if isinstance(result, CognizerError):  # it may name a path that is not UTF-8
        return {"reason": encodable(str(result))}
    told = ("verdict", "reason", "safe", "standing", "repaired")
    return {name: result.as_json[name] for name in told} | {"report": json.dumps(result.as_json)}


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
