"""Tells one task from another, so that a pattern serves only the task that it was learned from."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from functools import lru_cache

from cognizer_ros.regime.states import State


def task_digest(text: str, params: Mapping[str, str]) -> str:
    """Return a digest of a task's text and of its params as they were set."""
    return hashlib.sha256(json.dumps([text, params], sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=8)
def stored_task_digest(text: str, params: str | None) -> str:
    """Return the same digest from the cells of a run's row."""
    return task_digest(text, json.loads(params or "{}"))


def taught_by(database: sqlite3.Connection, pattern: State) -> str | None:
    """Return the digest of the task that a pattern was learned from, if that is known.

    An earlier release kept no digest, and let other tasks confirm a pattern. Such a pattern
    belongs to a task only if this ledger has every run that it names, and all were of that task.
    """
    if "task" in pattern:
        return str(pattern["task"])
    query = "SELECT task, params FROM runs WHERE id = ?"
    rows = (database.execute(query, (run,)).fetchone() for run in pattern["runs"])
    digests = {row and stored_task_digest(*row) for row in rows}
    return digests.pop() if len(digests) == 1 else None
