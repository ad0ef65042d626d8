"""Solves a task on nodes that are already running, through the solver's action."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action.client import ActionClient
from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError, SolverLostError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.links import DISCOVERY_S
from cognizer_ros.nodes.sent_goal import SentGoal
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.nodes.wire import fill, unpack

_SILENCE_S = 6.0
_ASK_AGAIN_S, _CANCEL_AGAIN_S = 2.0, 0.1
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
            result = _Goal(client, request, watcher).result()
    if result.error or not result.report.run:
        raise CognizerError(result.error or "the solver failed. Its log says why.")
    return unpack(Report, result.report)


class _Goal:
    """Any one answer may be lost, so it asks again for the result, and to cancel."""

    def __init__(self, client: Any, request: SolveRequest, watcher: Watcher) -> None:
        self._watcher = watcher
        self._heard_at = self._asked_at = time.monotonic()
        self._is_running = self._has_asked = False
        self._cancel_at = 0.0
        self._answers: Queue[Any] = Queue()
        self._sent = SentGoal(client, fill(Solve.Goal(), request), self._hear)

    def result(self) -> Any:
        try:
            return self._wait(self._watcher.cancelled)
        except KeyboardInterrupt:
            self._wait(lambda: True)
            raise

    def _hear(self, message: Any) -> None:
        self._heard_at, self._is_running = time.monotonic(), True
        if self._watcher.on_progress:
            self._watcher.on_progress(unpack(Progress, message.feedback))

    def _wait(self, cancelled: Callable[[], bool]) -> Any:
        handle = self._sent.handle
        while (now := time.monotonic()) - self._heard_at < _SILENCE_S:
            if now >= self._cancel_at and cancelled():
                self._cancel_at = now + _CANCEL_AGAIN_S
                handle.cancel_goal_async()
            is_due = not self._has_asked and (self._is_running or self._sent.accepted.done())
            if is_due or now - max(self._heard_at, self._asked_at) > _ASK_AGAIN_S:
                self._has_asked, self._asked_at = True, now
                handle.get_result_async().add_done_callback(self._answers.put)
            with suppress(Empty):
                answer = self._answers.get(timeout=_POLL_S).result()
                if answer.status != GoalStatus.STATUS_UNKNOWN:
                    return answer.result
        raise SolverLostError(
            "the solver stopped answering. The devices make safe when its lease runs "
            "out, but that is not confirmed: check the bench."
        )
