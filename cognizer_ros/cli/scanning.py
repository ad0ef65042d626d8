"""`cognizer scan`."""

import shlex
from pathlib import Path

from cognizer_ros.core.errors import DeviceError, InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.ros.graph import Host
from cognizer_ros.files.schema import parse_positive_seconds
from cognizer_ros.nodes.graph_access import joined
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.scanning import writing
from cognizer_ros.scanning.offers import offers
from cognizer_ros.scanning.survey import survey
from cognizer_ros.scanning.trial import try_out

_LEAST_TIMEOUT_S, _LONGEST_LISTEN_S = 2.0, 600.0


def scan_to_files(namespace: str, listen: str, folder: Path, *, force: bool) -> int:
    namespace = absolute_namespace(namespace)
    if (listen_s := parse_positive_seconds(listen)) > _LONGEST_LISTEN_S:
        raise InputError(f"--listen may be {_LONGEST_LISTEN_S:g} s at most.")
    rig, task = folder / "robot.rig.yaml", folder / "health.task.yaml"
    if not force and (existing := next((path for path in (rig, task) if path.exists()), None)):
        raise InputError(f"{existing} exists. Choose another --out, or replace it with --force.")

    with joined(namespace, Host()) as graph:
        heard = survey(graph, listen_s)
        periods = (1 / topic.rate_hz for topic in heard.topics if topic.rate_hz)
        timeout_s = max(_LEAST_TIMEOUT_S, 2 * max(periods, default=0.0))
        found = offers(heard, namespace)
        try_out(found.quantities, graph, timeout_s)
        simulated = graph.clock.standing() is Standing.SIMULATED
    writing.name_uniquely([*found.quantities, *found.controls])
    if not (claims := writing.claims(found)):
        raise DeviceError(
            f"nothing that a health task could check was heard in {namespace}. Is the robot "
            "running, with this ROS_DOMAIN_ID and within ROS_AUTOMATIC_DISCOVERY_RANGE?"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        rig.write_text(writing.rig_text(found, namespace, timeout_s, simulated=simulated), "utf-8")
        task.write_text(writing.task_text(claims), "utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be written: {error.strerror}.") from None

    withheld = sum(bool(offer.withheld) for offer in found.quantities)
    counts = f"{len(found.quantities) - withheld} quantities"
    print(f"{rig}: {counts}; {withheld} more and {len(found.controls)} controls are commented out")
    print(f"{task}: {len(claims)} claims\nNext:")
    options = ["--namespace", namespace] * (namespace != "/") + [
        "--accept",
        "simulated",
    ] * simulated
    print(f"  {shlex.join(['cognizer', 'run', str(task), '--rig', str(rig), '--all', *options])}")
    return ExitStatus.OK
