"""A mock bench or rover, its nodes and a solver: ros2 launch cognizer_ros mock.launch.py"""

from launch.actions import DeclareLaunchArgument

from cognizer_ros.nodes.launching import describe_launch
from cognizer_ros.sim.launching import start_mock


def generate_launch_description():
    return describe_launch(
        DeclareLaunchArgument(
            "mock",
            default_value="auto",
            choices=["auto", "bench", "rover"],
            description="auto is the bench, unless the rig, task or fault is the rover's",
        ),
        DeclareLaunchArgument("rig", default_value="", description="replaces the mock's own rig"),
        DeclareLaunchArgument(
            "fault", default_value="none", description="as in `cognizer mock -h`; commas join them"
        ),
        prepare=start_mock,
    )
