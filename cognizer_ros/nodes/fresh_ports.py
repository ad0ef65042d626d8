"""Keeps a new DDS participant off the ports of processes that were killed.

On one machine, Fast DDS peers go on writing to the shared memory that belonged to a port, so
whoever takes the port next hears nothing from them for about 5 s.
"""

import fcntl
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_MOST_HELD = 8
"""Only the first 32 ports of a domain are searched for peers, so the older ones are used again."""


@contextmanager
def abandoned_ports_held(domain: int) -> Iterator[None]:
    """A participant that is made meanwhile takes another."""
    with ExitStack() as stack:
        for _, port in sorted(_abandoned(domain))[-_MOST_HELD:]:
            with suppress(OSError):  # another process of ours holds it already
                stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
        yield


def _abandoned(domain: int) -> Iterator[tuple[float, int]]:
    """With when each was taken. Its owner locks a file, and deletes that on leaving."""
    first = 7410 + 250 * domain  # as RTPS numbers them
    for path in Path("/dev/shm").glob("fast*_port*_el"):
        with suppress(OSError, ValueError), path.open() as lock:
            # Named for the port that carries data. The one before it, for discovery, decides.
            port = int(path.name.removesuffix("_el").rpartition("_port")[2]) - 1
            if port in range(first, first + 240, 2):
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                yield path.stat().st_mtime, port
