"""The solver's side of the devices' `perform` actions."""

from collections.abc import Callable
from typing import Any

from rclpy.action.client import ActionClient
from rclpy.node import Node

import cognizer_ros.action as action
from cognizer_ros.nodes.sent_goal import SentGoal
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.runtime.protocol import Call, Reply
from cognizer_ros.runtime.requests import Acknowledgement


class MotionLinks:
    """Works on the node's own thread, the only one on which an action client is safe."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}
        self._under_way: dict[Call, SentGoal] = {}

    def is_ready(self, device: str) -> bool:
        def connect() -> None:
            self._clients[device] = ActionClient(self._node, action.Perform, f"{device}/perform")

        if device not in self._clients:
            self._clients[device] = None
            self._soon(connect)
        return bool(self._clients[device] and self._clients[device].server_is_ready())

    def start(self, call: Call, deliver: Callable[[Reply], None]) -> None:
        async def perform() -> None:
            goal = fill(action.Perform.Goal(), call.request)
            self._under_way = {call: (sent := SentGoal(self._clients[call.device], goal))}
            await sent.accepted
            ended = await sent.handle.get_result_async()
            deliver(Reply(call, unpack(Acknowledgement, ended.result)))

        self._soon(perform)

    def interrupt(self, call: Call) -> None:
        async def cancel() -> None:
            sent = self._under_way[call]
            sent.handle.cancel_goal_async()
            if not sent.accepted.done():  # that may have overtaken the goal
                await sent.accepted
                sent.handle.cancel_goal_async()

        self._soon(cancel)

    def _soon(self, work: Callable[[], Any]) -> None:
        assert self._node.executor
        self._node.executor.create_task(work)
