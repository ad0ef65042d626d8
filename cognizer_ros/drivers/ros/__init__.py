"""`driver: ros`: topics, services and actions. Its schema loads without ROS."""
