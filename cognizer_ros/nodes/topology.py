"""Which processes a rig needs. `cognizer run`, `cognizer up` and the launch files all ask here."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.models.choice import Model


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
