"""Several machines on this one: network namespaces that reach each other and nothing else.

Each has a TUN device, and a relay carries their packets. That delays, loses and cuts on any kernel,
where `tc netem` needs a module.
"""

import ctypes
import fcntl
import heapq
import os
import random
import select
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from commands import COGNIZER

_CLONE_NEWNET, _TUNSETIFF, _TUN_WITHOUT_HEADER = 0x40000000, 0x400454CA, 0x1001
# Fast DDS uses shared memory for a peer that has its machine id.
_APART = """
mount --bind "$0/shm" /dev/shm || exit
[ ! -e /etc/machine-id ] || mount --bind "$0/machine-id" /etc/machine-id || exit
exec "$@"
"""
_OF_THIS_SHELL = ("ROS_", "FASTDDS_", "FASTRTPS_", "COGNIZER_NETWORK")


class UnavailableError(Exception):
    pass


class Machine:
    """Its link's `delay_s` and `loss` apply to each packet, in and out."""

    def __init__(self, number, stack, processes):
        self.name, self.address = f"cognizer_{uuid.uuid4().hex[:8]}", f"198.51.100.{number}"
        self.delay_s = self.loss = 0.0
        self.wall_ahead_s = self.steady_ahead_s = 0
        self._processes = processes
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "shm").mkdir()
        (self.folder / "machine-id").write_text(uuid.uuid4().hex)
        try:
            _ip("netns", "add", self.name)
            stack.callback(_ip, "netns", "delete", self.name)
            with ThreadPoolExecutor(1) as thread:  # which alone enters the namespace
                self.tun = thread.submit(self._open_tun).result()
        except (OSError, subprocess.CalledProcessError) as error:
            raise UnavailableError(f"it takes root, `ip` and /dev/net/tun: {error}") from None
        stack.callback(os.close, self.tun)
        for command in (
            "link set dev lo up",
            f"address add {self.address}/24 dev eth0",
            "link set dev eth0 multicast on txqueuelen 10000 up",
            "route add 224.0.0.0/4 dev eth0",
        ):
            _ip("-n", self.name, *command.split())

    def spawn(self, *command, **environment):
        """With ROS's own defaults, whatever this process was given."""
        env = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THIS_SHELL)}
        env |= {"XDG_DATA_HOME": str(self.folder), **environment}
        if self.wall_ahead_s:
            env["LD_PRELOAD"] = str(self._wrong_time())
        if self.steady_ahead_s:
            command = ("unshare", "--time", f"--monotonic={self.steady_ahead_s}", *command)
        inside = ("ip", "netns", "exec", self.name, "sh", "-c", _APART, self.folder, *command)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen([*map(str, inside)], env=env, cwd=self.folder, **pipes)
        self._processes.callback(stop, process)
        return process

    def output(self, *command, **environment):
        out, errors = (process := self.spawn(*command, **environment)).communicate()
        assert process.returncode == 0, errors
        return out

    def up(self, *options, **environment):
        process = self.spawn(COGNIZER, "up", *options, **environment)
        assert any(line.startswith("ready") for line in process.stdout), process.stderr.read()
        return process

    def run(self, task, *options, **environment):
        command = (COGNIZER, "run", task, "--json", "--accept", "simulated", *options)
        return self.spawn(*command, **environment)

    def _wrong_time(self):
        if not (library := self.folder / f"ahead_{self.wall_ahead_s}.so").exists():
            options = ["-shared", "-fPIC", f"-DAHEAD_S=({self.wall_ahead_s})", "-o", library]
            subprocess.run(["cc", *options, Path(__file__).with_name("wrong_time.c")], check=True)
        return library

    def _open_tun(self):
        with Path("/run/netns", self.name).open() as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "setns")
        tun = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(tun, _TUNSETIFF, struct.pack("16sH22x", b"eth0", _TUN_WITHOUT_HEADER))
        return tun


def stop(process):
    process.send_signal(signal.SIGINT)
    try:
        if not process.stdout.closed:
            process.communicate(timeout=60)
    finally:
        process.kill()


@contextmanager
def machines(number, seed=0):
    """Raises `UnavailableError` where they cannot be made."""
    with ExitStack() as stack, ExitStack() as processes:
        made = [Machine(host + 1, stack, processes) for host in range(number)]
        stopping = threading.Event()
        relay = threading.Thread(target=_relay, args=(made, random.Random(seed), stopping))
        relay.start()
        stack.callback(relay.join)
        stack.callback(stopping.set)
        yield made


def _relay(made, rng, stopping):
    senders = {machine.tun: machine for machine in made}
    by_address = {socket.inet_aton(machine.address): [machine] for machine in made}
    in_flight, order = [], count()
    while not stopping.is_set():
        wait_s = min(0.05, max(0.0, in_flight[0][0] - time.monotonic())) if in_flight else 0.05
        for tun in select.select([*senders], [], [], wait_s)[0]:
            sender, packet = senders[tun], os.read(tun, 2048)
            for receiver in by_address.get(packet[16:20], made):  # the others are multicast
                if receiver is not sender and rng.random() >= sender.loss + receiver.loss:
                    due = time.monotonic() + sender.delay_s + receiver.delay_s
                    heapq.heappush(in_flight, (due, next(order), receiver.tun, packet))
        while in_flight and in_flight[0][0] <= time.monotonic():
            with suppress(OSError):
                os.write(*heapq.heappop(in_flight)[2:])


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)
