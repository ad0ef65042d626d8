"""The far end of a serial line, on a pseudo-terminal."""

import os
import select
import threading
import tty
from collections.abc import Callable
from pathlib import Path

Responder = Callable[[str], bytes | None]


class PtyInstrument:
    """Handles one line at a time, in order, as an instrument does."""

    def __init__(self, port: Path, respond: Responder) -> None:
        self.port, self.respond = port, respond
        # The near end stays open here too, or the line would hang up between clients.
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        port.unlink(missing_ok=True)
        port.symlink_to(os.ttyname(self._near))
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, name=port.name, daemon=True)
        self._thread.start()

    def say(self, data: bytes) -> None:
        os.write(self._far, data)

    def unplug(self) -> None:
        self._plugged = False
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _serve(self) -> None:
        pending = b""
        try:
            while self._plugged:
                line, end, rest = pending.partition(b"\n")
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
