"""The rclpy housekeeping that every node shares."""

import concurrent.futures
import os
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

from rclpy.action.client import ActionClient
from rclpy.action.server import ActionServer
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.task import Future

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.nodes.fresh_ports import abandoned_ports_held
from cognizer_ros.nodes.loopback import listening_on_loopback
from cognizer_ros.nodes.network import discovery_defaults, is_networked
from cognizer_ros.prerequisites import require_valid_domain

SERVICE_QOS = QoSProfile(depth=256)
"""By default a service keeps ten requests or answers, and drops the oldest without a word."""
_Node = TypeVar("_Node", bound=Node)
_Result = TypeVar("_Result")
_starting = threading.Lock()


@contextmanager
def ros_context(*, on_network: bool = False) -> Iterator[Context]:
    """A context of our own, with no signal handlers: what a signal means is the caller's to say.

    `on_network` leaves its reach to ROS, for a node that must find a robot's topics.

    Fast DDS can spin for ever, holding the GIL, if a context ends while it is hearing of another's
    endpoints. So start and stop no other process of ours meanwhile.
    """
    require_valid_domain()
    context, name = Context(), f"cognizer_{uuid.uuid4().hex[:8]}"
    with ExitStack() as stack:
        with _environment({} if on_network else discovery_defaults()):
            try:
                context.init(["--ros-args", "--disable-external-lib-logs"])
                stack.callback(context.try_shutdown)
                stack.enter_context(abandoned_ports_held(domain := context.get_domain_id()))
                is_open = on_network or is_networked()
                # The first node makes the DDS participant, which then lasts as long as the context.
                with nullcontext() if is_open else listening_on_loopback(domain):
                    stack.callback(hidden_node(name, "/", context).destroy_node)
            except RuntimeError as error:
                raise DeviceError(f"ROS could not start: {error}") from None
        yield context


def hidden_node(name: str, namespace: str, context: Context) -> Node:
    """With nothing for others to discover but what is then made on it."""
    return Node(
        f"_{name}",
        namespace=namespace,
        context=context,
        enable_rosout=False,
        start_parameter_services=False,
        parameter_overrides=[Parameter("start_type_description_service", value=False)],
    )


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    """ROS takes them from the environment alone, and the caller's stays as it was."""
    with _starting:
        earlier = {name: os.environ[name] for name in settings if name in os.environ}
        os.environ.update(settings)
        try:
            yield
        finally:
            for name in settings.keys() - earlier.keys():
                del os.environ[name]
            os.environ.update(earlier)


@contextmanager
def spinning(node: _Node) -> Iterator[_Node]:
    """Spin a node on a thread of its own, so that its wait set stays small, then destroy it."""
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
        # `destroy_node` leaves action clients and servers, which would stay on the graph.
        for action in list(node.waitables):
            if isinstance(action, ActionClient | ActionServer):
                action.destroy()
        node.destroy_node()


def soon(node: Node, work: Callable[[], object]) -> None:
    """On the node's own thread, the only one on which an action client is safe."""
    assert node.executor
    node.executor.create_task(work)


async def on_worker(node: Node, worker: Executor, work: Callable[[], _Result]) -> _Result:
    """Await blocking work in a callback, while the node goes on serving."""
    return await outcome(node, worker.submit(work))


async def outcome(node: Node, running: "concurrent.futures.Future[_Result]") -> _Result:
    done: Any = Future()
    executor = node.executor
    assert executor

    def wake(_: object) -> None:
        done.set_result(None)
        executor.wake()

    running.add_done_callback(wake)
    await done
    return running.result()
