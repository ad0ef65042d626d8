"""Solves tasks on device nodes that are started for them, with the solver node in this process."""

import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.drivers.person.driver import PersonDriver
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import shipped_patterns
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.models.choice import Model
from cognizer_ros.nodes.children import child
from cognizer_ros.nodes.topology import absolute_namespace, processes
from cognizer_ros.prerequisites import require_usable_ros

if TYPE_CHECKING:
    from cognizer_ros.nodes.solver_node import SolverNode


class LocalNodes:
    def __init__(
        self,
        rig: Path,
        namespace: str,
        stack: ExitStack,
        ask: Attendant | None,
        *,
        sim_time: bool,
        model: Model | None = None,
    ) -> None:
        """Starts nothing yet. `stack` stops whatever it has started."""
        self.file = read = read_rig(Document.load(rig))
        self._stack, self._ask = stack, ask
        self._has_people = any(isinstance(each, PersonDriver) for each in read.drivers.values())
        # A namespace of its own, so that it can meet no other bench's nodes of the same names.
        own = f"run_{uuid.uuid4().hex[:8]}"
        self._namespace = f"{absolute_namespace(namespace).rstrip('/')}/{own}"
        self._command = processes(
            rig, namespace, sim_time=sim_time, within=own, model=model
        ).devices
        self._solver: SolverNode | None = None
        self.complete = model.connect() if model else None

    def connect(self) -> Rig:
        if not self._solver:
            require_usable_ros()
            self._devices = self._stack.enter_context(child(self._command))
            # Loaded while that process starts.
            from cognizer_ros.nodes.solver_node import SolverNode
            from cognizer_ros.nodes.spinning import ros_context, spinning

            shipped_patterns()
            node = SolverNode(
                self._namespace, self._stack.enter_context(ros_context()), complete=self.complete
            )
            self._solver = self._stack.enter_context(spinning(node))
        return self._solver.links.describe(self.file.rig, lambda: self._devices.poll() is not None)

    def prepare(self, request: SolveRequest) -> tuple[Task, Rig]:
        task = request.bind(self.file.rig)  # bad input is refused before any device is touched
        return task, self.connect()

    def solve(self, request: SolveRequest, watcher: Watcher) -> Report:
        return self.run(request, *self.prepare(request), watcher)

    def run(self, request: SolveRequest, task: Task, rig: Rig, watcher: Watcher) -> Report:
        """Once connected. `rig` may be less than the devices offer."""
        assert self._solver
        if self._ask and (self._has_people or (request.repair and task.asks)):
            from cognizer_ros.nodes.asker import CALLER
            from cognizer_ros.nodes.attendance import attending

            ask, self._ask = self._ask, None
            self._stack.enter_context(attending(ask, CALLER, self._namespace, self._solver.context))
        return self._solver.solve(request, task, rig, watcher)
