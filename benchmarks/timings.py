"""Prints what Cognizer itself costs through each interface, for docs/speed.md."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from cognizer_ros.srv import Observe
from commands import children, command_line, isolate, median_seconds, nodes, running
from instruments import instruments
from rclpy.node import Node
from std_srvs.srv import Empty
from workloads import board

import cognizer_ros
from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts

SIMULATED = ("--accept", "simulated")
BARE_SERVER = """
import sys, rclpy, serial
from std_srvs.srv import Empty
rclpy.init()
node, port = rclpy.create_node("bare"), serial.Serial(sys.argv[1], timeout=1)
def ask(request, response):
    port.write(b"q0?\\n"), port.readline()
    return response
node.create_service(Empty, "empty", lambda request, response: response)
node.create_service(Empty, "query", ask)
rclpy.spin(node)
"""
BARE_START = "import rclpy; rclpy.init(); rclpy.create_node('bare'); rclpy.shutdown()"


def peak_mb(pid):
    """Of the largest process among it and those beneath it."""
    status = Path(f"/proc/{pid}/status").read_text()
    own = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return max([own, *map(peak_mb, children(pid))])


def interfaces(label, repeats, task, rig):
    own, spent = median_seconds(repeats, command_line, task, "--rig", rig, *SIMULATED)
    with cognizer_ros.Session(rig) as session:
        session.solve(task, accept="simulated")
        kept, _ = median_seconds(3 * repeats, session.solve, task, accept="simulated")
    with nodes(rig) as up:
        client, _ = median_seconds(repeats, command_line, task, *SIMULATED)
        with cognizer_ros.Session() as session:
            action, _ = median_seconds(3 * repeats, session.solve, task, accept="simulated")
        memory = peak_mb(up.pid)
    times = " | ".join(f"{s:.3f} s" for s in (spent, own, client, kept, action))
    print(f"| {label} | {times} | {memory:.0f} MB |", flush=True)


def call_ms(node, kind, name, request):
    (client := node.create_client(kind, name)).wait_for_service()
    while client.call(request, timeout_sec=1) is None:  # until the server has discovered it too
        pass
    times = []
    for _ in range(3000):
        started = time.perf_counter()
        assert client.call(request, timeout_sec=5) is not None
        times.append(time.perf_counter() - started)
    node.destroy_client(client)
    return 1000 * statistics.median(times)


def calls(folder, rig):
    with ros_context() as context, spinning(Node("benchmark", context=context)) as node:
        command = [sys.executable, "-c", BARE_SERVER, folder / "daq"]
        with running(subprocess.Popen(command, stderr=subprocess.DEVNULL)):
            empty, query = (call_ms(node, Empty, n, Empty.Request()) for n in ("empty", "query"))
        with nodes(rig):
            ours = call_ms(node, Observe, "daq/observe", Observe.Request(quantity="q0"))
    print(f"observe {ours:.2f} ms; bare, same query {query:.2f} ms; bare, empty {empty:.2f} ms")
    starts = []
    for _ in range(9):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", BARE_START], check=True)
        starts.append(time.perf_counter() - started)
    print(f"a bare rclpy process with one node: {statistics.median(starts):.2f} s", flush=True)


def main(folder):
    isolate(folder)
    with closing(MockBench(Parts.load())) as bench:
        interfaces("regulator example", 3, shipped("config/regulator.task.yaml"), bench.rig)
    for count, repeats in ((1, 9), (1000, 3), (10_000, 1)):
        workload = board(101, count, loads=1, only="daq", speed=float("inf"))
        (rig := folder / "rig.yaml").write_text(workload.rig(folder))
        (task := folder / "task.yaml").write_text(workload.task())
        with instruments(workload, folder) as fit:
            fit(workload.boards[0])
            if count == 1:
                calls(folder, rig)
            interfaces(f"claims: {count:,}", repeats, task, rig)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
