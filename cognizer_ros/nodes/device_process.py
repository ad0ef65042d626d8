"""The process that hosts the device nodes of a rig."""

import argparse
import gc
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.drivers.agent.driver import AgentDriver
from cognizer_ros.drivers.base import POLL_S, Driver, SelfOpeningDriver, SteadyClock
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import RigFile, read_rig
from cognizer_ros.models.choice import Model, add_model_arguments
from cognizer_ros.nodes.graph_access import GraphAccess, load_ros
from cognizer_ros.nodes.guardian import Guardian, Tether
from cognizer_ros.nodes.identity_file import IdentityFile
from cognizer_ros.nodes.network import announce_often
from cognizer_ros.nodes.signals import end_soon, stop_requests
from cognizer_ros.nodes.touch_note import Marks, TouchNote, notes_folder
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.identities import IdentityCheck
from cognizer_ros.runtime.station import Attempt, Station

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
            rig_file = read_rig(document := Document.load(options.rig))
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(ExitStatus.BAD_INPUT)
        marks = _marks(rig_file, document, options)
        drivers = (rig_file.drivers[rig_file.rig.controls[name].device] for name in marks)
        # A worker that had yet to join the robot's graph could take seconds to stop it.
        if standby := any(isinstance(driver, RosDriver) for driver in drivers):
            load_ros()
        with closing(TouchNote(notes_folder(), marks)) as note:
            if left := note.open():
                print(f"Making safe what an earlier run left: {', '.join(left)}", file=sys.stderr)
            worker = partial(_serve, rig_file, options, note)
            guardian = Guardian(
                worker, stop_requested, left, lifeline=options.lifeline, standby=standby
            )
            sys.exit(guardian.guard())


def _marks(rig_file: RigFile, document: Document, options: argparse.Namespace) -> Marks:
    """What a later start knows each control by, though the rig's file be edited or moved."""
    machine = ""  # a home folder may be shared, and a container may have no id
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text().strip()
    marks: dict[str, list[str]] = {}
    for name, device in rig_file.rig.devices.items():
        if isinstance(rig_file.drivers[name], RosDriver):  # one file may serve many robots
            domain = os.environ.get("ROS_DOMAIN_ID") or "0"
            places = [f"{device.rig} in {options.topics} of domain {domain}"]
        else:
            port = document.data["devices"][name].get("port")
            places = [str(options.rig.resolve()), *([f"{device.rig} on {port}"] if port else [])]
        places = [f"{machine}: {place}" for place in places]
        marks |= {control.name: places for control in device.controls if control.safe is not None}
    return marks


def _serve(rig_file: RigFile, options: argparse.Namespace, note: TouchNote, tether: Tether) -> int:
    station = Station(
        rig_file.rig,
        SteadyClock(),
        journal=tether.journal,
        note=note,
        together=_on_threads,
        aside=_on_a_thread,
        restart=tether.restart,
    )
    devices = [
        Device(name, driver, station, origin=rig_file.origins[name], opens_first=_must_open(driver))
        for name, driver in rig_file.drivers.items()
    ]
    access = GraphAccess(options.topics, station, note.key, sim_time=options.sim_time)
    with closing(access):
        access.serve(rig_file.drivers)
        if (left := tether.await_turn(access.join)) is None:
            end_soon()
            return ExitStatus.OK
        note.resume()
        access.recover(left)
        identities = IdentityFile(notes_folder().with_name("identities"), options.rig)
        station.identities = IdentityCheck(identities.read(), identities.write)
        model = Model.of(options.model, options.model_url)
        for driver in rig_file.drivers.values():
            if model and isinstance(driver, AgentDriver):
                driver.complete = model.connect()
        if not tether.should_stop():
            _serve_nodes(devices, station, options.namespace, options.lifeline, tether)
        end_soon()
        if not tether.is_guarded:
            note.close()
    for entry in (unsafe := station.unsafe(rig_file.drivers)):
        print(f"SAFE STATE NOT CONFIRMED: {entry}", file=sys.stderr, flush=True)
    return ExitStatus.UNSAFE if unsafe else ExitStatus.OK


def _must_open(driver: Driver) -> bool:
    if isinstance(driver, SelfOpeningDriver):
        return not driver.opens_on_write
    return not isinstance(driver, RosDriver)


def _on_a_thread(job: Callable[[], Exception | None]) -> Attempt:
    pool = ThreadPoolExecutor(1)
    attempt = pool.submit(job)
    pool.shutdown(wait=False)
    return attempt


def _on_threads(jobs: Sequence[Callable[[], None]]) -> None:
    with ThreadPoolExecutor(len(jobs) or 1) as pool:
        for job in [pool.submit(job) for job in jobs]:
            job.result()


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
        gc.freeze()  # a walk over all that ROS has loaded would hold up a motion's lease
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
