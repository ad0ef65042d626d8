"""The store's evidence standard, which an import may have raised."""

from dataclasses import replace

from cognizer_ros.core.standing import DEFAULT_STANDING, Standing
from cognizer_ros.core.task import Task
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.regime.history import History
from cognizer_ros.regime.states import DEFAULT_POLICY, POLICY


def under_the_regime(task: Task, request: SolveRequest, history: History) -> Task:
    """Held to that standard unless it names another, and marked with the regime's version."""
    standard = Standing.parse((DEFAULT_POLICY | history.state(POLICY))["standard"])
    if request.accept is None and task.standing == DEFAULT_STANDING:
        task = replace(task, standing=max(standard, DEFAULT_STANDING))
    return replace(task, regime=history.version)
