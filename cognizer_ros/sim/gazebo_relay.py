"""Gazebo's half of the bridge. It runs in Gazebo's own Python, and imports nothing of ours.

It starts the server on a world, writes each sensor message to standard output as a pickled call
of `RoverTopics`, and reads drive commands from standard input. When that ends, so does the server.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gz.msgs.battery_state_pb2 import BatteryState
from gz.msgs.clock_pb2 import Clock
from gz.msgs.image_pb2 import Image
from gz.msgs.imu_pb2 import IMU
from gz.msgs.laserscan_pb2 import LaserScan
from gz.msgs.odometry_pb2 import Odometry
from gz.msgs.twist_pb2 import Twist
from gz.msgs.wrench_pb2 import Wrench
from gz.transport import Node, SubscribeOptions


def _parts(vector: Any) -> list[float]:
    return [getattr(vector, name) for name in "xyzw" if hasattr(vector, name)]


# By topic: its type, the most messages a second, and the call that it becomes.
_SENSORS: dict[str, tuple[Any, int, str, Callable[[Any], tuple[Any, ...]]]] = {
    "/clock": (Clock, 100, "clock", lambda m: ()),
    "/model/rover/battery/pack/state": (
        BatteryState,
        10,
        "battery",
        lambda m: (m.voltage, m.charge / m.capacity),
    ),
    "/camera/image_raw": (Image, 0, "image", lambda m: (m.width, m.height, m.data)),
    "/imu": (
        IMU,
        0,
        "imu",
        lambda m: (*map(_parts, (m.orientation, m.angular_velocity, m.linear_acceleration)),),
    ),
    "/scan": (
        LaserScan,
        0,
        "scan",
        lambda m: ((m.angle_min, m.angle_max), (m.range_min, m.range_max), [*m.ranges]),
    ),
    "/odom": (
        Odometry,
        0,
        "odometry",
        lambda m: (
            _parts(m.pose.position),
            _parts(m.pose.orientation),
            m.twist.linear.x,
            m.twist.angular.z,
        ),
    ),
    "/bumper/wrench": (Wrench, 0, "bumper", lambda m: (_parts(m.force),)),
}


def main() -> None:
    output, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # what Gazebo prints must not get among the pickles
    command = ["gz", "sim", "-s", "-r", "-v", "1", "--headless-rendering", sys.argv[1]]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def relay(call: str, convert: Callable[[Any], tuple[Any, ...]]) -> Callable[[Any], None]:
        def hear(message: Any) -> None:
            stamp = message.sim if call == "clock" else message.header.stamp
            with lock, suppress(OSError):
                pickle.dump((call, stamp.sec + stamp.nsec / 1e9, *convert(message)), output, 4)
                output.flush()

        return hear

    def obey() -> None:
        wheels = node.advertise("/cmd_vel", Twist)
        for line in sys.stdin:
            twist = Twist()
            twist.linear.x, twist.angular.z = map(float, line.split())
            wheels.publish(twist)
        ended.set()

    node, ended = Node(), threading.Event()
    try:
        for topic, (kind, most_hz, call, convert) in _SENSORS.items():
            options = SubscribeOptions()
            if most_hz:
                options.msgs_per_sec = most_hz
            node.subscribe(kind, topic, relay(call, convert), options)
        threading.Thread(target=obey, daemon=True).start()
        while server.poll() is None and not ended.wait(0.05):
            pass
    finally:
        with suppress(ProcessLookupError):  # it has nothing to save
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    os._exit(0)  # the transport's threads call into Python while it shuts down


if __name__ == "__main__":
    main()
