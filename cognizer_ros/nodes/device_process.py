"""The process that hosts the device nodes of a rig."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.drivers.agent.driver import AgentDriver
from cognizer_ros.drivers.base import POLL_S, SteadyClock
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import RigFile, read_rig
from cognizer_ros.models.choice import Model, add_model_arguments
from cognizer_ros.nodes.graph_access import GraphAccess
from cognizer_ros.nodes.guardian import Tether, guard
from cognizer_ros.nodes.signals import end_soon, stop_requests
from cognizer_ros.nodes.topology import announce_often
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.station import Station

_LINGER_S = 2.0
_LAST_ANSWER_S = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rig", type=Path, required=True)
    parser.add_argument("--namespace", required=True)
    parser.add_argument("--topics", required=True, help="the namespace of the rig's topics")
    parser.add_argument("--sim-time", action="store_true")
    parser.add_argument("--lifeline", action="store_true", help="stop when standard input ends")
    add_model_arguments(parser)
    options = parser.parse_args()
    announce_often()
    with stop_requests() as stop_requested:
        try:
            rig_file = read_rig(Document.load(options.rig))
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(ExitStatus.BAD_INPUT)
        worker = partial(_serve, rig_file, options, os.urandom(8))
        sys.exit(guard(worker, stop_requested, lifeline=options.lifeline))


def _serve(
    rig_file: RigFile, options: argparse.Namespace, key: bytes, tether: Tether, left: Sequence[str]
) -> int:
    station = Station(rig_file.rig, SteadyClock(), journal=tether.journal)
    devices = [
        Device(name, driver, station, origin=rig_file.origins[name])
        for name, driver in rig_file.drivers.items()
    ]
    access = GraphAccess(
        options.topics, station, key, sim_time=options.sim_time, after_crash=bool(left)
    )
    with closing(access):
        access.serve(rig_file.drivers)
        station.recover(left)
        access.await_discovery()
        model = Model.of(options.model, options.model_url)
        for driver in rig_file.drivers.values():
            if model and isinstance(driver, AgentDriver):
                driver.complete = model.connect()
        if not tether.should_stop():
            _serve_nodes(devices, station, options.namespace, options.lifeline, tether)
        end_soon()
    for entry in (unsafe := station.unsafe(rig_file.drivers)):
        print(f"SAFE STATE NOT CONFIRMED: {entry}", file=sys.stderr, flush=True)
    return ExitStatus.UNSAFE if unsafe else ExitStatus.OK


def _serve_nodes(
    devices: list[Device], station: Station, namespace: str, supervised: bool, tether: Tether
) -> None:
    # Imported only now: after a crash, making safe must not wait for ROS to load.
    from cognizer_ros.nodes.device_node import DeviceNode
    from cognizer_ros.nodes.spinning import ros_context, spinning

    with ros_context() as context, ExitStack() as stack:
        # The parent that holds a lifeline reports a device's fault itself.
        nodes = [DeviceNode(device, namespace, context, quiet=supervised) for device in devices]
        for node in nodes:
            stack.enter_context(spinning(node))
            if node.port_node:
                stack.enter_context(spinning(node.port_node))
        # The watchdog has this thread to itself, so no callback can hold it up.
        while not tether.should_stop(POLL_S):
            station.watch()
        for node, device in zip(nodes, devices, strict=True):
            node.stay_down()
            device.active, device.fault = False, f"{device.name} is shutting down"
        station.revoke(device.name for device in devices)
        # A parent stops us once its run is over; a launch stops us and the solver together.
        if not supervised or any(device.awaited_release for device in devices):
            _linger(devices)
        end_soon()


def _linger(devices: list[Device]) -> None:
    """Stay until a solver whose lease was taken away has heard whether all is safe."""
    deadline = time.monotonic() + _LINGER_S
    while any(device.awaited_release for device in devices) and time.monotonic() < deadline:
        time.sleep(POLL_S)
    time.sleep(_LAST_ANSWER_S)
