"""A robot that a test makes up from real publishers and servers, and a real Device that uses it."""

import math
import sys
import threading
import time
import uuid
from itertools import count

from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from cognizer_ros.drivers.base import POLL_S, SteadyClock
from cognizer_ros.drivers.ros.clock import GraphClock
from cognizer_ros.drivers.ros.graph import Graph, Host
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.nodes.spinning import spinning
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.requests import Intervene, Lease, Observe, Operation, Perform
from cognizer_ros.runtime.station import Station

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DRIVE = """
import sys, rclpy, rclpy.qos
from geometry_msgs.msg import Twist
rclpy.init()
node = rclpy.create_node("drive", namespace=sys.argv[1])
qos = rclpy.qos.qos_profile_sensor_data if sys.argv[2] == "best effort" else 10
node.create_subscription(Twist, "cmd_vel", node.create_publisher(Twist, "heard", 10).publish, qos)
print("ready", flush=True)
rclpy.spin(node)
"""


def stamp(seconds):
    return Time(seconds=seconds).to_msg()


def link(parent, child, x=0.0, yaw=0.0, pitch=0.0):
    """Give either `yaw` or `pitch`."""
    made = TransformStamped(child_frame_id=child)
    made.header.frame_id, made.header.stamp = parent, stamp(time.time())
    made.transform.translation.x = x
    parts = {"y": math.sin(pitch / 2), "z": math.sin(yaw / 2), "w": math.cos((yaw + pitch) / 2)}
    made.transform.rotation = Quaternion(**parts)
    return made


class Robot:
    def __init__(self, contexts, lab, stack):
        self.lab, self.stack, self.contexts = lab, stack, contexts
        self.node = self.another_node("robot")

    def another_node(self, name, kind=Node, context=0):
        node = kind(name, namespace=self.lab.namespace, context=self.contexts[context])
        return self.stack.enter_context(spinning(node))

    def publish(self, topic, source, *, hz=50, qos=10, at=time.time):
        """`source` is a message, or makes the nth. Its stamp is `at()`, unless that is None."""
        make = source if callable(source) else lambda _: source
        publisher, numbers = self.node.create_publisher(type(make(0)), topic, qos), count()

        def send():
            message = make(next(numbers))
            if at and hasattr(message, "header"):
                message.header.stamp = stamp(at())
            publisher.publish(message)

        return self.node.create_timer(1 / hz, send)

    def subscribe(self, kind, topic, qos=10, node=None):
        heard = []
        self.subscription = (node or self.node).create_subscription(kind, topic, heard.append, qos)
        return heard

    def drive_process(self, qos="reliable"):
        """Start a drive in a process of its own, so that a test can make it crash."""
        process = self.lab.spawn([sys.executable, "-c", DRIVE, self.lab.namespace, qos])
        assert process.stdout.readline()
        return process

    def wait_until_idle(self):
        """Return once the callback that the robot's node is running, if any, has ended."""
        ended = threading.Event()
        self.node.executor.create_task(ended.set)
        assert ended.wait(30)

    def rig(self, observe="", act="", timeout="10 s"):
        keys = f"driver: ros, timeout: {timeout}, observe: {{{observe}}}, act: {{{act}}}"
        return f"devices: {{base: {{{keys}}}}}"

    def device(self, *parts, **keys):
        """Started and leased. Give a short timeout only where the test expects silence."""
        read = read_rig(Document("rig.yaml", self.rig(*parts, **keys)))
        station = Station(read.rig, SteadyClock())
        name = f"driver_{uuid.uuid4().hex[:8]}"
        clock = Node(f"{name}_clock", namespace=self.lab.namespace, context=self.contexts[1])
        self.stack.callback(clock.destroy_node)
        host = Host(name.encode(), bool(read.rig.controls), lambda: station.is_leased)
        graph = Graph(self.another_node(name, context=1), GraphClock(clock, in_charge=False), host)
        read.drivers["base"].graph = lambda: graph
        self.graph = graph
        return Leased(Device("base", read.drivers["base"], station), self.stack)

    def read(self, keys, **more):
        return self.device(f"q: {{{keys}}}", **more).read("q")

    def solve(self, rig, task, *options):
        return self.lab.finish(self.start(rig, task, *options))

    def start(self, rig, task, *options):
        lab = self.lab
        return lab.run_rig(lab.write("rig.yaml", rig), lab.write("task.yaml", task), *options)


class Leased:
    def __init__(self, device, stack):
        self.device, self.station = device, device.station
        device.active = True
        granted = device.lease(Lease(Operation.ACQUIRE, "test", duration_s=10))
        assert granted.held, granted.reason
        stack.callback(device.close)
        stack.callback(self.release)

    def read(self, quantity, **keys):
        return self.device.observe(Observe(quantity, **keys))

    def set(self, control, text):
        value = self.station.rig.control(control).parse(text).value
        return self.device.intervene(Intervene(control, value, "test"))

    def perform(self, control, text, seconds, cancelled=lambda: False):
        value = self.station.rig.control(control).parse(text).value
        return self.device.perform(Perform(control, value, "test", duration_s=seconds), cancelled)

    def watch_until(self, condition):
        """Plays the watchdog thread."""
        while not condition():
            self.station.watch()
            time.sleep(POLL_S)

    def release(self):
        return self.device.lease(Lease(Operation.RELEASE, "test"))
