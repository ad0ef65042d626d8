import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
from cognizer_ros.action import Solve
from far_ends import Scripted
from rclpy.action import ActionClient
from rclpy.node import Node
from robot import Robot
from scripted_model import ScriptedModel
from virtual_world import CONFIG

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.nodes.network import announce_often
from cognizer_ros.nodes.spinning import ros_context, spinning
from cognizer_ros.sim.gazebo import gazebo_prefix
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts
from cognizer_ros.store.ledger import Ledger

# Before any node exists: a domain of our own, and nothing sent beyond this machine.
WORKER = os.environ.get("PYTEST_XDIST_WORKER")
os.environ["ROS_DOMAIN_ID"] = str(
    60 + (os.getppid() + int(WORKER.removeprefix("gw")) if WORKER else os.getpid()) % 40
)
os.environ["GZ_IP"] = "127.0.0.1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# A background job or nohup ignores these, and so would each process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, lambda *_: None)

COGNIZER = shutil.which("cognizer", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
SIMULATED = ("--accept", "simulated")
KEY = "secret-key-for-tests"
TASK = CONFIG / "regulator.task.yaml"


def answer(future):
    eventually(future.done)
    return future.result()


def eventually(condition, within_s=30):
    """Waits for `condition`. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Lab:
    """The mock bench with its traffic on record, and the installed command to use it with."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / "store"
        self.namespace = f"lab_{uuid.uuid4().hex[:8]}"
        self.bench = MockBench(Parts.load(), seed=1)
        self.heard = []
        self.tamper = lambda name, line, reply: reply
        self.processes = []
        for name, instrument in self.bench.instruments.items():
            instrument.respond = self._listening(name, instrument.respond)

    def _listening(self, name, respond):
        def listen(line):
            self.heard.append((name, line))
            return self.tamper(name, line, respond(line))

        return listen

    def fit(self, *faults, **values):
        self.bench.parts = replace(Parts.load(faults), **values)

    def pass_for_real(self):
        self.tamper = lambda name, line, reply: reply and reply.replace(b"SIMULATED", b"0")

    def stall_under_load(self):
        """Returns an event that is set once the run is stuck in a read with everything on."""
        rig = self.bench.rig
        rig.write_text(rig.read_text().replace("baud: 115200", "timeout: 15 s"))
        stalled = threading.Event()

        def swallow(name, line, reply):
            if (name, line) == ("load", "MEAS:VOLT?") and self.bench.load_current == 1:
                stalled.set()
                return None
            return reply

        self.tamper = swallow
        return stalled

    @property
    def commands(self):
        return [(name, line) for name, line in self.heard if not line.endswith("?")]

    def is_safe(self):
        b = self.bench
        return (b.output, b.volts, b.limit, b.load_current, b.probe) == (False, 0, 0.1, 0, "")

    def spawn(self, command, **keys):
        keys = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | keys
        keys.setdefault("env", os.environ | {"XDG_DATA_HOME": str(self.folder)})
        command = list(map(str, command))
        process = subprocess.Popen(command, cwd=self.folder, start_new_session=True, **keys)
        self.processes.append(process)
        return process

    def start(self, *options, task=TASK, own_nodes=True, **keys):
        where = ["--rig", self.bench.rig] if own_nodes else ["--namespace", self.namespace]
        return self.spawn([COGNIZER, "run", task, *where, "--store", self.store, *options], **keys)

    def finish(self, process):
        """The exit status, and the one JSON object on standard output."""
        out, self.stderr = process.communicate()
        assert "Traceback" not in self.stderr
        return process.returncode, json.loads(out)

    def run(self, *options, **keys):
        return self.finish(self.start("--json", *options, **keys))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def run_rig(self, rig, task, *options):
        """Starts a run on the topics in the lab's namespace."""
        where = ["--rig", rig, "--namespace", self.namespace, "--store", self.store]
        return self.spawn([COGNIZER, "run", task, *where, "--json", *options])

    def mock(self, which, *faults, namespace=None, **keys):
        options = ["--namespace", namespace or self.namespace, *(f"--fault={f}" for f in faults)]
        process = self.spawn([COGNIZER, "mock", which, *options], **keys)
        assert process.stdout.readline(), process.stderr.read()
        return process

    def launch(self, file, *arguments, **keys):
        command = ["ros2", "launch", "cognizer_ros", file, f"namespace:={self.namespace}"]
        return self.spawn([*command, *arguments], stderr=subprocess.STDOUT, **keys)

    def up(self, *options, rig=None, namespace=None, **keys):
        where = ["--rig", rig or self.bench.rig, "--namespace", namespace or self.namespace]
        process = self.spawn([COGNIZER, "up", *where, *options], **keys)
        assert any(line.startswith("ready") for line in process.stdout), process.stderr.read()
        return process

    def close(self):
        with ExitStack() as stack:  # one that hangs fails its test, and leaves no other running
            stack.callback(self.bench.close)
            for process in self.processes:
                stack.callback(process.kill)
                stack.callback(process.wait, 60)
                stack.callback(process.send_signal, signal.SIGINT)


@pytest.fixture(autouse=True)
def notes(tmp_path_factory, monkeypatch):
    """What one test leaves unsafe is for no other to find, nor for the user's next run."""
    state = tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    return state / "cognizer/touched"


@pytest.fixture(scope="session")
def ros2():
    if not shutil.which("ros2"):
        pytest.skip("`ros2` is not on PATH")
    if subprocess.run(["ros2", "pkg", "prefix", "cognizer_ros"], capture_output=True).returncode:
        pytest.skip("`ros2` does not know this package: build it with colcon and source that")


@pytest.fixture(scope="session")
def gazebo_installed():
    try:
        gazebo_prefix()
    except DeviceError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"GAZEBO TESTS DID NOT RUN: {error}")


@pytest.fixture(scope="session")
def contexts():
    """One for a test's robot and one for the drivers, as if they were two processes."""
    with ExitStack() as stack:
        with patch.dict(os.environ):
            announce_often()
            pair = [stack.enter_context(ros_context()) for _ in range(2)]
            for number, context in enumerate(pair):  # or each test would end a DDS participant
                stack.callback(Node(f"anchor_{number}", context=context).destroy_node)
        yield pair


@pytest.fixture
def robot(contexts, lab):
    with ExitStack() as stack:
        yield Robot(contexts, lab, stack)


@pytest.fixture
def model(monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
    ):  # whoever runs the tests may have real ones
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(ScriptedModel()) as server:
        yield server


@pytest.fixture
def scripted(tmp_path):
    with ExitStack() as stack:
        yield lambda *args, **keys: stack.enter_context(closing(Scripted(tmp_path, *args, **keys)))


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path / "store")) as ledger:
        yield ledger


class Caller:
    def __init__(self, node):
        self.node, self.clients = node, {}

    def __call__(self, service, name, **fields):
        if name not in self.clients:
            self.clients[name] = self.node.create_client(service, name)
            assert self.clients[name].wait_for_service(30)
        return answer(self.clients[name].call_async(service.Request(**fields)))

    def send_goal(self, feedback=None, **fields):
        client = ActionClient(self.node, Solve, "solver/solve")
        assert client.wait_for_server(30)
        goal = Solve.Goal(**({"task": TASK.read_text(), "accept": "simulated"} | fields))
        return answer(client.send_goal_async(goal, feedback_callback=feedback))


@pytest.fixture
def call(lab):
    with (
        ros_context() as context,
        spinning(Node("caller", namespace=lab.namespace, context=context)) as node,
    ):
        yield Caller(node)
