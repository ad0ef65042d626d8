"""The rover in Gazebo, its nodes and a solver: ros2 launch cognizer_ros gazebo.launch.py"""

from launch.actions import DeclareLaunchArgument

from cognizer_ros.nodes.launching import describe_launch
from cognizer_ros.sim.launching import start_gazebo


def generate_launch_description():
    return describe_launch(
        DeclareLaunchArgument("rig", default_value="", description="replaces the rover's own rig"),
        DeclareLaunchArgument(
            "fault", default_value="none", description="as in `cognizer mock -h`; commas join them"
        ),
        prepare=start_gazebo,
        sim_time=True,
    )
