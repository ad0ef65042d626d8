"""Trying a pattern on the runs in the ledger, with their readings in place of the bench."""

import json
import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cognizer_ros.core.errors import CognizerError
from cognizer_ros.core.revive import revive, revive_rig
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, value_of
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.drivers.base import Deadline, Identity, RefusedError, Sample
from cognizer_ros.files.stored_task import stored_task
from cognizer_ros.proposers.library import Library
from cognizer_ros.proposers.pattern import Pattern
from cognizer_ros.regime.generalising import Keys, fits, parsed
from cognizer_ros.regime.states import Topic, standing_of
from cognizer_ros.regime.task_digest import stored_task_digest
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock

_OF_A_KIND = 5
_READ_S = 0.005


class Objection(NamedTuple):
    run: str
    reason: str


class _Ending(NamedTuple):
    verdict: str
    remedies: frozenset[str]
    """Those that were confirmed. A cause may have another name, and be the same."""

    @classmethod
    def of(cls, report: dict[str, Any]) -> "_Ending":
        remedies = (cause["remedy"] for cause in report["causes"] if cause["confirmed"])
        return cls(report["verdict"], frozenset(json.dumps(r, sort_keys=True) for r in remedies))


def objection_to(
    database: sqlite3.Connection,
    topic: Topic,
    keys: Keys,
    task: str,
    library: Sequence[Pattern],
) -> Objection | None:
    """Return a run that would have ended otherwise, had this pattern been tried first.

    `task` is the digest of the task that the pattern serves.
    """
    pattern, standing = parsed(topic.name, keys), topic.standing
    for run in _that_failed(database, task):
        try:
            stored = _Stored(database, run)
        except CognizerError:
            continue  # its task is not one that a file could hold, so no pattern saw it
        if not fits(keys, stored.rig) or standing_of(stored.rig, stored.task.standing) < standing:
            continue
        ending = stored.replay((pattern, *library))
        # A replay lacks the run's own patterns and its model, and that is not this one's doing.
        if ending != stored.ending and ending != stored.replay(library):
            was = stored.ending.verdict
            change = "another cause" if ending.verdict == was else ending.verdict
            return Objection(run, f"replaying {run} gave {change}, and it was {was}")
    return None


def _that_failed(database: sqlite3.Connection, task: str) -> Iterator[str]:
    """A pattern sees no other runs. Of those that went the same way, the latest few."""
    rows = database.execute(
        "SELECT id, task, params FROM (SELECT id, task, params, row_number() OVER ("
        "PARTITION BY task, params, policy, "
        "required_standing, verdict, failures ORDER BY runs.rowid DESC) AS place FROM runs JOIN "
        "(SELECT run, group_concat(DISTINCT claim) AS failures FROM checks WHERE status = 'failed' "
        "GROUP BY run) ON run = id WHERE verdict NOT NULL "
        "AND id NOT IN (SELECT run FROM retractions)) WHERE place <= ?",
        (_OF_A_KIND,),
    )
    return (run for run, *cells in rows.fetchall() if stored_task_digest(*cells) == task)


class _Stored:
    def __init__(self, database: sqlite3.Connection, run: str) -> None:
        names = ("task_name", "task", "params", "budget_s", "required_standing")
        query = f"SELECT devices, policy, report, {', '.join(names)} FROM runs WHERE id = ?"
        devices, policy, report, *cells = database.execute(query, (run,)).fetchone()
        self.rig = revive_rig(devices)
        self.task = stored_task(dict(zip(names, cells, strict=True)), self.rig)
        self.ending = _Ending.of(json.loads(report))
        self._policy = revive(Policy, json.loads(policy))
        self._database, self._run = database, run

    def replay(self, patterns: Sequence[Pattern]) -> _Ending:
        query = (
            "SELECT channel, commanded, value, standing FROM readings WHERE run = ? AND id NOT NULL"
        )
        tape = _Tape(
            self._database.execute(f"{query} ORDER BY rowid", (self._run,)), self.task, self.rig
        )
        drivers = {name: _Player(name, tape) for name in self.rig.devices}
        bench = VirtualBench(self.rig, drivers, VirtualClock())
        bench.put = lambda question, deadline: "done"
        task = self.task
        proposers = [Library(patterns, task, self.rig)]
        return _Ending.of(
            bench.drive(Run("replay", task, bench.describe(), self._policy, proposers)).as_json
        )


class _Tape:
    """In each state a channel gives what it gave then, in turn. It gives nothing in any other."""

    def __init__(self, rows: Iterator[Any], task: Task, rig: Rig) -> None:
        self.commanded = {setting.control: setting.shown for setting in rig.safe(task.named)}
        self._samples: dict[tuple[str, ...], deque[Sample]] = {}
        for channel, commanded, value, standing in rows:
            settings = json.loads(commanded)
            key = (channel, *(settings.get(control, "") for control in self.commanded))
            self._samples.setdefault(key, deque()).append(
                Sample(value_of(value), b"", Standing.parse(standing))
            )

    def next(self, channel: str) -> Sample:
        if not (samples := self._samples.get((channel, *self.commanded.values()))):
            raise RefusedError("it was not read in this state")
        return samples.popleft() if len(samples) > 1 else samples[0]


class _Player(NamedTuple):
    device: str
    tape: _Tape

    def open(self, deadline: Deadline) -> Identity:
        return Identity(self.device)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        deadline.sleep(_READ_S)
        return self.tape.next(f"{self.device}.{quantity}")

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        if setting.control in self.tape.commanded:
            self.tape.commanded[setting.control] = setting.shown
        return b""

    def close(self) -> None:
        pass
