"""A goal that can be followed and cancelled whichever of its answers are lost.

Fast DDS drops an answer to a client that the server has not quite discovered, and runs the goal.
"""

import uuid
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action.client import ActionClient, ClientGoalHandle
from unique_identifier_msgs.msg import UUID


class GoalClient(ActionClient):  # type: ignore[type-arg]
    """rclpy 9.1 lists two futures for each goal, and never drops one of them.

    The list only gives a future its executor. Without one, its callbacks run at once.
    """

    def add_future(self, future: Any) -> None:
        pass

    def remove_future(self, future: Any) -> None:
        pass


class SentGoal:
    """For its node's thread alone. `on_end` gets the status and the result, once."""

    def __init__(
        self,
        client: GoalClient,
        goal: Any,
        on_end: Callable[[int, Any], None],
        on_feedback: Callable[[Any], None] = lambda feedback: None,
    ) -> None:
        self._client, self._on_end, self._on_feedback = client, on_end, on_feedback
        self._is_known = self._is_cancelled = self._is_over = False
        self._id = uuid.uuid4().bytes
        response: Any = None
        self._handle: Any = ClientGoalHandle(client, UUID(uuid=list(self._id)), response)
        accepted = client.send_goal_async(goal, self._hear_feedback, self._handle.goal_id)
        accepted.add_done_callback(self._follow)

    def cancel(self) -> None:
        self._is_cancelled = True
        if not self._is_over:
            self._handle.cancel_goal_async()

    def remind(self) -> None:
        """Ask again for the result, and to cancel, which may have overtaken the goal."""
        if self._is_cancelled:
            self.cancel()
        if not self._is_over:
            self._handle.get_result_async().add_done_callback(self._hear_result)

    def _follow(self, _: object = None) -> None:
        if not self._is_known:
            self._is_known = True
            self.remind()

    def _hear_feedback(self, message: Any) -> None:
        self._follow()
        self._on_feedback(message.feedback)

    def _hear_result(self, future: Any) -> None:
        if self._is_over:
            return
        if (ended := future.result()).status == GoalStatus.STATUS_UNKNOWN:
            # The question overtook the goal, but rclpy ends its feedback at any answer.
            self._client._feedback_callbacks[self._id] = self._hear_feedback
        else:
            self._is_over = True
            self._on_end(ended.status, ended.result)
