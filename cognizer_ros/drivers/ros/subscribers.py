"""Which subscribers of a topic may act on its messages, as opposed to recording or showing them."""

import re
from typing import Any

from rclpy.node import Node

_PASSIVE_NAME = re.compile(
    r"ros2cli|rosbag|recorder|rviz|rqt|viewer|visuali[sz]er|foxglove|lichtblick|rosbridge|rosboard"
    r"|plotjuggler|web_video_server|^rerun|^_?cognizer_[0-9a-f]{8}(_clock)?$",
    re.IGNORECASE,
)
_UNNAMED = "_NODE_NAME_UNKNOWN_"
"""Discovery finds a subscription before it finds the name of its node."""
_RECORDER_TOPIC = "/events/write_split"
"""rosbag2's recorder publishes this under whatever name it was given."""


def node_of(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def is_unnamed(endpoint: Any) -> bool:
    return bool(endpoint.node_name == _UNNAMED)


def is_passive(node: Node, subscriber: Any) -> bool:
    """Whether it is a recorder, a viewer, a bridge to one, or a reader of Cognizer's own."""
    if _PASSIVE_NAME.search(subscriber.node_name):
        return True
    events = f"{subscriber.node_namespace.rstrip('/')}{_RECORDER_TOPIC}"
    if not events.startswith("/"):  # not a node of ROS 2
        return False
    return node_of(subscriber) in map(node_of, node.get_publishers_info_by_topic(events))


def active(node: Node, subscribers: list[Any]) -> list[Any]:
    """Return those that are known not to be passive."""
    return [each for each in subscribers if not is_unnamed(each) and not is_passive(node, each)]
