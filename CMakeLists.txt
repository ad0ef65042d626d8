cmake_minimum_required(VERSION 3.20)
project(cognizer_ros)

include(cmake/ros_wheels.cmake)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES action_msgs)

# Under pip, setuptools installs the Python sources and the command.
if(NOT COGNIZER_PIP_BUILD)
  # Not ament_python_install_package(): rosidl has already called it for this name.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
    PATTERN "__pycache__" EXCLUDE)
  # rosidl installs an empty __init__.py, and CMake keeps a file whose time stamp is close.
  install(CODE "file(REMOVE
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/__init__.py\")")
  install(FILES ${PROJECT_NAME}/__init__.py DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
  install(PROGRAMS cmake/cognizer DESTINATION bin)
  install(PROGRAMS cmake/cognizer DESTINATION lib/${PROJECT_NAME})
endif()
install(DIRECTORY launch config hardware DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
