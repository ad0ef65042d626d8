"""The rclpy housekeeping that every node shares."""

import os
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any, TypeVar

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future

from cognizer_ros.nodes.fresh_ports import abandoned_ports_held
from cognizer_ros.nodes.topology import discovery_defaults

_Node = TypeVar("_Node", bound=Node)
_Result = TypeVar("_Result")
_environment = threading.Lock()


@contextmanager
def ros_context(*, on_network: bool = False) -> Iterator[Context]:
    """A context of our own, with no signal handlers: what a signal means is the caller's to say.

    `on_network` leaves the discovery range to ROS, for a node that must find a robot's topics.
    """
    context = Context()
    # rcl takes the discovery range from the environment alone, and the caller's stays as it was.
    with _environment:
        os.environ.update(defaults := {} if on_network else discovery_defaults())
        try:
            context.init(["--ros-args", "--disable-external-lib-logs"])
        finally:
            for name in defaults:
                del os.environ[name]
    try:
        with abandoned_ports_held(context.get_domain_id()):
            yield context
    finally:
        context.try_shutdown()


@contextmanager
def spinning(node: _Node) -> Iterator[_Node]:
    """Spin a node on a thread of its own, so that its wait set stays small, then destroy it.

    Fast DDS can spin for ever, holding the GIL, if a context's last node is destroyed while it is
    hearing of another's endpoints. So start and stop no other process of ours meanwhile.
    """
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    stopping = threading.Event()

    def spin() -> None:
        while not stopping.is_set():
            try:
                executor.spin_once()
            except Exception:  # one bad request, or a caller that left, must not silence the node
                node.get_logger().error(traceback.format_exc())

    thread = threading.Thread(target=spin, name=node.get_name(), daemon=True)
    thread.start()
    try:
        yield node
    finally:
        stopping.set()
        executor.create_task(lambda: None)  # a bare wake does not end spin_once
        thread.join()
        executor.shutdown()
        node.destroy_node()


async def on_worker(node: Node, worker: Executor, work: Callable[[], _Result]) -> _Result:
    """Await blocking work in a callback, while the node goes on serving."""
    done: Any = Future()
    executor = node.executor
    assert executor

    def wake(_: object) -> None:
        done.set_result(None)
        executor.wake()

    running = worker.submit(work)
    running.add_done_callback(wake)
    await done
    return running.result()
