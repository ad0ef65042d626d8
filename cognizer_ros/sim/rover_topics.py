"""The rover's standard ROS topics, fed with plain values by the mock or by Gazebo."""

from array import array
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from geometry_msgs.msg import Twist, WrenchStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, Image, Imu, LaserScan

Vector = Sequence[float]
_TOPICS = {
    Clock: "/clock",
    BatteryState: "battery_state",
    Image: "camera/image_raw",
    Imu: "imu",
    LaserScan: "scan",
    Odometry: "odom",
    WrenchStamped: "bumper/wrench",
}


class RoverTopics:
    """Times are in seconds. Its /clock is what tells Cognizer that none of this is real."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = {
            kind: node.create_publisher(
                kind, name, qos_profile_sensor_data if kind in (LaserScan, Imu) else 5
            )
            for kind, name in _TOPICS.items()
        }

    def obey(self, drive: Callable[[float, float], None]) -> None:
        """`drive` gets the speed and the rate of turn. Like many a base, it has no watchdog."""
        self._node.create_subscription(
            Twist, "cmd_vel", lambda twist: drive(twist.linear.x, twist.angular.z), 10
        )

    def clock(self, at: float) -> None:
        self._publishers[Clock].publish(Clock(clock=Time(seconds=at).to_msg()))

    def battery(self, at: float, volts: float, fraction: float) -> None:
        unmeasured = dict.fromkeys(
            ("temperature", "current", "charge", "capacity", "design_capacity"), nan
        )
        self._send(
            at,
            "base_link",
            BatteryState(voltage=volts, percentage=fraction, present=True, **unmeasured),
        )

    def image(self, at: float, width: int, height: int, rgb: bytes) -> None:
        image = Image(
            width=width, height=height, encoding="rgb8", step=3 * width, data=array("B", rgb)
        )
        self._send(at, "camera", image)

    def imu(self, at: float, attitude: Vector, turning: Vector, acceleration: Vector) -> None:
        imu = Imu()
        _set(imu.orientation, attitude)
        _set(imu.angular_velocity, turning)
        _set(imu.linear_acceleration, acceleration)
        self._send(at, "base_link", imu)

    def scan(self, at: float, angles: Vector, limits: Vector, ranges: Vector) -> None:
        scan = LaserScan(ranges=array("f", ranges))
        scan.angle_min, scan.angle_max = angles
        scan.angle_increment = (scan.angle_max - scan.angle_min) / (len(ranges) - 1)
        scan.range_min, scan.range_max = limits
        self._send(at, "base_link", scan)  # the lidar is over the centre, and faces forwards

    def odometry(
        self, at: float, place: Vector, attitude: Vector, speed: float, turn: float
    ) -> None:
        odometry = Odometry(child_frame_id="base_link")
        _set(odometry.pose.pose.position, place)
        _set(odometry.pose.pose.orientation, attitude)
        odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = speed, turn
        self._send(at, "odom", odometry)

    def bumper(self, at: float, force: Vector) -> None:
        wrench = WrenchStamped()
        _set(wrench.wrench.force, force)
        self._send(at, "bumper", wrench)

    def _send(self, at: float, frame: str, message: Any) -> None:
        message.header.stamp, message.header.frame_id = Time(seconds=at).to_msg(), frame
        self._publishers[type(message)].publish(message)


def _set(target: Any, values: Vector) -> None:
    for name, value in zip("xyzw", values, strict=False):
        setattr(target, name, float(value))
