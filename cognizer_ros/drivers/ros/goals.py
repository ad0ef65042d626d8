"""A control that sends a goal to an action. Its safe value cancels every goal that it sent.

It speaks the action's own services and status topic, because an `ActionClient` can cancel only a
goal that it remembers, and a process that replaces a dead one remembers none.
"""

import hashlib
import os
import threading
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.qos import qos_profile_action_status_default
from rclpy.serialization import serialize_message

from cognizer_ros.core.devices import CANCEL
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Deadline, Progress, RefusedError
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.commands import fill_in
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.interfaces import load_type

_ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "was cancelled",
    GoalStatus.STATUS_ABORTED: "was aborted",
}


class GoalOutlet:
    def __init__(self, control: str, keys: RosAct, graph: Graph, timeout_s: float) -> None:
        self._keys, self._graph, self._timeout_s = keys, graph, timeout_s
        self._name = graph.resolve(str(keys.action))
        self._prefix = hashlib.sha256(graph.host.key + control.encode()).digest()[:8]
        self._lock = threading.Lock()
        self._statuses: dict[bytes, int] = {}
        """Of our goals, as last published."""
        self._sent: set[bytes] = set()
        """Those not yet known to have ended."""
        self._unanswered: set[bytes] = set()
        self._wanted: bytes | None = None
        self._is_informed: bool | None = None
        """Whether it knows what is running. `None` until its device starts or it is written to."""
        self._canceller = graph.client(CancelGoal, f"{self._name}/_action/cancel_goal")
        graph.node.create_subscription(
            GoalStatusArray,
            f"{self._name}/_action/status",
            self._hear,
            qos_profile_action_status_default,
        )

    def known_at_rest(self) -> None:
        self._is_informed = self._is_informed is not False

    def progress(self) -> Progress:
        if (goal := self._wanted) is None:
            return Progress.STEADY
        if (status := self._statuses.get(goal)) == GoalStatus.STATUS_SUCCEEDED:
            return Progress.FINISHED
        if status in _ENDINGS:
            raise RefusedError(f"the goal of {self._name} {_ENDINGS[status]}")
        if not self._canceller.service_is_ready():
            raise RefusedError(f"the server of {self._name} has gone")
        return Progress.UNDER_WAY

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        self._cancel_all(deadline)
        if setting.value == CANCEL:
            return b""
        graph, service = self._graph, f"{self._name}/_action/send_goal"
        if not (
            type_name := graph.wait(lambda: graph.service_type(service), self._timeout_s, deadline)
        ):
            raise RefusedError(f"nothing serves the action {self._name}")
        kind = load_type(type_name.removesuffix("_SendGoal")).Impl.SendGoalService
        request, goal = kind.Request(), self._prefix + os.urandom(8)
        fill_in(request.goal, self._keys, setting.value)
        request.goal_id.uuid = list(goal)
        with self._lock:
            self._wanted = goal
            self._sent.add(goal)
            self._unanswered.add(goal)
        answer = graph.call(kind, service, request, self._timeout_s, deadline)
        with self._lock:
            self._unanswered.discard(goal)
            if not answer.accepted:
                self._sent.discard(goal)
                raise RefusedError(f"{self._name} rejected the goal", serialize_message(answer))
        raw: bytes = serialize_message(answer)
        return raw

    def _cancel_all(self, deadline: Deadline) -> None:
        graph, timeout_s, self._wanted = self._graph, self._timeout_s, None
        with self._lock:
            self._is_informed = bool(self._is_informed)
        # A server that has had no goal has no status to give.
        if not (
            graph.wait(lambda: self._is_informed, timeout_s, deadline)
            or self._canceller.service_is_ready()
        ):
            raise RefusedError(f"nothing serves the action {self._name}")
        self._is_informed = True
        # A goal that has yet to be accepted cannot be cancelled.
        graph.wait(lambda: not self._unanswered, timeout_s, deadline)
        for goal in list(self._sent):
            name = self._canceller.srv_name
            code = graph.call(CancelGoal, name, _cancelling(goal), timeout_s, deadline).return_code
            if code in (
                CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID,
                CancelGoal.Response.ERROR_GOAL_TERMINATED,
            ):
                with self._lock:
                    self._sent.discard(goal)
                    self._unanswered.discard(goal)
        if not graph.wait(lambda: not self._sent, timeout_s, deadline):
            raise RefusedError(f"{self._name} has not stopped its goal")

    def _hear(self, report: Any) -> None:
        statuses = {bytes(each.goal_info.goal_id.uuid): each.status for each in report.status_list}
        with self._lock:
            ours = {goal: s for goal, s in statuses.items() if goal.startswith(self._prefix)}
            wanted = {goal: s for goal, s in self._statuses.items() if goal == self._wanted}
            self._statuses = wanted | ours
            self._unanswered -= {*ours}
            for goal, status in ours.items():
                (self._sent.discard if status in _ENDINGS else self._sent.add)(goal)
                if goal != self._wanted and status in (
                    GoalStatus.STATUS_ACCEPTED,
                    GoalStatus.STATUS_EXECUTING,
                ):
                    self._canceller.call_async(_cancelling(goal))  # accepted after we gave up on it
            self._is_informed = True


def _cancelling(goal: bytes) -> Any:
    request = CancelGoal.Request()
    request.goal_info.goal_id.uuid = list(goal)
    return request
