"""The rig file that `cognizer probe` writes."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cognizer_ros.drivers.serial.port import BY_ID
from cognizer_ros.drivers.serial.port_schema import PortSection
from cognizer_ros.drivers.serial.serial_number import split_identity
from cognizer_ros.scanning.probe import Finding

_HEAD = """\
# Drafted by `cognizer probe`. Give each quantity the name of what it is wired to.
# Controls are commented out. Narrow each range to what your board can bear, and add a 'settle'.
name: bench
devices:"""


def rig_text(findings: Mapping[str, Finding], profiles: Mapping[str, PortSection]) -> str:
    lines, taken = [_HEAD], set[str]()
    for port, finding in findings.items():
        name = stem = re.sub(r"\W", "_", finding.profile)
        while name in taken:
            name = f"{stem}_{len(taken) + 1}" if name == stem else f"{name}_"
        taken.add(name)
        lines.append(f"  {name}:  # {json.dumps(finding.identity[:80])}")
        lines += (f"    {line}" for line in _device(name, port, finding, profiles[finding.profile]))
    return "\n".join(lines) + "\n"


def _device(name: str, port: str, finding: Finding, profile: PortSection) -> Iterator[str]:
    yield f"profile: {finding.profile}"
    yield f"port: {json.dumps(stable_name(port), ensure_ascii=False)}"
    if finding.baud != profile.baud:
        yield f"baud: {finding.baud}"
    if finding.model:
        yield f'identify: {{query: "*IDN?", expect: {json.dumps(finding.model)}}}'
    if getattr(profile, "identify", None) and (number := split_identity(finding.identity)[1]):
        yield f"serial_number: {json.dumps(number)}"
    yield "observe:"
    yield from (f"  {name}_{quantity}: {quantity}" for quantity in profile.observe)
    routing = {control for keys in profile.observe.values() for control in keys.via}
    if controls := {
        control: keys for control, keys in profile.act.items() if control not in routing
    }:
        yield "act: {}  # to use the controls, replace this line with those below"
        yield "# act:"
    for control, keys in controls.items():
        limits = f", range: [{', '.join(keys.range)}]" if keys.range else ""
        yield f"#   {name}_{control}: {{from: {control}{limits}}}"


def stable_name(port: str) -> str:
    """Its name in by-id, which outlasts a change of socket."""
    device = Path(port).resolve()
    named = (str(link) for link in sorted(BY_ID.glob("*")) if link.resolve() == device)
    return next(named, str(Path(port).absolute()))
