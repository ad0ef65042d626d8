"""Repeats a call until it is answered. A device carries it out once, by its request id.

DDS resends lost packets, but drops an answer to a client that the server has not quite discovered.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_LEAST_WAIT_S, _SHARE_OF_AGE = 0.5, 0.25
_Deliver = Callable[[Any], None]


@dataclass
class _Open:
    ask: Callable[[_Deliver], None]
    began_at: float
    due_at: float


class Retries:
    """Answers may come on another thread."""

    def __init__(self) -> None:
        self._open: dict[_Deliver, _Open] = {}

    def start(self, ask: Callable[[_Deliver], None], deliver: _Deliver) -> None:
        """Only the first answer is delivered."""

        def hear(answer: object) -> None:
            if self._open.pop(hear, None):
                deliver(answer)

        self._open[hear] = _Open(ask, now := time.monotonic(), now + _LEAST_WAIT_S)
        ask(hear)

    def repeat_overdue(self) -> None:
        """Ever less often, since a slow answer looks the same as a lost one."""
        now = time.monotonic()
        for hear, call in self._open.copy().items():
            if call.due_at <= now:
                call.due_at = now + max(_LEAST_WAIT_S, _SHARE_OF_AGE * (now - call.began_at))
                call.ask(hear)
