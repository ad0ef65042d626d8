"""A netlist with faults in it, solved by ngspice."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from functools import lru_cache

from cognizer_ros.core.errors import DeviceError, require_known
from cognizer_ros.files.document import Document, read_text
from cognizer_ros.files.shipped import shipped

_PRINTED = re.compile(r"^(\S+) = ([-+0-9.e]+)$", re.MULTILINE)


def netlist(circuit: str, faults: Iterable[str]) -> str:
    if not shutil.which("ngspice"):
        raise DeviceError("this simulation needs ngspice on the PATH. Install it.")
    lines = read_text(shipped(f"hardware/circuits/{circuit}.cir")).splitlines()
    known = Document.load(shipped(f"hardware/circuits/{circuit}.faults.yaml")).data
    for fault in faults:
        require_known("fault", fault, known)
        part = known[fault].split()[:1]
        lines = [known[fault] if line.split()[:1] == part else line for line in lines]
    return "\n".join(lines)


@lru_cache(maxsize=256)
def solved(circuit: str, analysis: str) -> Mapping[str, float]:
    """What the commands of `analysis` print, by name."""
    deck = f"{circuit}\n.control\nset numdgt=9\n{analysis}\n.endc\n.end\n"
    done = subprocess.run(["ngspice", "-b", "-n"], input=deck, capture_output=True, text=True)
    # Its exit status says nothing of whether there was a solution.
    if not (found := _PRINTED.findall(done.stdout)):
        raise DeviceError(f"ngspice found no solution: {done.stderr.strip()[-300:]}")
    return {name: float(value) for name, value in found}
