"""pymodbus on our port, so that a request has a deadline, keeps its bytes, and stays in step.

An RTU reply does not say which register it is of, so a late one would answer the next request.
As on a text line, the identity gets the two ends back in step.
"""

import logging
from collections.abc import Callable
from typing import Any

from pymodbus.client import ModbusSerialClient
from pymodbus.exceptions import ModbusException

from cognizer_ros.drivers.base import Deadline, RefusedError, UnreachableError
from cognizer_ros.drivers.serial.port import KEPT_BYTES, Port

logging.getLogger("pymodbus").addHandler(logging.NullHandler())  # its complaints become refusals

Request = Callable[[ModbusSerialClient], Any]
_EXCEPTIONS = {1: "illegal function", 2: "illegal address", 3: "illegal value", 4: "device failure"}
_EXCEPTION_FLAG, _LAST_READING_FUNCTION = 0x80, 4
_SHORTEST, _OF_A_WRITE = 5, 8


class ModbusLink(ModbusSerialClient):
    def __init__(self, port: Port) -> None:
        super().__init__(port.wiring.port, retries=0)
        self.line = port
        self.greeting: tuple[bytes, bytes] | None = None
        """The request for the identity, and its reply."""
        self.sent = b""
        self._deadline: Deadline
        self._give_up_at = 0.0
        self._in_step = True
        self._identities_owed = 0

    def restart(self, deadline: Deadline) -> None:
        """With no identity to ask yet, wait out any late reply."""
        quiet_at = deadline.clock.now() + (0.0 if self._in_step else self.line.wiring.timeout_s)
        while self.line.receive(deadline, quiet_at) or deadline.clock.now() < quiet_at:
            if deadline.clock.now() > quiet_at + self.line.wiring.timeout_s:
                break
        self.greeting, self._in_step, self._identities_owed = None, True, 0

    def poll(self, deadline: Deadline) -> None:
        if self.line.receive(deadline):
            self._in_step = False

    def call(self, request: Request, deadline: Deadline) -> Any:
        """The response. `line.heard` then has its frame."""
        line, self._deadline = self.line, deadline
        line.heard = b""
        line.await_gap(deadline)
        self.poll(deadline)
        if not self._in_step:
            self._synchronise(deadline)
        line.heard, self._in_step = b"", False
        try:
            response = request(self)
        except ModbusException:
            raise self._damaged() from None
        if line.heard[1] & ~_EXCEPTION_FLAG != self.sent[1] or line.receive(deadline):
            raise self._damaged()
        self._in_step = True
        if response.isError():
            meaning = _EXCEPTIONS.get(code := line.heard[2], f"exception {code}")
            raise RefusedError(f"it reports an error: {meaning}", line.heard)
        return response

    def distrust(self) -> None:
        self._in_step = False

    def connect(self) -> bool:
        return True

    def send(self, request: bytes, addr: Any = None) -> int:
        self.line.await_gap(self._deadline)
        self.sent, self._give_up_at = request, self.line.send(request, self._deadline)
        return len(request)

    def recv(self, size: int | None) -> bytes:
        """One frame, once. pymodbus asks again only if it could not use it."""
        line = self.line
        if line.heard:
            raise self._damaged()
        while len(line.heard) < _frame_size(line.heard):
            if self._deadline.clock.now() >= self._give_up_at:
                what = f"short frame {line.heard.hex(' ')}" if line.heard else "no reply"
                raise RefusedError(f"{what} within {line.timeout}", line.heard)
            line.receive(self._deadline, self._give_up_at)
        if len(line.heard) > _frame_size(line.heard):
            raise self._damaged()
        return line.heard

    def _damaged(self) -> RefusedError:
        heard = self.line.heard
        return RefusedError(f"damaged or foreign frame {heard[:20].hex(' ')}", heard)

    def _synchronise(self, deadline: Deadline) -> None:
        line = self.line
        if not self.greeting:
            problem = "is out of step, and has no 'identify' to recover with"
            raise UnreachableError(f"{line.wiring.port} {problem}")
        request, identity = self.greeting
        self.send(request)
        self._identities_owed += 1
        came = b""
        while not (came.endswith(identity) and came.count(identity) >= self._identities_owed):
            if deadline.clock.now() >= self._give_up_at:
                break
            came = (came + line.receive(deadline, self._give_up_at))[-KEPT_BYTES:]
        if not came.endswith(identity):
            problem = f"did not give its identity within {line.timeout}"
            raise UnreachableError(f"{line.wiring.port} {problem}", line.heard)
        self._identities_owed = 0


def _frame_size(start: bytes) -> int:
    if len(start) < _SHORTEST or start[1] & _EXCEPTION_FLAG:
        return _SHORTEST
    return _SHORTEST + start[2] if start[1] <= _LAST_READING_FUNCTION else _OF_A_WRITE
