"""`cognizer mock`."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.sim.buck_bench import BuckBench
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts
from cognizer_ros.sim.simulated_rover import simulated_rover


def keep_mock(which: str, faults: Sequence[str], namespace: str) -> int:
    with stop_requests() as stop_requested, ExitStack() as stack:
        rover = None
        if which == "bench":
            rig = stack.enter_context(closing(MockBench(Parts.load(faults)))).rig
        elif which == "buck":
            rig = stack.enter_context(closing(BuckBench(faults))).rig
        else:
            rover = stack.enter_context(
                simulated_rover(faults, namespace, gazebo=which == "gazebo")
            )
            rig = shipped("config/rover.rig.yaml")
        print(rig, flush=True)
        while not stop_requested():
            if rover and rover.poll() is not None:
                raise DeviceError("the simulator has ended")
            time.sleep(0.05)
    return ExitStatus.OK
