"""A task with the options that it is to be run with. `action/Solve.action` has the same fields."""

import math
from dataclasses import dataclass, replace

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.files.document import Document
from cognizer_ros.files.task_file import read_task


@dataclass(frozen=True)
class SolveRequest:
    task: str
    task_name: str = ""
    budget_s: float = 0.0
    accept: Standing | None = None
    repair: bool = False
    settle_all: bool = False
    params: tuple[str, ...] = ()
    store: str = ""

    @property
    def policy(self) -> Policy:
        return Policy(repair=self.repair, settle_all=self.settle_all)

    def document(self) -> Document:
        return Document(self.task_name or "task", self.task)

    def bind(self, document: Document, rig: Rig) -> Task:
        if not 0 <= self.budget_s < math.inf:
            raise InputError(f"the budget is {self.budget_s} s. Give a positive time.")
        task = read_task(document, rig, self.params)
        standing = task.standing if self.accept is None else self.accept
        return replace(task, budget_s=self.budget_s or task.budget_s, standing=standing)
