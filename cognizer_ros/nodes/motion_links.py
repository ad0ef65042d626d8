"""The solver's side of the devices' `perform` actions."""

from collections.abc import Callable

from rclpy.node import Node

import cognizer_ros.action as action
from cognizer_ros.nodes.sent_goal import GoalClient, SentGoal
from cognizer_ros.nodes.spinning import soon
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.runtime.protocol import Call
from cognizer_ros.runtime.requests import Acknowledgement


class MotionLinks:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, GoalClient] = {}
        self._wanted: set[str] = set()
        self._under_way: dict[Call, SentGoal] = {}

    def is_ready(self, device: str) -> bool:
        def connect() -> None:
            self._clients[device] = GoalClient(self._node, action.Perform, f"{device}/perform")

        if device not in self._wanted:
            self._wanted.add(device)
            soon(self._node, connect)
        return device in self._clients and self._clients[device].server_is_ready()

    def ask(self, call: Call, deliver: Callable[[Acknowledgement], None]) -> None:
        """The first time starts the motion. Later ones only ask how it ended."""

        def perform() -> None:
            if sent := self._under_way.get(call):
                sent.remind()
                return
            sent = SentGoal(
                self._clients[call.device],
                fill(action.Perform.Goal(then_is_set=True), call.request),
                lambda _, result: deliver(unpack(Acknowledgement, result)),
            )
            self._under_way = {call: sent}

        soon(self._node, perform)

    def interrupt(self, call: Call) -> None:
        soon(self._node, lambda: self._under_way[call].cancel())
