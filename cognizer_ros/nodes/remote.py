"""Solves a task on nodes that are already running, through the solver's action."""

import threading
import time
import uuid
from typing import Any

from rclpy.action.client import ActionClient
from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError, SolverLostError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.links import DISCOVERY_S
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.nodes.wire import fill, unpack

_SILENCE_S = 6.0
_POLL_S = 0.005


def solve_remotely(request: SolveRequest, namespace: str, watcher: Watcher) -> Report:
    namespace = absolute_namespace(namespace)
    with ros_context() as context:
        name = f"cognizer_client_{uuid.uuid4().hex[:8]}"
        node = Node(name, namespace=namespace, context=context, start_parameter_services=False)
        client: Any = ActionClient(node, Solve, f"{SOLVER_NAME}/solve")
        with spinning(node):
            deadline = time.monotonic() + DISCOVERY_S
            while not client.server_is_ready():
                if time.monotonic() > deadline or watcher.cancelled():
                    raise DeviceError(
                        f"no solver is running in {namespace}. Start one with `cognizer up`, or "
                        "pass --rig. For one on another machine, set "
                        "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET on both."
                    )
                time.sleep(_POLL_S)
            result = _Goal(watcher).pursue(client, request)
    if result.error or not result.report.run:
        raise CognizerError(result.error or "the solver failed. Its log says why.")
    return unpack(Report, result.report)


class _Goal:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._heard_at = time.monotonic()
        self._handle: Any = None
        self._cancel_sent = False

    def pursue(self, client: Any, request: SolveRequest) -> Any:
        sent = client.send_goal_async(fill(Solve.Goal(), request), feedback_callback=self._hear)
        self._handle = self._wait(sent)
        try:
            return self._wait(self._handle.get_result_async()).result
        except KeyboardInterrupt:
            self._wait(self._handle.cancel_goal_async())
            raise

    def _hear(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        if self._watcher.on_progress:
            self._watcher.on_progress(unpack(Progress, message.feedback))

    def _wait(self, future: Any) -> Any:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(_POLL_S):
            if self._handle and not self._cancel_sent and self._watcher.cancelled():
                self._cancel_sent = True
                self._handle.cancel_goal_async()
            if time.monotonic() - self._heard_at > _SILENCE_S:
                raise SolverLostError(
                    "the solver stopped answering. The devices make safe when its lease runs "
                    "out, but that is not confirmed: check the bench."
                )
        return future.result()
