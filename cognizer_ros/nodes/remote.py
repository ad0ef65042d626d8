"""Solves tasks on nodes that are already running, through the solver's action."""

import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Empty, Queue
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action.client import ActionClient
from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError, SolverLostError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.asker import CALLER
from cognizer_ros.nodes.attendance import attending
from cognizer_ros.nodes.links import DISCOVERY_S
from cognizer_ros.nodes.sent_goal import SentGoal
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.nodes.wire import fill, unpack

_SILENCE_S = 6.0
_ASK_AGAIN_S, _CANCEL_AGAIN_S = 2.0, 0.1
_POLL_S = 0.005


class RemoteNodes:
    def __init__(self, namespace: str, stack: ExitStack, ask: Attendant | None) -> None:
        """`stack` ends its node."""
        self._namespace = absolute_namespace(namespace)
        node = Node(
            f"cognizer_client_{uuid.uuid4().hex[:8]}",
            namespace=self._namespace,
            context=stack.enter_context(ros_context()),
            start_parameter_services=False,
        )
        self._client: Any = ActionClient(node, Solve, f"{SOLVER_NAME}/solve")
        stack.enter_context(spinning(node))
        if ask:
            stack.enter_context(attending(ask, CALLER, self._namespace, node.context))

    def connect(self, give_up: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + DISCOVERY_S
        while not self._client.server_is_ready():
            if time.monotonic() > deadline or give_up():
                raise DeviceError(
                    f"no solver is running in {self._namespace}. Start one with `cognizer up`, or "
                    "pass --rig. For one on another machine, set "
                    "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET on both."
                )
            time.sleep(_POLL_S)

    def prepare(self, request: SolveRequest, give_up: Callable[[], bool] = lambda: False) -> None:
        request.vet(request.document(), None)
        request.labels()
        self.connect(give_up)

    def solve(self, request: SolveRequest, watcher: Watcher) -> Report:
        self.prepare(request, watcher.cancelled)
        result = _Goal(self._client, request, watcher).result()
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
        self._sent.accepted.add_done_callback(lambda _: self._answers.put(None))  # only to wake it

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
                answer = self._answers.get(timeout=_POLL_S)
                if answer is not None and answer.result().status != GoalStatus.STATUS_UNKNOWN:
                    return answer.result().result
        raise SolverLostError(
            "the solver stopped answering. The devices make safe when its lease runs "
            "out, but that is not confirmed: check the bench."
        )
