"""Who is at work in a store: which runs are going on, and whose turn it is to write.

A live run holds a lock on one byte of its store's folder, chosen by its id. The kernel drops the
lock when the process dies, so no process id is trusted and nothing is left to clean up.
"""

import fcntl
import hashlib
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FLOCK = struct.Struct("hhqqi4x")
_POLL_S = 0.001


class Presence:
    """Locks of an open file, since those of a process go when it closes any other descriptor."""

    def __init__(self, store: Path) -> None:
        self._folder = os.open(store, os.O_RDONLY)

    def close(self) -> None:
        os.close(self._folder)

    def enter(self, run: str) -> None:
        fcntl.fcntl(self._folder, fcntl.F_OFD_SETLK, _lock(fcntl.F_RDLCK, run))

    def leave(self, run: str) -> None:
        fcntl.fcntl(self._folder, fcntl.F_OFD_SETLK, _lock(fcntl.F_UNLCK, run))

    @contextmanager
    def turn(self, patience_s: float) -> Iterator[None]:
        """SQLite's own locks do not do: it does not wait for them to change the journal mode, and
        before 3.51.3 a checkpoint can lose what another connection writes at that instant."""
        give_up_at = time.monotonic() + patience_s
        while True:
            try:
                fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > give_up_at:  # its holder may be frozen
                    raise TimeoutError("database is locked") from None
                time.sleep(_POLL_S)
        try:
            yield
        finally:
            fcntl.flock(self._folder, fcntl.LOCK_UN)

    def is_live(self, run: str) -> bool:
        """Of a run that another `Presence` entered, in this process or any other."""
        blocking = fcntl.fcntl(self._folder, fcntl.F_OFD_GETLK, _lock(fcntl.F_WRLCK, run))
        return bool(_FLOCK.unpack(blocking)[0] != fcntl.F_UNLCK)


def _lock(kind: int, run: str) -> bytes:
    offset = int.from_bytes(hashlib.sha256(run.encode()).digest()[:7], "big")
    return _FLOCK.pack(kind, os.SEEK_SET, offset, 1, 0)
