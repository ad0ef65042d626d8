"""Prints the robot figures of docs/limits.md and docs/safety.md.

Name `observations`, `preflights` or `stops` for that table alone.

A separate process publishes on the ticks of the wall clock, so the time of "the next message" is
known without asking the driver. The same wait by a bare rclpy subscriber is the baseline.
"""

import array
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from queue import Queue

import cv2
import numpy as np
from cognizer_ros.srv import Collect, Observe
from commands import children, command_line, isolate, median_seconds, nodes, running, start
from geometry_msgs.msg import Twist
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Image, LaserScan

from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.spinning import ros_context, spinning

ROVER, PREFLIGHT = shipped("config/rover.rig.yaml"), shipped("config/preflight.task.yaml")
SIMULATED = ("--accept", "simulated")


def frame(width, height):
    """Smooth shapes under sensor noise, which compress about as a photograph does."""
    rng = np.random.default_rng(1)
    shapes = cv2.resize(rng.integers(20, 230, (12, 16, 3), np.uint8), (width, height))
    pixels = shapes + rng.integers(0, 8, shapes.shape, np.uint8)
    data = array.array("B", pixels.tobytes())
    return Image(width=width, height=height, encoding="rgb8", step=3 * width, data=data)


def scan():
    angles = {"angle_min": -3.14159, "angle_max": 3.13287, "angle_increment": 0.00872665}
    return LaserScan(range_max=9.0, ranges=[2.0] * 720, **angles)


SOURCES = {
    "a field": (lambda: BatteryState(voltage=12.0), 30, "field: voltage"),
    "`nearest`, 720 beams": (scan, 30, "read: nearest, sector: [-20 deg, 20 deg]"),
    "`mean`, 320 × 240": (lambda: frame(320, 240), 30, "read: mean"),
    "`mean`, 640 × 480": (lambda: frame(640, 480), 30, "read: mean"),
    "`mean`, 1920 × 1080": (lambda: frame(1920, 1080), 10, "read: mean"),
}


def publish(label):
    make, hertz, _ = SOURCES[label]
    with ros_context() as context:
        node, message = Node("source", context=context), make()
        publisher = node.create_publisher(type(message), "source", 5)
        while True:
            time.sleep(-time.time() % (1 / hertz))
            message.header.stamp = node.get_clock().now().to_msg()
            publisher.publish(message)


def cpu_share(pid, seconds=10):
    def spent_s():
        tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    before = spent_s()
    time.sleep(seconds)
    return (spent_s() - before) / seconds


def waits(ask, hertz, count, pause_s=0.0):
    """From the first tick after each request to its answer. Requests come at any phase."""
    for _ in range(count):
        time.sleep(pause_s + random.random() / hertz)
        tick = time.time() + -time.time() % (1 / hertz)
        yield 1000 * (ask() - tick)


def call(client, request):
    answers = Queue()
    client.call_async(request).add_done_callback(answers.put)
    return answers.get(timeout=10).result()


def observation(node, label, folder):
    make, hertz, keys = SOURCES[label]
    rig = folder / "rig.yaml"
    rig.write_text(f"devices: {{eye: {{driver: ros, observe: {{q: {{topic: source, {keys}}}}}}}}}")
    client, arrived = node.create_client(Observe, "eye/observe"), threading.Event()
    collector, collecting_ms = node.create_client(Collect, "eye/collect"), []

    def observe():
        seen = call(client, Observe.Request(quantity="q", frame_later=True))
        answered_at = time.time()
        assert not seen.reason, seen.reason
        assert seen.raw or call(collector, Collect.Request(frame=seen.frame)).raw
        collecting_ms.append(1000 * (time.time() - answered_at))
        return answered_at

    def listen():
        arrived.clear()
        arrived.wait()
        return time.time()

    with (
        running(subprocess.Popen([sys.executable, __file__, "--publish", label])),
        nodes(rig) as up,
    ):
        bare = node.create_subscription(type(make()), "source", lambda _: arrived.set(), 5)
        listen()
        baseline = statistics.median(waits(listen, hertz, 100))
        node.destroy_subscription(bare)
        client.wait_for_service()
        observe()
        warm, cold = (
            statistics.median(waits(observe, hertz, *how)) - baseline for how in ((200,), (9, 2.0))
        )
        time.sleep(2)
        idle = cpu_share(children(children(up.pid)[0])[0])
    node.destroy_client(client)
    node.destroy_client(collector)
    times = (f"{ms:.1f} ms" for ms in (baseline, warm, cold, statistics.median(collecting_ms)))
    print(f"| {label} | {' | '.join(times)} | {idle:.2%} |")


def time_to_stop(node, victim, number, folder):
    """From the signal until the zero reaches a subscriber of the drive's topic."""
    task, heard = folder / "task.yaml", Queue()
    task.write_text("claims: {far: {do: {speed: 0.01 m/s, for: 3 s}, check: clearance > 1 m}}")
    listening = node.create_subscription(Twist, "cmd_vel", lambda m: heard.put(m.linear.x), 10)
    speeds = iter(lambda: heard.get(timeout=20), None)
    with nodes(ROVER) as up, running(start("run", task, *SIMULATED)) as run:
        guardian, solver = children(up.pid)
        pid = {"run": run.pid, "solver": solver, "worker": children(guardian)[0]}[victim]
        next(speed for speed in speeds if speed)
        time.sleep(0.3 + random.random() / 10)
        started = time.perf_counter()
        os.kill(pid, number)
        next(speed for speed in speeds if not speed)
        elapsed = time.perf_counter() - started
        if number == signal.SIGSTOP:
            os.kill(pid, signal.SIGCONT)
        run.kill()
    node.destroy_subscription(listening)
    return elapsed


def observations(node, folder):
    for label in SOURCES:
        observation(node, label, folder)


def preflights(node, folder):
    for which in ("gazebo", "rover"):
        with running(start("mock", which)) as mock:
            mock.stdout.readline()
            own, spent = median_seconds(5, command_line, PREFLIGHT, "--rig", ROVER, *SIMULATED)
            with nodes(ROVER):
                kept, _ = median_seconds(5, command_line, PREFLIGHT, *SIMULATED)
            print(f"| pre-flight, {which} | {spent:.2f} s | {own:.2f} s | {kept:.2f} s |")


def stops(node, folder):
    with running(start("mock", "rover")) as mock:
        mock.stdout.readline()
        signals = (signal.SIGINT, signal.SIGKILL, signal.SIGSTOP, signal.SIGKILL)
        for victim, number in zip(("run", "solver", "solver", "worker"), signals, strict=True):
            worst = max(time_to_stop(node, victim, number, folder) for _ in range(5))
            print(f"| {number.name} to the {victim} | {worst:.2f} s |")


TABLES = {table.__name__: table for table in (observations, preflights, stops)}


def main(names, folder):
    isolate(folder)
    with ros_context() as context, spinning(Node("benchmark", context=context)) as node:
        for name in names:
            TABLES[name](node, folder)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--publish"]:
        publish(sys.argv[2])
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or TABLES, Path(scratch))
