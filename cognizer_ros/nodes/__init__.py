"""The rclpy shells around the runtime, and the processes that host them."""
