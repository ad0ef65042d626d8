"""The regime's versions, in the ledger. Nothing is overwritten: each change adds rows."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.standing import Standing
from cognizer_ros.regime.states import Kind, State, Topic, after
from cognizer_ros.store.times import now

_LATEST = 2**62
_ADOPTED = "null"
"""In place of a lesson, where the state came from outside. NULL is where it was worked out anew."""
_OF_TOPIC = "kind = ? AND topic = ? AND standing = ?"


class Version(NamedTuple):
    version: int
    at: str
    reason: str


class History:
    """Whoever changes it holds a transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    @property
    def version(self) -> int:
        """0 until something has been learned."""
        return int(self._execute("SELECT ifnull(max(version), 0) FROM versions").fetchone()[0])

    def require(self, version: int) -> int:
        if not 0 <= version <= self.version:
            raise InputError(f"the regime has no version {version}. Give 0 to {self.version}.")
        return version

    def versions(self, above: int, up_to: int, most: int) -> list[Version]:
        """The newest first."""
        query = "SELECT version, at, reason FROM versions WHERE version > ? AND version <= ?"
        rows = self._execute(f"{query} ORDER BY version DESC LIMIT ?", (above, up_to, most))
        return [Version(*row) for row in rows]

    def state(self, topic: Topic, version: int = _LATEST) -> State:
        query = f"SELECT state FROM lessons WHERE {_OF_TOPIC} AND version <= ?"
        row = self._execute(f"{query} ORDER BY version DESC LIMIT 1", (*_key(topic), version))
        return dict(json.loads((row.fetchone() or ["{}"])[0]))

    def states(
        self, kind: Kind, name: str | None = None, version: int = _LATEST
    ) -> dict[Topic, State]:
        where, values = (
            ("kind = ?", [kind.value])
            if name is None
            else ("kind = ? AND topic = ?", [kind.value, name])
        )
        topics = self._topics(f"topics WHERE {where}", *values)
        return {topic: state for topic in topics if (state := self.state(topic, version))}

    def learn(self, reason: str, run: str, lessons: Mapping[Topic, State]) -> None:
        version = self._add(reason, learned_from=run)
        for topic, lesson in lessons.items():
            state = after(topic.kind, self.state(topic), lesson)
            self._put(topic, version, json.dumps(lesson), state)

    def adopt(self, reason: str, states: Mapping[Topic, State]) -> int:
        version = self._add(reason)
        for topic, state in states.items():
            self._put(topic, version, _ADOPTED, state)
        return version

    def roll_back(self, reason: str, to: int) -> int:
        """A retracted run stays retracted."""
        version = self._add(reason, back_to=to)
        self._work_out(self._topics("lessons WHERE version > ?", to), version)
        return version

    def unlearn(self, reason: str, runs: Iterable[str]) -> int:
        """Once they are on record as retracted."""
        version = self._add(reason)
        taught = "lessons JOIN versions USING (version) WHERE learned_from = ?"
        self._work_out({t: None for run in runs for t in self._topics(taught, run)}, version)
        return version

    def _work_out(self, topics: Iterable[Topic], version: int) -> None:
        """From the lessons that still stand."""
        undone = self._undone()
        for topic in topics:
            state: State = {}
            for taught_at, lesson, adopted in self._execute(
                f"SELECT version, lesson, iif(lesson = '{_ADOPTED}', state, NULL) FROM lessons "
                f"JOIN versions USING (version) WHERE {_OF_TOPIC} AND lesson IS NOT NULL AND NOT "
                "EXISTS (SELECT 1 FROM retractions WHERE run = learned_from) ORDER BY version",
                _key(topic),
            ):
                if not any(taught_at in span for span in undone):
                    state = (
                        json.loads(adopted)
                        if adopted
                        else after(topic.kind, state, json.loads(lesson))
                    )
            self._put(topic, version, None, state)

    def _undone(self) -> list[range]:
        """A rollback that has itself been rolled back undoes nothing."""
        spans: list[range] = []
        query = "SELECT version, back_to FROM versions WHERE back_to NOT NULL ORDER BY version DESC"
        for version, back_to in self._execute(query):
            if not spans or version < spans[-1].start:
                spans.append(range(back_to + 1, version))
        return spans

    def _topics(self, source: str, *values: object) -> list[Topic]:
        rows = self._execute(f"SELECT DISTINCT kind, topic, standing FROM {source}", values)
        return [Topic(Kind(kind), name, Standing.parse(word)) for kind, name, word in rows]

    def _add(self, reason: str, learned_from: str | None = None, back_to: int | None = None) -> int:
        row = (version := self.version + 1, now(), reason, learned_from, back_to)
        self._execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", row)
        return version

    def _put(self, topic: Topic, version: int, lesson: str | None, state: State) -> None:
        self._execute("INSERT OR IGNORE INTO topics VALUES (?, ?, ?)", _key(topic))
        row = (*_key(topic), version, lesson, json.dumps(state))
        self._execute("INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?)", row)


def _key(topic: Topic) -> tuple[str, str, str]:
    return topic.kind.value, topic.name, topic.standing.word
