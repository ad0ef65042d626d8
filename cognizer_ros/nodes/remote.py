"""Solves tasks on nodes that are already running, through the solver's action."""

import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Empty, Queue
from typing import Any

from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError, SolverLostError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.asker import CALLER
from cognizer_ros.nodes.attendance import attending
from cognizer_ros.nodes.callers import BEAT_S, beater
from cognizer_ros.nodes.network import discovery_s
from cognizer_ros.nodes.sent_goal import GoalClient, SentGoal
from cognizer_ros.nodes.spinning import ros_context, soon, spinning
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.nodes.wire import fill, unpack

_SILENCE_S = 6.0
_ASK_AGAIN_S, _CANCEL_AGAIN_S = 2.0, 0.1
_POLL_S = 0.005


class RemoteNodes:
    def __init__(self, namespace: str, stack: ExitStack, ask: Attendant | None) -> None:
        """`stack` ends its node."""
        self._namespace = absolute_namespace(namespace)
        self._node = node = Node(
            f"cognizer_client_{uuid.uuid4().hex[:8]}",
            namespace=self._namespace,
            context=stack.enter_context(ros_context()),
            start_parameter_services=False,
        )
        self._client = GoalClient(node, Solve, f"{SOLVER_NAME}/solve")
        self._beat = beater(node)
        stack.enter_context(spinning(node))
        if ask:
            stack.enter_context(attending(ask, CALLER, self._namespace, node.context))

    def connect(self, give_up: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + discovery_s()
        while not self._client.server_is_ready():
            if time.monotonic() > deadline or give_up():
                raise DeviceError(
                    f"no solver is running in {self._namespace}. Start one with `cognizer up`, or "
                    "pass --rig. For one on another machine, give --network on both."
                )
            time.sleep(_POLL_S)

    def prepare(self, request: SolveRequest, give_up: Callable[[], bool] = lambda: False) -> None:
        request.vet(request.document(), None)
        request.labels()
        self.connect(give_up)

    def solve(self, request: SolveRequest, watcher: Watcher) -> Report:
        self.prepare(request, watcher.cancelled)
        result = _Goal(self._node, self._client, self._beat, request, watcher).result()
        if result.error or not result.report.run:
            raise CognizerError(result.error or "the solver failed. Its log says why.")
        return unpack(Report, result.report)


class _Goal:
    """Any one answer may be lost, so it asks again for the result, and to cancel."""

    def __init__(
        self,
        node: Node,
        client: GoalClient,
        beat: Callable[[], None],
        request: SolveRequest,
        watcher: Watcher,
    ) -> None:
        self._node, self._beat, self._watcher = node, beat, watcher
        self._heard_at = self._asked_at = time.monotonic()
        self._cancel_at = self._beat_at = 0.0
        self._patience_s = discovery_s()  # the solver may have yet to discover this client
        self._results: Queue[Any] = Queue()
        goal = fill(Solve.Goal(caller=node.get_name()), request)

        def send() -> None:
            self._sent = SentGoal(client, goal, lambda _, end: self._results.put(end), self._hear)

        soon(node, send)

    def result(self) -> Any:
        try:
            return self._wait(self._watcher.cancelled)
        except KeyboardInterrupt:
            self._wait(lambda: True)
            raise

    def _hear(self, feedback: Any) -> None:
        self._heard_at, self._patience_s = time.monotonic(), _SILENCE_S
        if self._watcher.on_progress:
            self._watcher.on_progress(unpack(Progress, feedback))

    def _wait(self, cancelled: Callable[[], bool]) -> Any:
        while (now := time.monotonic()) - self._heard_at < self._patience_s:
            if now >= self._beat_at:
                self._beat_at = now + BEAT_S
                self._beat()
            if now >= self._cancel_at and cancelled():
                self._cancel_at = now + _CANCEL_AGAIN_S
                soon(self._node, lambda: self._sent.cancel())
            if now - max(self._heard_at, self._asked_at) > _ASK_AGAIN_S:
                self._asked_at = now
                soon(self._node, lambda: self._sent.remind())
            with suppress(Empty):
                return self._results.get(timeout=_POLL_S)
        raise SolverLostError(
            "the solver stopped answering. The devices make safe when it loses its lease or its "
            "caller, but that is not confirmed: check the bench."
        )
