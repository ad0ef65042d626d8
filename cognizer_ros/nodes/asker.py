"""Puts a question to every attendant in the namespace, and takes the first answer."""

import time
from collections.abc import Callable
from queue import Empty, Queue
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action.client import ActionClient
from rclpy.node import Node

from cognizer_ros.action import Ask
from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError
from cognizer_ros.drivers.person.question import Question
from cognizer_ros.nodes.sent_goal import SentGoal
from cognizer_ros.nodes.wire import fill

ANYONE, CALLER = "ask", "caller/ask"
"""An action has one server, so whoever started the run has a name apart from a standing screen."""
_DISCOVERY_S, _ASK_AGAIN_S = 3.0, 1.0


class Asker:
    """Blocks its caller. The clients are used on the node's own thread, the only safe one."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: list[Any] = []

    def connect(self) -> None:
        """On the node's thread, or before it spins."""
        if not self._clients:
            self._clients += [ActionClient(self._node, Ask, name) for name in (ANYONE, CALLER)]

    def put(self, question: Question, deadline: Deadline) -> str:
        began, asking = time.monotonic(), _Asking(question, self._clients)
        self._soon(self.connect)
        try:
            while (waited_s := time.monotonic() - began) < question.timeout_s:
                deadline.check()
                self._soon(asking.follow)
                try:
                    if answer := asking.answers.get(timeout=POLL_S):
                        return answer
                    raise RefusedError("nobody answered")
                except Empty:
                    if not asking.goals and waited_s > _DISCOVERY_S:
                        raise RefusedError("nobody attends. Run `cognizer attend`") from None
            raise RefusedError("nobody answered in time")
        finally:
            self._soon(asking.withdraw)

    def _soon(self, work: Callable[[], None]) -> None:
        assert self._node.executor
        self._node.executor.create_task(work)


class _Asking:
    """Any one response may be lost, so each result is asked for again and again."""

    def __init__(self, question: Question, clients: list[Any]) -> None:
        self.goals: dict[Any, SentGoal] = {}
        self.answers: Queue[str] = Queue()
        """An empty one once all who were asked have declined."""
        self._question, self._clients = question, clients
        self._declined: set[SentGoal] = set()
        self._remind_at = time.monotonic() + _ASK_AGAIN_S

    def follow(self) -> None:
        for client in self._clients:
            if client not in self.goals and client.server_is_ready():
                self._send(client)
        if time.monotonic() >= self._remind_at:
            self._remind_at = time.monotonic() + _ASK_AGAIN_S
            for goal in self.goals.values():
                self._await_result(goal)

    def withdraw(self) -> None:
        for goal in self.goals.values():
            goal.handle.cancel_goal_async()
            # That may have overtaken the goal.
            goal.accepted.add_done_callback(
                lambda _, handle=goal.handle: handle.cancel_goal_async()
            )

    def _send(self, client: Any) -> None:
        self.goals[client] = goal = SentGoal(client, fill(Ask.Goal(), self._question))
        goal.accepted.add_done_callback(lambda _: self._await_result(goal))

    def _await_result(self, goal: SentGoal) -> None:
        def hear(future: Any) -> None:
            if (ended := future.result()).status == GoalStatus.STATUS_UNKNOWN:
                return
            if ended.status == GoalStatus.STATUS_SUCCEEDED and ended.result.answer:
                self.answers.put(ended.result.answer)
                return
            self._declined.add(goal)
            if len(self._declined) == len(self.goals):
                self.answers.put("")

        if goal not in self._declined:
            goal.handle.get_result_async().add_done_callback(hear)
