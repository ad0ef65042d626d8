"""Keeps a native library from choosing the command's exit status, or from withholding it.

rcl and Fast DDS call `exit()` when they cannot start, with statuses that include 1. Fast DDS can
also spin for ever as it shuts down, holding the GIL.
"""

import ctypes
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_Handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_SIGEV_THREAD = 2


class _TimerEvent(ctypes.Structure):
    """Linux's `struct sigevent`, for a timer that calls a function in a thread of its own."""

    _fields_ = (
        ("argument", ctypes.c_long),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("unused", ctypes.c_byte * 64),
    )


@contextmanager
def overriding_native_exit(last_words: Callable[[], int]) -> Iterator[None]:
    """If `exit()` is called meanwhile, call `last_words` and end with the status it returns."""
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


@contextmanager
def exiting_after(seconds: int, status: int) -> Iterator[None]:
    """End the process with `status` if the block lasts that long, even if it holds the GIL."""
    library, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    event = _TimerEvent(status, 0, _SIGEV_THREAD, ctypes.cast(library["_exit"], ctypes.c_void_p))
    if library.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer)):
        yield
        return
    library.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, seconds, 0), None)
    try:
        yield
    finally:
        library.timer_delete(timer)
