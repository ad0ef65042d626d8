"""Which processes a rig needs. `cognizer run`, `cognizer up` and the launch files all ask here."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.shipped import shipped
from cognizer_ros.models.choice import Model

_DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


@dataclass(frozen=True)
class Processes:
    """Command lines. The devices are apart from the solver, so they outlive it and make safe."""

    devices: list[str]
    solver: list[str]


def processes(
    rig: Path,
    namespace: str,
    store: Path | None = None,
    *,
    sim_time: bool = False,
    within: str = "",
    model: Model | None = None,
) -> Processes:
    """A rig's topics are relative to `namespace`. Our nodes are there too, or `within` it."""
    topics = absolute_namespace(namespace)
    shared = f"--namespace={topics.rstrip('/')}/{within}" if within else f"--namespace={topics}"
    chosen = model.arguments if model else []
    devices = [shared, *chosen, f"--rig={rig}", f"--topics={topics}", *["--sim-time"] * sim_time]
    solver = [shared, *chosen, *([f"--store={store}"] if store else [])]
    return Processes(
        command("nodes.device_process", *devices), command("nodes.solver_process", *solver)
    )


def command(module: str, *arguments: str) -> list[str]:
    # -m would put the working folder on the path, where a checkout hides the installed package.
    start = (
        f"import sys; sys.path[:] = filter(None, sys.path); from cognizer_ros.{module} import main"
    )
    return [sys.executable, "-c", f"{start}; main()", *arguments]


def absolute_namespace(namespace: str) -> str:
    name = namespace.strip("/")
    if len(name) > 100 or not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
        raise InputError(f"'{namespace}' is not a ROS namespace. Write it like 'lab/bench_1'.")
    return f"/{name}"


def announce_often() -> None:
    """For a process of ours that stays up, so that each new client finds it without a wait."""
    local = (discovery_defaults() or os.environ).get(_DISCOVERY_RANGE) == "LOCALHOST"
    if local and "FASTRTPS_DEFAULT_PROFILES_FILE" not in os.environ:
        os.environ.setdefault("FASTDDS_DEFAULT_PROFILES_FILE", str(shipped("config/fastdds.xml")))


def discovery_defaults() -> dict[str, str]:
    """Our own nodes have no business on the network unless the user says so."""
    chosen = any(name in os.environ for name in (_DISCOVERY_RANGE, "ROS_LOCALHOST_ONLY"))
    return {} if chosen else {_DISCOVERY_RANGE: "LOCALHOST"}
