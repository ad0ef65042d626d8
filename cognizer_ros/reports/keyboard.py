"""A person at standard input."""

import os
import select
import sys
import termios
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import POLL_S
from cognizer_ros.drivers.person.question import Question

_INPUT, _LONGEST_LINE = 0, 65536


class Keyboard:
    def __init__(self) -> None:
        self.screen: Callable[[], AbstractContextManager[object]] = nullcontext
        """Keeps whatever else draws on the terminal out of the way."""
        self._pending = b""
        self._lock = threading.Lock()

    def answer(self, question: Question, is_withdrawn: Callable[[], bool]) -> str | None:
        hint = "/".join(question.choices) or question.unit
        parts = (question.problem, question.text, f"[{hint}]" if hint else "")
        with self.screen():
            return self.line(" ".join(filter(None, parts)), is_withdrawn)

    def line(self, prompt: str, give_up: Callable[[], bool]) -> str | None:
        """The next that is not blank, or `None` at the end of input."""
        prompt = printable(prompt, "?") + " "
        with self._lock:
            if is_typed := os.isatty(_INPUT):
                # What was typed or scanned ahead was not meant for this.
                termios.tcflush(_INPUT, termios.TCIFLUSH)
                self._pending = b""
            print(prompt, end="", file=sys.stderr, flush=True)
            while (line := self._next(give_up)) == "":
                print(prompt * is_typed, end="", file=sys.stderr, flush=True)
            if line is None or not is_typed:
                print(file=sys.stderr, flush=True)
            return line

    def _next(self, give_up: Callable[[], bool]) -> str | None:
        while b"\n" not in self._pending and len(self._pending) < _LONGEST_LINE:
            if give_up() or sys.stdin is None:  # if closed at the start, it is some other file now
                return None
            if select.select([_INPUT], [], [], POLL_S)[0]:
                if not (data := os.read(_INPUT, _LONGEST_LINE)) and not self._pending:
                    return None
                self._pending += data or b"\n"
        line, _, self._pending = self._pending.partition(b"\n")
        return line.decode("utf-8-sig", errors="replace").strip()
