"""Checking a task over a recording, in one pass and without ROS."""

from cognizer_ros.prerequisites import explaining_imports

with explaining_imports():  # rosdep has no key for it, so a colcon build may lack it
    import rosbags  # noqa: F401
