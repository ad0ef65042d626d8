"""Where rclpy does not do what its names suggest."""

from pathlib import Path

from cognizer_ros.action import Solve
from conftest import eventually
from rclpy.node import Node
from robot import stamp
from rosgraph_msgs.msg import Clock

from cognizer_ros.drivers.ros.clock import GraphClock
from cognizer_ros.nodes.sent_goal import GoalClient
from cognizer_ros.nodes.spinning import ros_context, spinning


def test_a_client_keeps_nothing_of_its_goals_and_leaves_nothing_open(contexts):
    def opened():
        return len(list(Path("/proc/self/fd").iterdir()))

    def visit():
        with ros_context() as context, spinning(Node("visitor", context=context)) as node:
            client = GoalClient(node, Solve, "nobody/solve")
            client.send_goal_async(Solve.Goal()).cancel()
            assert not client._futures
        return client

    kept, before = [visit()], opened()
    kept.append(visit())
    assert opened() <= before


def test_simulated_time_is_the_latest_at_every_look(robot, contexts):
    publisher = robot.node.create_publisher(Clock, "/clock", 1)
    node = Node("clock_watcher", context=contexts[0])
    robot.stack.callback(node.destroy_node)
    clock = GraphClock(node, in_charge=True)

    def look(seconds):
        publisher.publish(Clock(clock=stamp(seconds)))  # within a process, delivered at once
        return clock.simulated_now()

    eventually(lambda: look(1))
    assert [look(seconds) for seconds in range(2, 8)] == [*range(2, 8)]
