"""Puts a question to every attendant in the namespace, and takes the first answer."""

import time
from queue import Empty, Queue
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.node import Node

from cognizer_ros.action import Ask
from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError
from cognizer_ros.drivers.person.question import Question
from cognizer_ros.nodes.sent_goal import GoalClient, SentGoal
from cognizer_ros.nodes.spinning import soon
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
            self._clients += [GoalClient(self._node, Ask, name) for name in (ANYONE, CALLER)]

    def put(self, question: Question, deadline: Deadline) -> str:
        began, asking = time.monotonic(), _Asking(question, self._clients)
        soon(self._node, self.connect)
        try:
            while (waited_s := time.monotonic() - began) < question.timeout_s:
                deadline.check()
                soon(self._node, asking.follow)
                try:
                    if answer := asking.answers.get(timeout=POLL_S):
                        return answer
                    raise RefusedError("nobody answered")
                except Empty:
                    if not asking.goals and waited_s > _DISCOVERY_S:
                        raise RefusedError("nobody attends. Run `cognizer attend`") from None
            raise RefusedError("nobody answered in time")
        finally:
            soon(self._node, asking.withdraw)


class _Asking:
    """Any one response may be lost, so each result is asked for again and again."""

    def __init__(self, question: Question, clients: list[Any]) -> None:
        self.goals: dict[Any, SentGoal] = {}
        self.answers: Queue[str] = Queue()
        """An empty one once all who were asked have declined."""
        self._question, self._clients = question, clients
        self._declined = 0
        self._remind_at = time.monotonic() + _ASK_AGAIN_S

    def follow(self) -> None:
        for client in self._clients:
            if client not in self.goals and client.server_is_ready():
                self.goals[client] = SentGoal(client, fill(Ask.Goal(), self._question), self._hear)
        if time.monotonic() >= self._remind_at:
            self._remind_at = time.monotonic() + _ASK_AGAIN_S
            for goal in self.goals.values():
                goal.remind()

    def withdraw(self) -> None:
        for goal in self.goals.values():
            goal.cancel()

    def _hear(self, status: int, result: Any) -> None:
        if status == GoalStatus.STATUS_SUCCEEDED and result.answer:
            self.answers.put(result.answer)
            return
        self._declined += 1
        if self._declined == len(self.goals):
            self.answers.put("")
