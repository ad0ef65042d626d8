"""`cognizer up`."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from cognizer_ros.core.errors import DeviceError, InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.rig import Rig
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.models.choice import Model
from cognizer_ros.nodes.children import child
from cognizer_ros.nodes.network import DISCOVERY_RANGE, is_networked
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.nodes.topology import absolute_namespace, processes

_POLL_S = 0.05


def keep_up(
    rig_path: Path | None,
    namespace: str,
    store: Path | None,
    *,
    with_solver: bool,
    sim_time: bool,
    model: Model | None,
) -> int:
    if not rig_path and not (with_solver and is_networked()):
        raise InputError("no rig was given. Add --rig, or --network for a solver alone.")
    if store and not with_solver:
        raise InputError("the ledger is kept by the solver. Give --store where that starts.")
    written = read_rig(Document.load(rig_path)).rig if rig_path else None
    if model:
        model.connect()  # so that a missing SDK is named here
    namespace = absolute_namespace(namespace)
    commands = processes(rig_path, namespace, store, sim_time=sim_time, model=model)
    started = []
    with stop_requests() as stop_requested, ExitStack() as stack:
        if written:
            started.append(devices := stack.enter_context(child(commands.devices)))
            described = _describe(written, namespace, lambda: devices.poll() is not None)
            for device in described.devices.values():
                print(f"{device.name}: {device.identity or 'not identified'}")
        if with_solver:  # stopped first, while it can release its leases
            started.append(stack.enter_context(child(commands.solver)))
        print(f"ready in {namespace}, {_reach()}; Ctrl-C makes safe and stops", flush=True)
        while not stop_requested() and all(process.poll() is None for process in started):
            time.sleep(_POLL_S)
        asked_to = stop_requested()
    if any(process.returncode == ExitStatus.UNSAFE for process in started):
        return ExitStatus.UNSAFE
    if not asked_to:
        raise DeviceError("a node's process ended, so the others were stopped")
    return ExitStatus.OK


def _reach() -> str:
    if not is_networked():
        return "for this machine only"
    if os.environ.get(DISCOVERY_RANGE) == "LOCALHOST":
        return (
            f"open to the network, but as {DISCOVERY_RANGE} is LOCALHOST found only by static peers"
        )
    return "open to the network"


def _describe(written: Rig, namespace: str, give_up: Callable[[], bool]) -> Rig:
    from cognizer_ros.nodes.links import Links
    from cognizer_ros.nodes.spinning import hidden_node, ros_context, spinning

    with (
        ros_context() as context,
        spinning(hidden_node(f"cognizer_up_{os.getpid()}", namespace, context)) as node,
        closing(Links(node)) as links,
    ):
        return links.describe(written, give_up)
