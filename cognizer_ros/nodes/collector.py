"""Keeps Python's garbage collector from walking a large task's objects over and over."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 100_000
_MANY_CLAIMS = 3000


def collect_after(claims: int) -> None:
    """A run is one web of cycles, which a large one must not leave beside what comes next."""
    if claims >= _MANY_CLAIMS:
        gc.collect()


@contextmanager
def collecting_seldom() -> Iterator[None]:
    first, *rest = gc.get_threshold()
    if not 0 < first < _ALLOCATIONS:  # another thread has seen to it, or the program has
        yield
        return
    gc.set_threshold(_ALLOCATIONS, *rest)
    try:
        yield
    finally:
        gc.set_threshold(first, *rest)


@contextmanager
def short_lived() -> Iterator[None]:
    """For a command. Walking all that it loads, as it loads and as it exits, frees nothing."""
    atexit.register(gc.freeze)
    with collecting_seldom():
        yield


def keep_what_is_loaded() -> None:
    """For a command, once it has started: no collection looks at that again."""
    gc.freeze()
