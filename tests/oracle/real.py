"""Runs an episode in real time: the installed command, against ptys and an rclpy robot."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tty
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PointStamped, Twist
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from oracle.instruments import Instruments
from oracle.judging import Trace

_COGNIZER = Path(sys.executable).with_name("cognizer")
_STATUS = {"verified": 0, "refuted": 1, "inconclusive": 3}
_FIRST_DOMAIN, _DOMAINS = 20, 20
_PATIENCE_S, _ROBOT_PERIOD_S, _POLL_S = 100, 0.02, 0.05


def run_episode(episode, *, with_order=True):
    rig, started = episode.rig, time.monotonic()
    instruments = Instruments(rig, episode.subject(), episode.seed)
    namespace = f"episode_{episode.seed}_{os.getpid()}"
    domain = _FIRST_DOMAIN + os.getpid() % _DOMAINS
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

    def now():
        return time.monotonic() - started

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for device in rig.devices:
            if rig.drivers.get(device) == "ros":
                stack.enter_context(_robot(instruments, device, now, namespace, domain))
            else:
                stack.enter_context(_instrument(instruments, device, now, folder / device))
        (folder / "rig.yaml").write_text(json.dumps(rig.document(folder.joinpath)))
        task = episode.task.document(rig, with_order=with_order)
        (folder / "task.yaml").write_text(json.dumps(task))
        command = partial(_cognizer, folder, domain)
        options = ["--repair"] * episode.repair + ["--all"] * episode.settle_all
        run = command("run", "task.yaml", "--rig=rig.yaml", f"--namespace={namespace}", *options)
        trace = Trace(log=instruments.log(), is_real=True)
        with suppress(ValueError):
            trace.report = printed if "claims" in (printed := json.loads(run.stdout)) else None
        is_as_reported = trace.report and run.returncode == _STATUS[trace.report["verdict"]]
        if not is_as_reported or "Traceback" in run.stderr:
            trace.error = f"exit status {run.returncode}: {run.stderr or run.stdout}"
        elif (audit := command("audit", "last")).returncode:
            trace.audit = [audit.stdout + audit.stderr]
    # The budget, which a report's times count from, starts just ahead of the first command.
    trace.began = next((event.at for event in trace.log if event.kind == "set"), 0.0)
    return trace


def _cognizer(folder, domain, *arguments):
    own = dict.fromkeys(("XDG_STATE_HOME", "XDG_DATA_HOME"), str(folder))
    with subprocess.Popen(
        [_COGNIZER, *arguments, "--store=store", "--json"],
        cwd=folder,
        env=os.environ | own | {"ROS_DOMAIN_ID": str(domain)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            said = process.communicate(timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            said = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, *said)


@contextmanager
def _repeating(work):
    """Calls `work`, which must not block for long, over and over on a thread of its own."""
    is_over = threading.Event()

    def repeat():
        while not is_over.is_set():
            work()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


@contextmanager
def _instrument(instruments, device, now, port):
    """The far end of a pty, which speaks text or Modbus RTU."""
    far, near = os.openpty()
    tty.setraw(near)
    port.symlink_to(os.ttyname(near))
    pending = b""

    def serve():
        nonlocal pending
        if not select.select([far], [], [], _POLL_S)[0]:
            return
        pending += os.read(far, 4096)
        if device in instruments.rig.drivers:  # A Modbus request is written, and arrives, whole.
            hear, requests, pending = instruments.hear_modbus, [pending], b""
        else:
            *lines, pending = pending.split(b"\n")
            hear, requests = instruments.hear_text, [line.decode() for line in lines]
        for request in requests:
            reply, ended = hear(device, request, now())
            time.sleep(max(0.0, ended - now()))
            os.write(far, reply)

    try:
        with _repeating(serve):
            yield
    finally:
        os.close(far)
        os.close(near)


@contextmanager
def _robot(instruments, device, now, namespace, domain):
    """A base that obeys `cmd_vel`, and publishes its clearance and travel as one point."""
    context = Context()
    context.init(domain_id=domain)
    node = Node("base_controller", namespace=namespace, context=context)
    publisher = node.create_publisher(PointStamped, "place", 10)

    def publish():
        message = PointStamped()
        message.header.stamp = node.get_clock().now().to_msg()
        message.point.x = instruments.read(device, "clearance", now(), at_once=True)[0]
        message.point.y = instruments.read(device, "travel", now(), at_once=True)[0]
        publisher.publish(message)

    def obey(twist, info):
        # A command counts from its arrival, however late this thread comes to it.
        waited_s = (time.time_ns() - info["received_timestamp"]) / 1e9
        instruments.set("speed", round(twist.linear.x, 4), now() - waited_s)

    node.create_timer(_ROBOT_PERIOD_S, publish)
    node.create_subscription(Twist, "cmd_vel", obey, 10)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        with _repeating(partial(executor.spin_once, timeout_sec=_POLL_S)):
            yield
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()
