"""The nodes of a bench's rig, and a solver: ros2 launch cognizer_ros bench.launch.py rig:=FILE"""

from launch.actions import DeclareLaunchArgument

from cognizer_ros.nodes.launching import describe_launch


def generate_launch_description():
    return describe_launch(
        DeclareLaunchArgument("rig", default_value="", description="path of the rig file")
    )
