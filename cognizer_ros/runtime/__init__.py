"""Runs, devices and leases, free of ROS and of any particular clock."""
