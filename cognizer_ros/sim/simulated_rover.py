"""Starts the mock rover or Gazebo in a process of its own, which outlasts a signal to ours."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.nodes.children import child
from cognizer_ros.nodes.topology import absolute_namespace, command
from cognizer_ros.sim.scenes import require_faults

READY = "ready"


@contextmanager
def simulated_rover(
    faults: Sequence[str], namespace: str, *, gazebo: bool, private: bool = False
) -> Iterator["subprocess.Popen[bytes]"]:
    require_faults(faults)
    options = [f"--namespace={absolute_namespace(namespace)}", *(f"--fault={f}" for f in faults)]
    start = command("sim.rover_process", *options, *["--gazebo"] * gazebo, *["--private"] * private)
    with child(start, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if (first := process.stdout.readline().strip()) != READY.encode():
            reason = (first + b"\n" + process.stdout.read()).decode(errors="replace").strip()
            raise DeviceError(reason or "the simulator did not start")
        yield process
