"""What the mock and Gazebo launch files start before the nodes, and stop after them."""

import atexit
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.shipped import shipped
from cognizer_ros.files.task_file import read_task
from cognizer_ros.nodes.network import discovery_defaults
from cognizer_ros.sim import scenes
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts
from cognizer_ros.sim.simulated_rover import simulated_rover


def start_gazebo(given: Mapping[str, str]) -> Path:
    return _start(given, "gazebo")


def start_mock(given: Mapping[str, str]) -> Path:
    if given["mock"] != "auto":
        return _start(given, given["mock"])
    return _start(given, "rover" if _speaks_of_the_rover(given) else "bench")


def _speaks_of_the_rover(given: Mapping[str, str]) -> bool:
    rig_file = read_rig(Document.load(_rig(given)))
    if given["rig"]:
        return any(isinstance(driver, RosDriver) for driver in rig_file.drivers.values())
    if given["task"]:
        with suppress(InputError):
            task = Document.load(Path(given["task"]).expanduser())
            return bool(
                read_task(task, rig_file.rig, [*filter(str.strip, given["set"].split(";"))])
            )
    return bool({*_faults(given)} & {*scenes.FAULTS})


def _start(given: Mapping[str, str], which: str) -> Path:
    os.environ.update(discovery_defaults())  # its commands must reach no real robot
    stack = ExitStack()
    atexit.register(stack.close)
    if which == "bench":
        parts, own = Parts.load(_faults(given)), _rig(given) if given["rig"] else None
        bench = stack.enter_context(closing(MockBench(parts, rig=own)))
        _require_simulated(bench.rig, ports={str(each.port) for each in bench.instruments.values()})
        return bench.rig
    _require_simulated(rig := _rig(given), ports=None)
    stack.enter_context(
        simulated_rover(_faults(given), given["namespace"], gazebo=which == "gazebo")
    )
    return rig


def _require_simulated(rig: Path, ports: set[str] | None) -> None:
    document = Document.load(rig)
    read_rig(document)
    for name, keys in document.data["devices"].items():
        is_simulated = keys.get("port") in ports if ports else keys.get("driver") == "ros"
        if not is_simulated and keys.get("driver") not in ("store", "sandbox", "agent", "person"):
            raise InputError(
                f"the rig's device '{name}' is not part of this simulation. Remove it."
            )


def _rig(given: Mapping[str, str]) -> Path:
    return Path(given["rig"]).expanduser() if given["rig"] else shipped("config/rover.rig.yaml")


def _faults(given: Mapping[str, str]) -> list[str]:
    return [] if given["fault"] == "none" else given["fault"].split(",")
