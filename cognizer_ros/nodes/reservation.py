"""Keeps two rigs on this machine from commanding one robot, as a serial port's lock does a bench.

Each run with a rig has device nodes of its own, so their leases know nothing of each other.
"""

import hashlib
import os
import socket
from collections.abc import Iterable
from contextlib import ExitStack


def reserve(names: Iterable[str], held: ExitStack) -> str | None:
    """Until `held` is closed or the process dies. Returns why not."""
    domain = int(os.environ.get("ROS_DOMAIN_ID") or 0)
    for name in sorted(names):
        digest = hashlib.sha256(f"{domain}{name}".encode()).hexdigest()
        try:
            held.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0cognizer/{digest}")
        except OSError:
            return f"{name} is leased to another run on this machine"
    return None
