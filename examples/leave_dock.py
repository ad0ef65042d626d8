"""A py_trees tree that leaves the dock only once Cognizer has verified that the rover is fit to.

ros2 launch cognizer_ros mock.launch.py mock:=rover
python examples/leave_dock.py config/preflight.task.yaml --accept simulated
"""

import argparse
import sys
import time
from pathlib import Path

import py_trees
import rclpy
from cognizer_ros.action import Solve
from py_trees.common import Status
from rclpy.action import ActionClient


class Verified(py_trees.behaviour.Behaviour):
    """Succeeds on "verified" alone. Use it as the condition ahead of what must not go wrong."""

    def __init__(self, node, task, accept=""):
        super().__init__(f"verify {task.name}")
        self._client = ActionClient(node, Solve, "solver/solve")
        self._goal = Solve.Goal(task=task.read_text("utf-8"), task_name=task.name, accept=accept)

    def setup(self):
        if not self._client.wait_for_server(30):
            raise RuntimeError("no solver is running in this namespace")
        time.sleep(1)  # Fast DDS drops the answers to a client that the server has yet to discover

    def initialise(self):
        self._sent, self._ended = self._client.send_goal_async(self._goal), None

    def update(self):
        if self._sent.done() and self._ended is None:
            self._ended = self._sent.result().get_result_async()
        if self._ended is None or not self._ended.done():
            return Status.RUNNING
        result = self._ended.result().result
        report = result.report
        self.feedback_message = result.error or f"{report.verdict}: {report.reason}"
        return Status.SUCCESS if report.verdict == "verified" and report.safe else Status.FAILURE

    def terminate(self, new_status):
        # Pre-empted by another branch: cancelling makes the rover safe.
        if new_status == Status.INVALID and self.status == Status.RUNNING:
            self._sent.add_done_callback(lambda sent: sent.result().cancel_goal_async())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("task", type=Path)
    parser.add_argument("--accept", default="")
    parser.add_argument("--namespace", default="/")
    options = parser.parse_args()

    rclpy.init()
    node = rclpy.create_node("leave_dock", namespace=options.namespace)
    fit = Verified(node, options.task, options.accept)
    # Put the robot's own behaviours in place of this one.
    leave = py_trees.behaviours.Success("leave the dock")
    root = py_trees.composites.Sequence("start the mission", memory=True, children=[fit, leave])
    root.setup_with_descendants()
    while root.status not in (Status.SUCCESS, Status.FAILURE):
        root.tick_once()
        rclpy.spin_once(node, timeout_sec=0.1)
    print(py_trees.display.ascii_tree(root, show_status=True))
    rclpy.shutdown()
    return root.status != Status.SUCCESS


if __name__ == "__main__":
    sys.exit(main())
