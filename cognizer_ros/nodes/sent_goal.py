"""A goal that can be followed and cancelled whether or not its acceptance is ever heard.

Fast DDS drops an answer to a client that the server has not quite discovered, and runs the goal.
"""

import uuid
from collections.abc import Callable
from typing import Any

from rclpy.action.client import ClientGoalHandle
from unique_identifier_msgs.msg import UUID


class SentGoal:
    def __init__(
        self, client: Any, goal: Any, on_feedback: Callable[[Any], None] | None = None
    ) -> None:
        id_ = UUID(uuid=list(uuid.uuid4().bytes))
        response: Any = None
        self.handle: Any = ClientGoalHandle(client, id_, response)
        self.accepted: Any = client.send_goal_async(goal, on_feedback, id_)
