"""Keeps a native library from choosing the command's exit status.

rcl and Fast DDS call `exit()` when they cannot start, with statuses that include 1.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_Handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@contextmanager
def overriding_native_exit(last_words: Callable[[], int]) -> Iterator[None]:
    """If `exit()` is called meanwhile, call `last_words` and end with the status that it returns."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):  # no other lets a handler be removed
        yield
        return
    is_armed = True

    def on_exit(_: int) -> None:
        if is_armed:
            os._exit(last_words())

    handler = _Handler(on_exit)
    libc["__cxa_atexit"](handler, None, handler)
    try:
        yield
    finally:
        is_armed = False
        libc["__cxa_finalize"](handler)  # removes it, or it would run once Python has ended
