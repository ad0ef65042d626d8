"""Serves the `Ask` action with a function that reaches a person."""

import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from rclpy.action.server import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.node import Node

from cognizer_ros.action import Ask
from cognizer_ros.drivers.person.question import Attendant, Question
from cognizer_ros.nodes.spinning import on_worker, spinning
from cognizer_ros.nodes.wire import unpack


@contextmanager
def attending(
    attendant: Attendant, action: str, namespace: str, context: Context
) -> Iterator[None]:
    """One question at a time, in the order asked."""
    node = Node(
        f"cognizer_attendant_{uuid.uuid4().hex[:8]}",
        namespace=namespace,
        context=context,
        start_parameter_services=False,
    )
    worker, is_leaving = ThreadPoolExecutor(1), False

    async def execute(goal: Any) -> Any:
        question = unpack(Question, goal.request)
        ends_at = time.monotonic() + question.timeout_s  # its asker may die without cancelling

        def is_withdrawn() -> bool:
            return is_leaving or goal.is_cancel_requested or time.monotonic() > ends_at

        def ask() -> str | None:
            return None if is_withdrawn() else attendant(question, is_withdrawn)

        answer = await on_worker(node, worker, ask)
        if goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.succeed()
        return Ask.Result(answer="" if answer is None else str(answer))

    ActionServer(
        node,
        Ask,
        action,
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
    )
    with spinning(node):
        try:
            yield
        finally:
            is_leaving = True
            worker.shutdown(wait=False, cancel_futures=True)
