"""The values that one quantity takes in the block of a recording that is at hand."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import sub
from typing import Any, NamedTuple

from cognizer_ros.core.checks.check import Operand, operand
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES

NEVER = 2**64


@dataclass(frozen=True)
class NoValue:
    reason: str
    is_silence: bool = False
    """It lasts, and is not about one message."""


NOT_YET = NoValue("its first message had yet to come")


class Entry(NamedTuple):
    """It outlives its block."""

    held: Any
    time: int
    raw: bytes


class Span(NamedTuple):
    """All that a track's values in a stretch allow, and the least and greatest that it held."""

    operand: Operand
    least: Any
    greatest: Any


class Track:
    """A value stands until the next, for no longer than the device's timeout.

    A moment is a message or a timeout. Those of a block are numbered from 0, and entry 0 is the
    one that was in force before them. An entry holds a `NoValue`, or what `value` makes a value
    of. That keeps the order of numbers or reverses it, so only a stretch's extremes need it.
    """

    def __init__(self, channel: Channel, timeout_s: float, start: int) -> None:
        self.channel, self.timeout_s, self.timeout = channel, timeout_s, round(timeout_s * 1e9)
        self.due = start + self.timeout
        """When to `expire`."""
        self.note = ""
        self.longest_gap = 0
        self.moments: list[int] = [-1]
        self._held: list[Any] = [NOT_YET]
        self._times, self._raws = [start], [b""]
        self._holes = [0]
        self._spans: dict[tuple[int, int], Span | NoValue | None] = {}
        self._operands: dict[Any, Operand] = {}

    def value(self, held: Any) -> Value:
        """May raise `RefusedError`."""
        value: Value = held
        return value

    def kept(self, raw: bytes) -> bytes:
        """What the ledger is to have of a message."""
        return raw if len(raw) <= BULKY_BYTES else b""

    def expire(self, moment: int, time: int) -> None:
        raise NotImplementedError

    def close(self, time: int) -> None:
        """The recording ends then. It may ask to `expire` once more."""

    def add(self, moment: int, time: int, raw: bytes, held: Any) -> None:
        if held.__class__ is NoValue:
            self._holes.append(len(self._held))
        self.moments.append(moment)
        self._held.append(held)
        self._times.append(time)
        self._raws.append(raw)

    def give_up(self, reason: str) -> None:
        """Before the first block."""
        self._held[0], self.due = NoValue(reason, is_silence=True), NEVER

    def turn(self) -> None:
        """On to the next block."""
        times = self._times[self._held[0] is NOT_YET :]
        gaps = map(sub, times[1:], times)
        self.longest_gap = max(self.longest_gap, max(gaps, default=0))
        for entries in (self._held, self._times, self._raws):
            del entries[:-1]
        self.moments, self._holes = [-1], [0] if isinstance(self._held[0], NoValue) else []
        self._spans.clear()
        self._operands.clear()

    def index_at(self, moment: int) -> int:
        return bisect_right(self.moments, moment) - 1

    def entry(self, index: int) -> Entry:
        return Entry(self._held[index], self._times[index], self._raws[index])

    def first_with(self, held: Any, start: int) -> Entry:
        return self.entry(self._held.index(held, start))

    def span(self, first: int, last: int) -> Span | NoValue | None:
        """Of these entries and those between. `None` if they have no one span."""
        if (first, last) not in self._spans:
            try:
                self._spans[first, last] = self._span(first, last)
            except RefusedError as error:
                self._spans[first, last] = NoValue(str(error)) if first == last else None
        return self._spans[first, last]

    def operand(self, held: Any) -> Operand:
        if (found := self._operands.get(held)) is None:
            value, channel = self.value(held), self.channel
            found = self._operands[held] = operand(value, channel.unit, channel.error(value))
        return found

    def _span(self, first: int, last: int) -> Span | NoValue | None:
        held = self._held[first : last + 1]
        if holes := bisect_right(self._holes, last) - bisect_left(self._holes, first):
            is_one_lack = holes == len(held) and (held[0] is not NOT_YET or holes == 1)
            return held[0] if is_one_lack else None
        least, greatest = min(held), max(held)
        low, high = self.operand(least), self.operand(greatest)
        if isinstance(low, Interval) and isinstance(high, Interval):
            return Span(low.hull(high), least, greatest)
        return Span(low, least, greatest) if least == greatest else None
