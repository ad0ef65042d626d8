"""The signals that ask a process to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TEARDOWN_S = 4


def end_soon() -> None:
    """Have the kernel end this process if leaving ROS hangs. Call it once nothing is at stake."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_TEARDOWN_S)


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields whether one has come. It interrupts nothing, so making safe runs to its end."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
