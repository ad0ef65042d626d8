"""A task with the options that it is to be run with. `action/Solve.action` has the same fields."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from cognizer_ros.core.errors import InputError, about, suggest
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import read_own_patterns, shipped_patterns
from cognizer_ros.files.schema import label
from cognizer_ros.files.task_file import read_task
from cognizer_ros.proposers.pattern import Pattern

_LONGEST_LABEL = 1000


@dataclass(frozen=True)
class PatternFile:
    name: str
    text: str


@dataclass(frozen=True)
class SolveRequest:
    task: str
    task_name: str = ""
    budget_s: float = 0.0
    accept: Standing | None = None
    repair: bool = False
    settle_all: bool = False
    params: tuple[str, ...] = ()
    patterns: tuple[PatternFile, ...] = ()
    store: str = ""
    subject: str = ""
    meta: tuple[str, ...] = ()
    learn_from: Standing | None = None
    resume: str = ""

    @property
    def policy(self) -> Policy:
        return Policy(repair=self.repair, settle_all=self.settle_all)

    def topic(self, goal: str) -> str:
        """What the task is known by from run to run, wherever its file is."""
        return f"{Path(self.task_name or 'task').name}: {goal}"

    def document(self) -> Document:
        return _document(self.task_name or "task", self.task)

    @property
    def own_patterns(self) -> tuple[Pattern, ...]:
        return _patterns(self.patterns)

    def library(self) -> tuple[Pattern, ...]:
        """The user's own come first, and replace those that have the same names."""
        own = {pattern.name for pattern in self.own_patterns}
        return (*self.own_patterns, *(p for p in shipped_patterns() if p.name not in own))

    def vet(self, document: Document, rig: Rig | None) -> Task:
        """Without a rig, the task that it gives is of no use but for that."""
        task = _task(document, rig, self.params)
        liked = {name for unit in task.units() for name in unit.analogies}
        if self.own_patterns or task.patterns or liked:
            library = self.library()
            with document.at(("patterns",), "patterns"):
                _require_known(task.patterns or (), [pattern.name for pattern in library])
            with document.at(("claims",), "like"):
                _require_known(liked, [pattern.name for pattern in library if pattern.transfers])
        return task

    def bind(self, rig: Rig) -> Task:
        if not 0 <= self.budget_s < math.inf:
            raise InputError(f"the budget is {self.budget_s} s. Give a positive time.")
        return self._with_options(self.vet(self.document(), rig))

    def looking(self, goal: str, why: str) -> Task:
        """A task that claims nothing, in place of its own."""
        return self._with_options(Task(goal, why_no_claims=why))

    def _with_options(self, task: Task) -> Task:
        standing = task.standing if self.accept is None else self.accept
        subject, meta = self.labels()
        budget_s = self.budget_s or task.budget_s
        return replace(task, budget_s=budget_s, standing=standing, subject=subject, meta=meta)

    def labels(self) -> tuple[str, Settings]:
        """Its subject and its meta."""
        meta: dict[str, str] = {}
        for entry in self.meta:
            name, _, text = (part.strip() for part in entry.partition("="))
            if not (name and text):
                raise InputError(f"cannot keep '{entry}' as meta. Write it like 'lot=42'.")
            if meta.setdefault(_short("meta", name), _short("meta", text)) != label(text):
                raise InputError(f"meta '{name}' is given twice. Keep one.")
        subject = _short("subject", self.subject) if self.subject else ""
        return subject, tuple(Setting(name, text) for name, text in meta.items())


# A bench runs the same few files over and over.
_document = lru_cache(maxsize=2)(Document)
_task = lru_cache(maxsize=2)(read_task)


@lru_cache(maxsize=2)
def _patterns(files: tuple[PatternFile, ...]) -> tuple[Pattern, ...]:
    return read_own_patterns([Document(file.name, file.text) for file in files])


def _short(what: str, text: str) -> str:
    with about(what):
        if len(text) > _LONGEST_LABEL:
            raise InputError(f"is longer than the limit of {_LONGEST_LABEL:,} characters.")
        return label(text)


def _require_known(names: Iterable[str], known: list[str]) -> None:
    for name in sorted({*names} - {*known}):
        raise InputError(
            f"no pattern that can be used here is called '{name}'. {suggest(name, known)}"
        )
