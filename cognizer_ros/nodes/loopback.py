"""Keeps other machines from a DDS participant.

The discovery range LOCALHOST only stops it from calling out. It still listens on every interface,
and serves whoever names this machine in ROS_STATIC_PEERS. A Fast DDS profile could prevent that,
but holds for the whole process: also for the node on a robot's graph, and for the caller's own.
"""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.nodes.network import NETWORK

_INTERNET = (socket.AF_INET, socket.AF_INET6)


@contextmanager
def listening_on_loopback(domain: int) -> Iterator[None]:
    """For the participant that is made meanwhile."""
    earlier = _sockets()
    yield
    # Fast DDS takes a few below those of RTPS, whatever the domain. Its other sockets only send.
    ports = {*range(7000, 7400), *range(first := 7400 + 250 * domain, first + 250)}
    for descriptor, _ in _sockets() - earlier:
        with suppress(OSError), socket.socket(fileno=socket.dup(descriptor)) as opened:
            is_udp = opened.type == socket.SOCK_DGRAM and opened.family in _INTERNET
            if is_udp and opened.getsockname()[1] in ports:
                _confine(opened)


def _confine(listener: socket.socket) -> None:
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    except OSError as error:
        raise DeviceError(
            f"the nodes cannot be kept to this machine, which takes Linux 5.7 or root: {error}. "
            f"To run them open to the network, set {NETWORK}=1."
        ) from None


def _sockets() -> set[tuple[int, str]]:
    """Each with its inode, since a descriptor's number is used again."""
    found = set()
    for path in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # closed meanwhile
            if (target := str(path.readlink())).startswith("socket:"):
                found.add((int(path.name), target))
    return found
