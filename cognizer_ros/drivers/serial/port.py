"""The bytes of one serial port, whatever is spoken on it."""

import os
import select
import termios
from contextlib import suppress
from dataclasses import dataclass
from errno import EACCES, EAGAIN, ENOENT
from pathlib import Path

import serial

from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError, UnreachableError

BY_ID = Path("/dev/serial/by-id")
KEPT_BYTES = 4096
BITS_PER_BYTE = 11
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
    binary: bool = False
    """Whether a reply may hold any byte."""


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
                xonxoff=wiring.flow == "xonxoff",
                rtscts=wiring.flow == "rtscts",
                exclusive=True,
            )
            if parity != "N" and not wiring.binary:
                _mark_bad_parity(self._serial.fileno())
        except (OSError, ValueError, termios.error) as error:
            self.close()
            number = getattr(error, "errno", 0)
            advice = _ADVICE.get(number, f"cannot be opened: {error}")
            if number == ENOENT and (present := sorted(map(str, BY_ID.glob("*")))):
                advice += f" Plugged in: {', '.join(present)}."
            raise UnreachableError(f"{wiring.port} {advice}") from None

    def close(self) -> None:
        if self._serial is not None:
            opened, self._serial = self._serial, None
            self.losses += 1
            if self.wiring.flow != "none":  # closing waits up to 30 s for bytes that are held up
                with suppress(termios.error):
                    opened.reset_output_buffer()
            opened.close()

    def await_gap(self, deadline: Deadline) -> None:
        if self.wiring.gap_s:
            deadline.sleep(self.active_at + self.wiring.gap_s - deadline.clock.now())

    def send(self, data: bytes, deadline: Deadline) -> float:
        """Returns when to give up on a reply."""
        # pyserial's own write would spin through a stall, deaf to the deadline.
        left, give_up_at = data, deadline.clock.now() + self.wiring.timeout_s
        while left := left[self._write(left) :]:
            try:
                deadline.check(self.heard)
                if deadline.clock.now() >= give_up_at:
                    problem = f"took no command within {self.timeout}. Check 'flow' and the cable."
                    raise UnreachableError(f"{self.wiring.port} {problem}", self.heard)
            except RefusedError:
                self.close()  # half a command may be out, and nothing must be joined to it
                raise
            self._is_ready(select.POLLOUT, POLL_S)
        self.active_at = deadline.clock.now() + len(data) * BITS_PER_BYTE / self.wiring.baud
        return self.active_at + self.wiring.timeout_s

    def receive(self, deadline: Deadline, until: float = float("-inf")) -> bytes:
        """What has arrived. If nothing has, it waits a little, though not past `until`."""
        if (wait_s := min(POLL_S, until - deadline.clock.now())) > 0:
            deadline.check(self.heard)
        if not self._is_ready(select.POLLIN, max(0.0, wait_s)):
            return b""
        try:
            data = os.read(self._descriptor, KEPT_BYTES)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._failure(error.strerror) from None
        if not data:
            raise self._failure("it hung up, or another program reads it")
        self.heard, self.active_at = (self.heard + data)[:KEPT_BYTES], deadline.clock.now()
        return data

    @property
    def _descriptor(self) -> int:
        if self._serial is None:
            raise UnreachableError(f"{self.wiring.port} has been closed", self.heard)
        return self._serial.fileno()

    def _is_ready(self, event: int, wait_s: float) -> bool:
        """Not by `select`, as pyserial does it: that fails on a descriptor above 1023."""
        poller = select.poll()
        poller.register(self._descriptor, event)
        return bool(poller.poll(wait_s * 1000))

    def _write(self, data: bytes) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError as error:
            raise self._failure(error.strerror) from None

    def _failure(self, cause: str | None) -> UnreachableError:
        self.close()
        message = f"{self.wiring.port} failed ({cause}). Was it unplugged?"
        return UnreachableError(message, self.heard)


def _mark_bad_parity(descriptor: int) -> None:
    """pyserial sends parity but never checks it. Now FF 00 comes before a damaged byte."""
    flags, *others = termios.tcgetattr(descriptor)
    flags = flags & ~termios.IGNPAR | termios.INPCK | termios.PARMRK
    termios.tcsetattr(descriptor, termios.TCSANOW, [flags, *others])
