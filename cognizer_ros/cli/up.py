"""`cognizer up`."""

import time
import uuid
from collections.abc import Callable
from pathlib import Path

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.rig import Rig
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.models.choice import Model
from cognizer_ros.nodes.children import child
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.nodes.topology import absolute_namespace, processes

_POLL_S = 0.05


def keep_up(
    rig_path: Path, namespace: str, store: Path | None, *, sim_time: bool, model: Model | None
) -> int:
    written = read_rig(Document.load(rig_path)).rig
    if model:
        model.connect()  # so that a missing SDK is named here
    namespace = absolute_namespace(namespace)
    commands = processes(rig_path, namespace, store, sim_time=sim_time, model=model)
    with stop_requests() as stop_requested, child(commands.devices) as devices:
        described = _describe(written, namespace, lambda: devices.poll() is not None)
        for device in described.devices.values():
            print(f"{device.name}: {device.identity or 'not identified'}")
        with child(commands.solver) as solver:  # stopped first, while it can release its leases
            print(f"ready in {namespace}; Ctrl-C makes safe and stops", flush=True)
            while not stop_requested() and devices.poll() is None and solver.poll() is None:
                time.sleep(_POLL_S)
            asked_to = stop_requested()
    if devices.returncode == ExitStatus.UNSAFE:
        return ExitStatus.UNSAFE
    if not asked_to:
        raise DeviceError("a node's process ended, so the others were stopped")
    return ExitStatus.OK


def _describe(written: Rig, namespace: str, give_up: Callable[[], bool]) -> Rig:
    from rclpy.node import Node

    from cognizer_ros.nodes.links import Links
    from cognizer_ros.nodes.spinning import ros_context, spinning

    with ros_context() as context:
        name = f"cognizer_up_{uuid.uuid4().hex[:8]}"
        with spinning(Node(name, namespace=namespace, context=context)) as node:
            return Links(node).describe(written, give_up)
