"""Keeps a process that replaces a killed one off that one's DDS ports.

On one machine, Fast DDS peers go on writing to the shared memory that belonged to a port, so
whoever takes the port next is not heard for about 5 s.
"""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_SKIPPED = 4
_PARTICIPANTS = 120


@contextmanager
def first_free_ports_held(domain: int) -> Iterator[None]:
    """A participant that is made meanwhile takes a later one."""
    first = 7410 + 250 * domain  # as RTPS numbers them
    with ExitStack() as stack:
        held = 0
        for port in range(first, min(first + 2 * _PARTICIPANTS, 2**16), 2):
            with suppress(OSError):
                stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
                held += 1
            if held == _SKIPPED:
                break
        yield
