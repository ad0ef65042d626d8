"""The mock bench, its nodes and a solver: ros2 launch cognizer_ros mock.launch.py fault:=short"""

import atexit

from launch.actions import DeclareLaunchArgument

from cognizer_ros.nodes.launching import describe_launch
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts


def start_bench(given):
    # In the launch's own process, so that it is still there while the nodes make safe.
    bench = MockBench(Parts.load([] if given["fault"] == "none" else given["fault"].split(",")))
    atexit.register(bench.close)
    return bench.rig


def generate_launch_description():
    fault = DeclareLaunchArgument(
        "fault",
        default_value="none",
        description="short, lossy-lead, drifted-reference or thermal-foldback; commas join them",
    )
    return describe_launch(fault, start_bench)
