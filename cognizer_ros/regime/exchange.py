"""The regime as one file, which a person can read, edit and take to another store."""

import sqlite3
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import MAX_DEPTH, Policy
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import MAX_PATTERNS, shipped_patterns
from cognizer_ros.files.schema import Label, Section, StandingWord, validate
from cognizer_ros.regime.generalising import LEARNED, parsed
from cognizer_ros.regime.history import History
from cognizer_ros.regime.replay import objection_to
from cognizer_ros.regime.retraction import is_retracted
from cognizer_ros.regime.states import DEFAULT_POLICY, POLICY, Kind, State, Topic
from cognizer_ros.regime.task_digest import taught_by

LISTS = (Kind.CLAIMS, Kind.BACKBONES, Kind.PATTERNS, Kind.PRICES)
_Amount = Annotated[FiniteFloat, Field(ge=0, le=1e9)]
_Count = Annotated[int, Field(ge=0, le=10**12)]


class _Policy(Section):
    standard: StandingWord | None = None
    backbones: int | None = Field(default=None, ge=1, le=10 * Policy.backbones)
    depth: int | None = Field(default=None, ge=0, le=MAX_DEPTH)
    seconds_per_token: FiniteFloat | None = Field(default=None, gt=0, le=1)
    explore_every: int | None = Field(default=None, ge=2, le=1000)


class _Entry(Section):
    of: str
    standing: StandingWord


class _Claims(_Entry):
    attempts: _Count
    runs: _Amount
    failures: dict[str, dict[str, tuple[_Amount, _Amount]]]
    missed: dict[str, _Amount] = Field(default_factory=dict)


class _Backbones(_Entry):
    diagnoses: _Count
    found: dict[str, dict[str, _Amount]]


class _Pattern(_Entry):
    of: Label
    pattern: dict[str, Any]
    task: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    runs: list[Label] = Field(min_length=1)
    confirmations: _Count
    objection: str = ""
    contradicted_by: str = ""


class _Prices(_Entry):
    seconds: dict[str, _Amount]


class _File(Section):
    regime_format: Literal["1"]
    version: _Count = 0
    policy: _Policy = Field(default_factory=_Policy)
    claims: list[_Claims] = Field(default_factory=list)
    backbones: list[_Backbones] = Field(default_factory=list)
    patterns: list[_Pattern] = Field(default_factory=list, max_length=MAX_PATTERNS)
    prices: list[_Prices] = Field(default_factory=list)


def exported(history: History, version: int) -> dict[str, Any]:
    """Without the facts that are kept of subjects: evidence never leaves its ledger."""
    lists = {
        kind.value: [
            {"of": topic.name, "standing": topic.standing.word, **state}
            for topic, state in history.states(kind, version=version).items()
        ]
        for kind in LISTS
    }
    policy = DEFAULT_POLICY | history.state(POLICY, version)
    return {"regime_format": 1, "version": version, "policy": policy, **lists}


def to_import(database: sqlite3.Connection, document: Document) -> dict[Topic, State]:
    """What it would change. Refuses the whole file if any of it would lower the standard."""
    file, history = validate(document, _File, document.data), History(database)
    policy = DEFAULT_POLICY | history.state(POLICY)
    wanted = file.policy.model_dump(exclude_none=True)
    if (standard := file.policy.standard) is not None:
        if standard < Standing.parse(policy["standard"]):
            raise document.error(
                ("policy", "standard"),
                f"an import cannot lower the evidence standard from {policy['standard']} to "
                f"{standard.word}. Remove that line.",
            )
        wanted["standard"] = standard.word
    states = {POLICY: policy | wanted} if policy | wanted != policy else {}
    return states | {
        t: state for t, state in _entries(database, document, file) if state != history.state(t)
    }


def _entries(
    database: sqlite3.Connection, document: Document, file: _File
) -> Iterator[tuple[Topic, State]]:
    for kind in LISTS:
        for place, entry in enumerate(getattr(file, kind.value)):
            topic = Topic(kind, entry.of, entry.standing)
            state = entry.model_dump(mode="json", exclude={"of", "standing"}, exclude_none=True)
            if kind is Kind.PATTERNS:
                with document.at((kind.value, place), f"pattern '{entry.of}'"):
                    state = _vetted(database, topic, state)
            yield topic, state


def _vetted(database: sqlite3.Connection, topic: Topic, state: State) -> State:
    """It is admitted here only as this ledger allows, whatever another one did."""
    pattern = parsed(topic.name, keys := state["pattern"])
    if pattern.entails or pattern.candidate:
        raise InputError(
            "could settle a claim without measuring it, and an import cannot lower the evidence "
            "standard. Pass it with --patterns, once you have reviewed it."
        )
    if pattern.field != LEARNED or not topic.name.startswith(LEARNED) or not _names_roles(keys):
        raise InputError("was not learned. Pass patterns of your own with --patterns.")
    if all(is_retracted(database, run) for run in state["runs"]):
        raise InputError("rests only on runs that were retracted here. Remove it.")
    if not state["objection"] and (task := taught_by(database, state)):
        found = objection_to(database, topic, keys, task, shipped_patterns())
        state["contradicted_by"], state["objection"] = found or ("", "")
    return state


def _names_roles(keys: State) -> bool:
    parts = (keys["when"], *keys.setdefault("uses", {}).values())
    return all(isinstance(part.get("role"), str) for part in parts)
