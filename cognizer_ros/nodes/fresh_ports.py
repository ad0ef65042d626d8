"""Keeps a new DDS participant off the ports of processes that were killed.

On one machine, Fast DDS peers go on writing to the shared memory that belonged to a port, so
whoever takes the port next hears nothing from them for about 5 s.
"""

import fcntl
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path

_SEARCHED, _MOST_HELD = 32, 8
"""Only the first ports of a domain are searched for peers, so the older ones are used again."""


@contextmanager
def abandoned_ports_held(domain: int) -> Iterator[None]:
    """A participant that is made meanwhile takes another."""
    with ExitStack() as stack:
        for _, port in sorted(_abandoned(domain))[-_MOST_HELD:]:
            holder = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            # Shared with our processes that start beside this one, since they may let go first.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            with suppress(OSError):  # a participant has taken it meanwhile
                holder.bind(("127.0.0.1", port))
        yield


def _abandoned(domain: int) -> Iterator[tuple[float, int]]:
    """With when each was taken. Its owner locks a file, and deletes that on leaving."""
    first = 7410 + 250 * domain  # as RTPS numbers them
    # By name: killed programs leave thousands of files there.
    for port, library in product(range(first, first + 2 * _SEARCHED, 2), ("fastdds", "fastrtps")):
        # Named for the port that carries data. The one before it, for discovery, decides.
        path = Path(f"/dev/shm/{library}_port{port + 1}_el")
        with suppress(OSError), path.open("rb", buffering=0) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            yield path.stat().st_mtime, port
