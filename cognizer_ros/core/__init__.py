"""The rules: what counts as known, and how a question is taken apart. No ROS and no I/O."""
