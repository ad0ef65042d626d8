"""`cognizer demo`."""

import os
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cognizer_ros.cli.running import run_and_show
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.requesting import make_request
from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.network import discovery_defaults
from cognizer_ros.sim.buck_bench import BuckBench
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts
from cognizer_ros.sim.simulated_rover import simulated_rover

EXECUTED = {
    "ceil-div": "A ceil_div(n, d) that is wrong for some inputs, really executed in a sandbox.",
    "chip": "A model of a chip, really executed. The claims are about the chip, not the model.",
}


def executed(which: str, store: Path | None, *, as_json: bool) -> int:
    folder = shipped(f"config/{which}")
    patterns = [*folder.glob("*.patterns.yaml")]
    options = "".join(f" --patterns {path.name} --repair" for path in patterns)
    task, rig = folder / f"{which}.task.yaml", folder / f"{which}.rig.yaml"
    request = make_request(
        task, None, None, repair=bool(patterns), settle_all=False, store=store, patterns=patterns
    )
    return _show(EXECUTED[which], options, request, rig, "", as_json=as_json)


def bench(faults: Sequence[str], store: Path | None, *, as_json: bool) -> int:
    with closing(MockBench(Parts.load(faults))) as mock:
        scene = f"A mock bench on three serial lines. {_unknown(faults)}"
        return _run(scene, "regulator", mock.rig, "", store, as_json=as_json, repair=True)


def buck(faults: Sequence[str], store: Path | None, *, as_json: bool) -> int:
    task, soak = shipped("config/buck.task.yaml"), "soak=3s"
    request = make_request(
        task, None, "simulated", repair=True, settle_all=False, store=store, params=[soak]
    )
    scene = f"A buck converter in ngspice, with a simulated operator. {_unknown(faults)}"
    options = f" --accept simulated --repair --set {soak}"
    with closing(BuckBench(faults)) as mock:
        return _show(scene, options, request, mock.rig, "", as_json=as_json, ask=mock.operator)


def rover(faults: Sequence[str], store: Path | None, *, as_json: bool) -> int:
    scene = f"A mock rover in its dock. {_unknown(faults)}"
    return _run_rover(scene, "preflight", faults, store, as_json=as_json, gazebo=False)


def boxes(store: Path | None) -> int:
    """Succeeds if both verdicts agree with how the scenes were built."""
    for box, truth in (("loose", ExitStatus.OK), ("fixed", ExitStatus.REFUTED)):
        scene = (
            f"\nTwo boxes in Gazebo that look the same. Unknown to the solver, this one is {box}."
        )
        status = _run_rover(scene, "box", [f"{box}-box"], store, as_json=False, gazebo=True)
        if status != truth:
            print(f"\nThat is not the verdict that a {box} box calls for.")
            return ExitStatus.FAULT if status in (ExitStatus.OK, ExitStatus.REFUTED) else status
    print("\nBoth verdicts agree with the scene.")
    return ExitStatus.OK


def _unknown(faults: Sequence[str]) -> str:
    return f"Fault, unknown to the solver: {', '.join(faults) or 'none'}."


def _run_rover(
    scene: str, task: str, faults: Sequence[str], store: Path | None, *, as_json: bool, gazebo: bool
) -> int:
    # On this machine and in a namespace of its own, so that its commands reach no real robot.
    os.environ.update(discovery_defaults())
    namespace, rig = f"demo_{uuid.uuid4().hex[:8]}", shipped("config/rover.rig.yaml")
    with simulated_rover(faults, namespace, gazebo=gazebo, private=True):
        return _run(scene, task, rig, namespace, store, as_json=as_json, sim_time=gazebo)


def _run(
    scene: str,
    name: str,
    rig: Path,
    namespace: str,
    store: Path | None,
    *,
    as_json: bool,
    repair: bool = False,
    sim_time: bool = False,
) -> int:
    task = shipped(f"config/{name}.task.yaml")
    options = " --accept simulated" + " --repair" * repair + " --sim-time" * sim_time
    request = make_request(task, None, "simulated", repair=repair, settle_all=False, store=store)
    return _show(scene, options, request, rig, namespace, as_json=as_json, sim_time=sim_time)


def _show(
    scene: str,
    options: str,
    request: SolveRequest,
    rig: Path,
    namespace: str,
    *,
    as_json: bool,
    sim_time: bool = False,
    ask: Attendant | None = None,
) -> int:
    if not as_json:
        task = Path(request.task_name).name
        print(f"{scene}\n$ cognizer run {task} --rig {rig.name}{options}\n", flush=True)
    # Unless asked, a demo leaves nothing among the records of real hardware.
    with tempfile.TemporaryDirectory() as scratch:
        request = replace(request, store=request.store or scratch)
        return run_and_show(request, rig, namespace, as_json=as_json, sim_time=sim_time, ask=ask)
