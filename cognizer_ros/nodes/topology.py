"""Which processes a rig needs. `cognizer run`, `cognizer up` and the launch files all ask here."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.shipped import shipped
from cognizer_ros.models.choice import Model

NETWORK = "COGNIZER_NETWORK"
DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"


@dataclass(frozen=True)
class Processes:
    """Command lines. The devices are apart from the solver, so they outlive it and make safe."""

    devices: list[str]
    """Empty without a rig."""
    solver: list[str]


def processes(
    rig: Path | None,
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
        command("nodes.device_process", *devices) if rig else [],
        command("nodes.solver_process", *solver),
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


def is_networked() -> bool:
    """Only if the user says so. ROS's own range is no such word: `setup.bash` sets it to SUBNET."""
    return os.environ.get(NETWORK) == "1"


def discovery_s() -> float:
    """How long a node may take to be found. Lost packets slow that by whole seconds."""
    return 20.0 if is_networked() else 8.0


def join_network() -> None:
    """For this process, and those that it starts."""
    os.environ[NETWORK] = "1"


def announce_often() -> None:
    """For a process of ours that stays up, so that each new client finds it without a wait."""
    os.environ.update(_profile("fastdds-network" if is_networked() else "fastdds"))


def discovery_defaults() -> dict[str, str]:
    """What ROS's environment must be for our own nodes."""
    if is_networked():
        return _profile("fastdds-network")
    reach = "OFF" if os.environ.get(DISCOVERY_RANGE) == "OFF" else "LOCALHOST"
    return {DISCOVERY_RANGE: reach, "ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}


def _profile(name: str) -> dict[str, str]:
    chosen = _PROFILE in os.environ or "FASTRTPS_DEFAULT_PROFILES_FILE" in os.environ
    return {} if chosen else {_PROFILE: str(shipped(f"config/{name}.xml"))}
