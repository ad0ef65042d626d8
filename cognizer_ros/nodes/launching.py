"""What the launch files share. Only this module and they need the `launch` package."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.nodes.topology import processes


def describe_launch(argument: Any, rig_for: Callable[[dict[str, str]], Path]) -> Any:
    """The nodes of the rig that `rig_for` gives for the launch's arguments."""

    def start(context: Any) -> list[Any]:
        given = context.launch_configurations
        read_rig(Document.load(rig := rig_for(given)))  # a bad rig fails the launch itself
        commands = processes(
            rig, given["namespace"], Path(given["store"]) if given["store"] else None
        )
        return [
            ExecuteProcess(cmd=command, name=name, output="screen", on_exit=Shutdown())
            for name, command in (("devices", commands.devices), ("solver", commands.solver))
        ]

    return LaunchDescription(
        [
            argument,
            DeclareLaunchArgument("namespace", default_value="/", description="ROS namespace"),
            DeclareLaunchArgument("store", default_value="", description="folder of the ledger"),
            OpaqueFunction(function=start),
        ]
    )
