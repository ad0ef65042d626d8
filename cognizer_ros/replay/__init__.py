"""Checking a task over a recording, in one pass and without ROS."""

from cognizer_ros.prerequisites import explaining_imports

with explaining_imports():  # package.xml leaves it to pip, so a colcon build may lack it
    import rosbags  # noqa: F401
