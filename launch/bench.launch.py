"""The device nodes of a rig, and a solver: ros2 launch cognizer_ros bench.launch.py rig:=FILE"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument

from cognizer_ros.nodes.launching import describe_launch


def generate_launch_description():
    rig = DeclareLaunchArgument("rig", description="path of the rig file")
    return describe_launch(rig, lambda given: Path(given["rig"]).expanduser())
