"""`cognizer demo` and `cognizer mock`."""

import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from cognizer_ros.api import make_request
from cognizer_ros.cli.running import run_and_show
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts


def run_demo(faults: Sequence[str], store: Path | None, *, as_json: bool) -> int:
    task = shipped("config/regulator.task.yaml")
    # Unless asked, the demo leaves nothing among the records of real boards.
    with closing(MockBench(Parts.load(faults))) as bench, tempfile.TemporaryDirectory() as scratch:
        if not as_json:
            fault = ", ".join(faults) or "none"
            print(f"A mock bench on three serial lines. Fault, unknown to the solver: {fault}.")
            print(
                f"$ cognizer run {task.name} --rig {bench.rig.name} --accept simulated --repair\n"
            )
        request = make_request(
            task, None, "simulated", repair=True, settle_all=False, store=store or scratch
        )
        return run_and_show(request, bench.rig, "", as_json=as_json)


def keep_mock(faults: Sequence[str]) -> int:
    with stop_requests() as stop_requested, closing(MockBench(Parts.load(faults))) as bench:
        print(bench.rig, flush=True)
        while not stop_requested():
            time.sleep(0.05)
    return ExitStatus.OK
