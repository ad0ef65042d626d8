"""`cognizer probe`."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cognizer_ros.cli.saving import require_new, save_new
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.drivers.serial.port_schema import PortSection
from cognizer_ros.files.profile_file import read_profile, shipped_profiles
from cognizer_ros.scanning.drafting import rig_text
from cognizer_ros.scanning.probe import Finding, identify


def probe_to_rig(ports: Sequence[str], baud: int | None, out: Path | None) -> int:
    require_new(out, "--out")
    sections = {name: read_profile(path)[1] for name, path in shipped_profiles().items()}
    profiles = {name: each for name, each in sections.items() if isinstance(each, PortSection)}

    def look(port: str) -> Finding | str:
        try:
            return identify(port, profiles, baud) or f"{port}: nothing known answered. Try --baud."
        except DeviceError as error:
            return str(error)

    distinct = [*{os.path.realpath(port): port for port in ports}.values()]
    findings = {}
    with ThreadPoolExecutor(len(distinct)) as pool:
        for port, found in zip(distinct, pool.map(look, distinct), strict=True):
            if isinstance(found, Finding):
                findings[port], found = found, f"{port}: {found.profile} ({found.identity[:80]})"
            print(found, file=sys.stderr, flush=True)
    if not findings:
        raise DeviceError("no instrument was identified")
    text = rig_text(findings, profiles)
    if out:
        save_new(out, text)
    else:
        print(text, end="")
    return ExitStatus.OK if len(findings) == len(distinct) else ExitStatus.INCONCLUSIVE
