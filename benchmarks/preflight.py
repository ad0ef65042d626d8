"""A seeded pre-flight on the mock rover, and the peers' way to its topics."""

import random
import threading
import time
from contextlib import ExitStack

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, Image, Imu, LaserScan
from workloads import Board, Channel, Claim, Workload

from cognizer_ros.nodes.spinning import ros_context, spinning

TOPICS = {
    "scan": LaserScan,
    "imu": Imu,
    "odom": Odometry,
    "camera/image_raw": Image,
    "battery_state": BatteryState,
}
SPEED, WINDOW_S = 0.1, 1.0
# By quantity: its topic, how our rig reads it, and its limits.
LOOKS = {
    "volts": ("battery_state", "field: voltage", 11.5, 15),
    "light": ("camera/image_raw", "read: mean", 20, 250),
    "room": ("scan", "read: nearest, sector: [-20 deg, 20 deg], unit: m", 0.5, 5),
}
UNITS = {"room": " m"}


class Preflight(Workload):
    def __init__(self, seed):
        rng = random.Random(seed)
        self.drive_s = rng.choice((1, 1.5, 2))
        rates = rng.sample([*TOPICS], rng.randint(2, len(TOPICS)))
        self.looks = LOOKS | {
            f"rate{n}": (t, "read: rate, unit: Hz", 4, 999) for n, t in enumerate(rates)
        }
        claims = [
            Claim(name, 0, (Channel(topic, name, 0, 0),), low, high)
            for name, (topic, _, low, high) in self.looks.items()
        ]
        claims.append(
            Claim("moves", 1, (Channel("scan", "moves", 0, 0),), SPEED * self.drive_s / 2, 9)
        )
        super().__init__(claims, {}, [Board({})], [Board({})])

    def rig(self, folder):
        looks = (f"{q}: {{topic: {topic}, {keys}}}" for q, (topic, keys, *_) in self.looks.items())
        drive = "field: linear.x, unit: m/s, range: [0 m/s, 1 m/s], safe: 0 m/s, rate: 20 Hz"
        act = f"speed: {{topic: cmd_vel, {drive}, max_time: 3 s}}"
        return (
            f"devices: {{base: {{driver: ros, observe: {{{', '.join(looks)}}}, act: {{{act}}}}}}}"
        )

    def task(self, *, any_order=False):
        lines = [f"order: {'any' if any_order else 'written'}", "patterns: []", "claims:"]
        for name, (_, _, low, high) in self.looks.items():
            unit = UNITS.get(name, " Hz" * name.startswith("rate"))
            lines.append(f"  {name}: {low}{unit} <= {name} <= {high}{unit}")
        moves = f"check: before(room) - room >= {self.claims[-1].low} m"
        lines.append(f"  moves: {{do: {{speed: {SPEED} m/s, for: {self.drive_s} s}}, {moves}}}")
        return "\n".join(lines)


class RoverBench(ExitStack):
    """It stays subscribed to everything, and all rates share one window from the test's start."""

    def __init__(self, workload, folder):
        super().__init__()
        self._drive_s, self._began_at = workload.drive_s, None
        self._heard, self._news = {topic: [] for topic in TOPICS}, threading.Condition()
        node = Node("peer", context=self.enter_context(ros_context()))
        self._drive = node.create_publisher(Twist, "cmd_vel", 10)
        for topic, kind in TOPICS.items():
            qos = qos_profile_sensor_data if kind in (LaserScan, Imu) else 5
            node.create_subscription(kind, topic, lambda m, t=topic: self._hear(t, m), qos)
        self.enter_context(spinning(node))
        for topic in TOPICS:
            self._next(topic)

    def set_up(self, stage):
        self._began_at = self._began_at or time.monotonic()

    def tear_down(self):
        self._began_at = None

    def read(self, channel):
        if channel.quantity == "moves":
            before, command = self._room(), Twist()
            command.linear.x = SPEED
            for _ in range(round(20 * self._drive_s)):
                self._drive.publish(command)
                time.sleep(0.05)
            self._drive.publish(Twist())
            return before - self._room()
        if channel.quantity.startswith("rate"):
            time.sleep(max(0, self._began_at + WINDOW_S - time.monotonic()))
            since = time.monotonic() - WINDOW_S
            return sum(at > since for at, _ in self._heard[channel.device]) / WINDOW_S
        if channel.quantity == "room":
            return self._room()
        message = self._next(channel.device)
        return message.voltage if channel.quantity == "volts" else float(np.mean(message.data))

    def _room(self):
        scan = self._next("scan")
        angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        return float(np.array(scan.ranges)[abs(angles) <= np.radians(20)].min())

    def _hear(self, topic, message):
        with self._news:
            self._heard[topic].append((time.monotonic(), message))
            self._news.notify_all()

    def _next(self, topic):
        with self._news:
            count = len(self._heard[topic])
            assert self._news.wait_for(lambda: len(self._heard[topic]) > count, timeout=20)
            return self._heard[topic][-1][1]
