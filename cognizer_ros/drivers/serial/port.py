"""The bytes of one serial port, whatever is spoken on it."""

import os
import select
import termios
from dataclasses import dataclass
from errno import EACCES, EAGAIN, ENOENT
from pathlib import Path

import serial

from cognizer_ros.drivers.base import POLL_S, Deadline, UnreachableError

BY_ID = Path("/dev/serial/by-id")
KEPT_BYTES = 4096
_BITS_PER_BYTE = 11
_ADVICE = {
    ENOENT: "does not exist. Is the instrument plugged in, and is that its port?",
    EACCES: "may not be opened by this user. Is the user in the 'dialout' group?",
    EAGAIN: "is in use by another program. If that is `cognizer up`, run without --rig.",
}


def show(data: bytes) -> str:
    return repr(data[:60])[1:] + ("…" if len(data) > 60 else "")


@dataclass(frozen=True)
class Wiring:
    port: str
    baud: int
    framing: str
    flow: str
    timeout_s: float
    gap_s: float


class Port:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.heard = b""
        """What has arrived since its user last emptied this, as it came."""
        self.losses = 0
        self.active_at = float("-inf")
        """When the last byte went by, in either direction."""
        self._serial: serial.Serial | None = None

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    @property
    def timeout(self) -> str:
        return f"{self.wiring.timeout_s:g} s"

    def open(self) -> None:
        """A link, as in /dev/serial/by-id, is followed anew each time."""
        wiring = self.wiring
        bits, parity, stop_bits = tuple(wiring.framing)
        try:
            self._serial = serial.Serial(
                wiring.port,
                wiring.baud,
                int(bits),
                parity,
                int(stop_bits),
                timeout=0,
                xonxoff=wiring.flow == "xonxoff",
                rtscts=wiring.flow == "rtscts",
                write_timeout=wiring.timeout_s,
                exclusive=True,
            )
        except (OSError, ValueError, termios.error) as error:
            number = getattr(error, "errno", 0)
            advice = _ADVICE.get(number, f"cannot be opened: {error}")
            if number == ENOENT and (present := sorted(map(str, BY_ID.glob("*")))):
                advice += f" Plugged in: {', '.join(present)}."
            raise UnreachableError(f"{wiring.port} {advice}") from None

    def close(self) -> None:
        if self._serial is not None:
            opened, self._serial = self._serial, None
            self.losses += 1
            opened.close()

    def await_gap(self, deadline: Deadline) -> None:
        if self.wiring.gap_s:
            deadline.sleep(self.active_at + self.wiring.gap_s - deadline.clock.now())

    def send(self, data: bytes, deadline: Deadline) -> float:
        """Returns when to give up on a reply."""
        assert self._serial is not None
        try:
            self._serial.write(data)
        except (OSError, termios.error) as error:  # pyserial's own errors are OSErrors
            raise self._failure(error) from None
        self.active_at = deadline.clock.now() + len(data) * _BITS_PER_BYTE / self.wiring.baud
        return self.active_at + self.wiring.timeout_s

    def receive(self, deadline: Deadline, until: float = float("-inf")) -> bytes:
        """What has arrived. If nothing has, it waits a little, though not past `until`."""
        assert self._serial is not None
        if (wait_s := min(POLL_S, until - deadline.clock.now())) > 0:
            deadline.check(self.heard)
        try:
            if not select.select([self._serial], [], [], max(0.0, wait_s))[0]:
                return b""
            data = self._serial.read(KEPT_BYTES)
        except (OSError, termios.error) as error:
            raise self._failure(error) from None
        self.heard, self.active_at = (self.heard + data)[:KEPT_BYTES], deadline.clock.now()
        return data

    def _failure(self, error: Exception) -> UnreachableError:
        self.close()
        cause = os.strerror(error.args[0]) if isinstance(error.args[0], int) else error
        message = f"{self.wiring.port} failed ({cause}). Was it unplugged?"
        return UnreachableError(message, self.heard)
