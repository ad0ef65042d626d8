"""Prints where Gazebo's models really are, one JSON line at a time. Run by Gazebo's Python."""

import json
import os
import sys

from gz.msgs.pose_v_pb2 import Pose_V
from gz.transport import Node


def tell(message):
    print(json.dumps({pose.name: pose.position.x for pose in message.pose}), flush=True)


node = Node()
node.subscribe(Pose_V, "/world/dock/pose/info", tell)
sys.stdin.read()
os._exit(0)
