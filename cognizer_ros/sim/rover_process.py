"""The process of a simulated rover. It prints one line: that it is ready, or why it is not."""

import argparse
import select
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from rclpy.node import Node

from cognizer_ros.core.errors import CognizerError, DeviceError
from cognizer_ros.nodes.network import announce_often
from cognizer_ros.nodes.signals import end_soon
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.sim.gazebo import GazeboBridge
from cognizer_ros.sim.mock_rover import STEP_S, MockRover
from cognizer_ros.sim.rover_topics import RoverTopics
from cognizer_ros.sim.scenes import compose
from cognizer_ros.sim.simulated_rover import READY

_START_S, _POLL_S = 120.0, 0.05
_LOOK_AROUND_S = 3.3
"""A robot may not be heard of until it next announces itself, which by default is every 3 s."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespace", required=True)
    parser.add_argument("--fault", action="append", default=[])
    parser.add_argument("--gazebo", action="store_true")
    parser.add_argument("--private", action="store_true", help="its namespace was just made up")
    parser.add_argument("--lifeline", action="store_true", required=True)
    options = parser.parse_args()
    announce_often()
    with ros_context() as context, ExitStack() as stack:
        name = "gazebo_bridge" if options.gazebo else "mock_rover"
        node = stack.enter_context(
            spinning(Node(name, namespace=options.namespace, context=context))
        )
        try:
            is_ready = _start(node, options, stack)
            give_up_at = time.monotonic() + _START_S
            while not is_ready() and not _is_told_to_stop():
                if time.monotonic() > give_up_at:
                    raise DeviceError(f"Gazebo's sensors were not all up after {_START_S:g} s")
            print(READY, flush=True)
            while not _is_told_to_stop():
                is_ready()
        except CognizerError as error:
            print(error, flush=True)
        end_soon()


def _start(node: Node, options: argparse.Namespace, stack: ExitStack) -> Callable[[], bool]:
    scene = compose(options.fault)
    time.sleep(0.0 if options.private else _LOOK_AROUND_S)
    if node.count_subscribers(commands := node.resolve_topic_name("cmd_vel")):
        raise DeviceError(
            f"a robot already obeys {commands}. Give the simulation another namespace."
        )
    topics = RoverTopics(node)
    rover: GazeboBridge | MockRover
    if options.gazebo:
        rover = stack.enter_context(closing(GazeboBridge(scene, topics)))
    else:
        node.create_timer(STEP_S, (rover := MockRover(scene, topics)).step)
    if "no-drive" not in options.fault:
        topics.obey(rover.drive)
    return rover.is_ready if isinstance(rover, GazeboBridge) else lambda: True


def _is_told_to_stop() -> bool:
    return bool(select.select([sys.stdin], [], [], _POLL_S)[0])
