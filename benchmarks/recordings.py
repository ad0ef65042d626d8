"""Times `--bag` against merely reading the same recording.

The baseline opens it with rosbags' AnyReader and unpacks each message of the task's topics.
"""

import argparse
import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from commands import COGNIZER, isolate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from bags import FORMATS, message, write_bag

import cognizer_ros

RIG = """
devices:
  base:
    driver: ros
    observe:
      yaw_rate: {topic: imu, field: angular_velocity.z, unit: rad/s}
      tilt: {topic: imu, field: orientation.pitch, unit: deg}
      imu_rate: {topic: imu, read: rate}
      speed: {topic: odom, field: twist.twist.linear.x, unit: m/s}
      turn: {topic: odom, field: twist.twist.angular.z, unit: rad/s}
      clearance: {topic: scan, read: nearest, sector: [-20 deg, 20 deg]}
      elbow: {joint: elbow, field: effort, unit: Nm}
      brightness: {topic: image, read: mean}
"""
TASKS = {
    "limits": (["abs(yaw_rate) < 2 rad/s", "speed < 2 m/s", "imu_rate > 90 Hz"], "imu odom"),
    "agreement": (["abs(yaw_rate - turn) < 0.3 rad/s"], "imu odom"),
    "angle": (["abs(tilt) < 20 deg"], "imu"),
    "joint": (["elbow < 20 Nm"], "joint_states"),
    "lidar": (["clearance > 20 cm"], "scan"),
    "camera": (["brightness > 20"], "image"),
}
READ = """
import sys
from pathlib import Path
from rosbags.highlevel import AnyReader

def read(path, topics):
    with AnyReader([Path(path)]) as reader:
        wanted = [each for each in reader.connections if each.topic[1:] in topics.split()]
        for connection, _, raw in reader.messages(wanted):  # with none, all
            reader.deserialize(raw, connection.msgtype)
"""


def drive(seconds):
    """An IMU at 100 Hz, odometry and joints at 50 Hz, a lidar at 10 Hz and a camera at 1 Hz."""
    noise = random.Random(seconds)
    pixels = np.random.default_rng(seconds).integers(0, 255, 320 * 240 * 3, np.uint8)
    lidar = {"angle_min": -math.pi, "angle_max": math.pi, "angle_increment": math.tau / 359}
    for tick in range(100 * seconds):
        at, turn = tick / 100, math.sin(tick / 150)
        attitude = {"orientation.y": math.sin(turn / 10), "orientation.w": math.cos(turn / 10)}
        imu = {"angular_velocity.z": turn + noise.gauss(0, 0.02), "orientation.x": 1e-6}
        yield at, "/imu", message("sensor_msgs/Imu", imu | attitude)
        if tick % 2 == 0:
            odom = {"twist.twist.linear.x": noise.random(), "twist.twist.angular.z": turn}
            yield at, "/odom", message("nav_msgs/Odometry", odom)
            values = dict.fromkeys(("position", "velocity", "effort"), np.full(3, turn))
            joints = {"name": ["shoulder", "elbow", "wrist"], **values}
            yield at, "/joint_states", message("sensor_msgs/JointState", joints)
        if tick % 10 == 0:
            scan = {"range_max": 10.0, "ranges": np.full(360, 2 + turn, np.float32), **lidar}
            yield at, "/scan", message("sensor_msgs/LaserScan", scan)
        if tick % 100 == 0:
            image = {"height": 240, "width": 320, "step": 960, "encoding": "bgr8", "data": pixels}
            yield at, "/image", message("sensor_msgs/Image", image)


def in_process(work):
    began = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - began[0], time.process_time() - began[1], 0


def as_process(*command):
    """Its time by the clock and of the processor, and its peak memory in MB."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["time", "--format=%U %S %M", f"--output={usage.name}", *command]
        began = time.perf_counter()
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        took_s = time.perf_counter() - began
        user, system, peak = map(float, usage.read().split())
    return took_s, user + system, peak / 1024


def compare(ours, baseline, repeats):
    pairs = [(ours(), baseline()) for _ in range(repeats)]
    (our_s, our_cpu_s, our_mb), (base_s, base_cpu_s, base_mb) = (
        map(statistics.median, zip(*side, strict=True)) for side in zip(*pairs, strict=True)
    )
    memory = f", {our_mb:.0f} / {base_mb:.0f} MB" if our_mb else ""
    clock = f"{our_s:.3f} / {base_s:.3f} s = {our_s / base_s:.2f}x"
    return f"{clock}, processor {our_cpu_s / base_cpu_s:.2f}x{memory}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[60, 600])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--whole", action="store_true", help="the baseline reads every topic")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the bags")
    options = parser.parse_args()
    isolate()
    exec(READ, baseline := {})
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        (rig := folder / "rig.yaml").write_text(RIG)
        task, store = folder / "task.yaml", Path(scratch) / "store"
        for seconds, form in ((s, f) for s in options.seconds for f in options.formats):
            if not (bag := next(folder.glob(f"{form}_{seconds}s*"), None)):
                bag = write_bag(folder / f"{form}_{seconds}s", form, drive(seconds))
            for name in options.tasks:
                checks, topics = TASKS[name][0], "" if options.whole else TASKS[name][1]
                claims = "".join(f"  c{n}: {check}\n" for n, check in enumerate(checks))
                task.write_text(f"goal: {name}\nbudget: 1 h\nclaims:\n{claims}")
                solve = partial(cognizer_ros.solve, task, rig, bag=bag, store=store)
                assert solve()["verdict"] == "verified"
                read = partial(baseline["read"], bag, topics)
                python = compare(*(partial(in_process, f) for f in (solve, read)), options.repeats)
                run = (COGNIZER, "run", task, "--rig", rig, "--bag", bag, "--store", store)
                script = (sys.executable, "-c", f"{READ}read(*sys.argv[1:])", bag, topics)
                command = compare(
                    *(partial(as_process, *c) for c in (run, script)), options.repeats
                )
                print(f"{seconds:5} s {form:5}{name:10} solve(): {python}   command: {command}")


if __name__ == "__main__":
    main()
