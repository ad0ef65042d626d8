# The ROS wheels lack the type of /tf, so a pip install declares it. colcon does not build this.
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)

include(../ros_wheels.cmake)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
rosidl_generate_interfaces(${PROJECT_NAME} msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
