"""The far end of a serial line, on a pseudo-terminal."""

import os
import select
import threading
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Responder = Callable[[str], bytes | None]
_PATIENCE_S = 1.0


class PtyInstrument:
    """Handles one line at a time, in order, as an instrument does."""

    def __init__(self, port: Path, respond: Responder, end: bytes = b"\n") -> None:
        """With no `end`, what comes together is one command."""
        self.port, self.respond, self._end = port, respond, end
        # The near end stays open here too, or the line would hang up between clients.
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self._far, False)
        port.unlink(missing_ok=True)
        port.symlink_to(os.ttyname(self._near))
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, name=port.name, daemon=True)
        self._thread.start()

    def say(self, data: bytes) -> None:
        """What nobody reads is lost once the line's buffer is full."""
        while data and select.select([], [self._far], [], _PATIENCE_S)[1]:
            with suppress(BlockingIOError):
                data = data[os.write(self._far, data) :]

    def unplug(self) -> None:
        self._plugged = False
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _serve(self) -> None:
        pending = b""
        try:
            while self._plugged:
                line, end, rest = (
                    pending.partition(self._end) if self._end else (pending, pending, b"")
                )
                if end:
                    pending = rest
                    if reply := self.respond(line.decode(errors="replace").strip()):
                        self.say(reply)
                elif select.select([self._far], [], [], 0.02)[0]:
                    pending += os.read(self._far, 4096)
        finally:
            self.port.unlink(missing_ok=True)
            os.close(self._far)
            os.close(self._near)
