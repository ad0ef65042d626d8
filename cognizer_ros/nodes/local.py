"""Solves a task on device nodes that are started for it, with the solver node in this process."""

import uuid
from pathlib import Path

from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.nodes.children import child
from cognizer_ros.nodes.topology import absolute_namespace, processes


def solve_locally(
    request: SolveRequest, rig_path: Path, namespace: str, watcher: Watcher, *, sim_time: bool
) -> Report:
    document = request.document()
    written = read_rig(Document.load(rig_path)).rig
    request.bind(document, written)  # bad input is refused before any device is touched

    # A namespace of its own, so that it can meet no other bench's nodes of the same names.
    own = f"run_{uuid.uuid4().hex[:8]}"
    private = f"{absolute_namespace(namespace).rstrip('/')}/{own}"
    with child(processes(rig_path, namespace, sim_time=sim_time, within=own).devices) as devices:
        # Imported while that process starts.
        from cognizer_ros.nodes.solver_node import SolverNode
        from cognizer_ros.nodes.spinning import ros_context, spinning

        request.library()  # read meanwhile too
        with ros_context() as context, spinning(SolverNode(private, context)) as solver:
            rig = solver.links.describe(written, lambda: devices.poll() is not None)
            return solver.solve(request, document, rig, watcher)
