"""One quantity of a running source: its next fresh value or, in a watch, all since the last."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Generic

from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.inbox import Inbox, Item


@dataclass(frozen=True)
class Finding:
    value: Value
    raw: Callable[[], bytes]
    note: str = ""
    doubt: str = ""
    bulky: bool = False


Interpreter = Callable[[Item], Finding | RefusedError]
"""Returns the error where a later item may do, and raises it where the source is at fault."""


@dataclass
class _Watch(Generic[Item]):
    inbox: Inbox[Item]
    interpret: Interpreter[Item]
    words: set[str] = field(default_factory=set)
    low: Decimal = Decimal("inf")
    high: Decimal = Decimal("-inf")

    def sample(self, finding: Finding) -> Sample:
        """Of a stream of frames, those are kept that show a value not seen before."""
        value = finding.value
        if isinstance(value, str):
            is_new = value not in self.words
            self.words.add(value)
        else:
            is_new = not self.low <= value <= self.high
            self.low, self.high = min(self.low, value), max(self.high, value)
        raw = b"" if finding.bulky else finding.raw()
        frame = finding.raw if finding.bulky and is_new else None
        return Sample(value, raw, note=finding.note, doubt=finding.doubt, frame=frame)


class Follower(ABC, Generic[Item]):
    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._watches: dict[str, _Watch[Item]] = {}

    @abstractmethod
    def listen(self) -> Inbox[Item]: ...

    @abstractmethod
    def interpreter(self, occasion: Occasion) -> Interpreter[Item]:
        """For the items that come from now on."""

    @abstractmethod
    def silence(self) -> str | None:
        """Called before and while waiting. Says why nothing comes, or `None` if it is too early."""

    def forget(self) -> None:
        while self._watches:
            self._watches.popitem()[1].inbox.close()

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        if (watch := self._watches.get(occasion.watch)) is None:
            watch = _Watch(self.listen(), self.interpreter(occasion))
            if occasion.watch:
                self._watches[occasion.watch] = watch
        try:
            *earlier, last = self._findings(watch, deadline, every=bool(occasion.watch))
        finally:
            if not occasion.watch:
                watch.inbox.close()
        by_value = {finding.value: finding for finding in (*earlier, last)}
        told = by_value if isinstance(last.value, str) else {min(by_value), max(by_value)}
        passed_over = tuple(watch.sample(by_value[value]) for value in told if value != last.value)
        return replace(watch.sample(last), passed_over=passed_over)

    def _findings(self, watch: _Watch[Item], deadline: Deadline, *, every: bool) -> list[Finding]:
        give_up_at = time.monotonic() + self.timeout_s
        findings: list[Finding] = []
        objection: RefusedError | None = None
        while not findings:
            deadline.check()
            silence = self.silence()
            if time.monotonic() > give_up_at and (objection or silence):
                raise objection or RefusedError(f"no data in {self.timeout_s:g} s: {silence}")
            for item in watch.inbox.take():
                if isinstance(result := watch.interpret(item), RefusedError):
                    objection = result
                elif every:
                    findings.append(result)
                else:
                    return [result]
        return findings
