"""Checking a task over a recording, in one pass and without ROS."""
