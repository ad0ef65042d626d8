"""Closed intervals, and comparisons that may be undecided."""

from dataclasses import dataclass
from decimal import Decimal

Truth = bool | None
"""True, false, or `None` for "cannot tell"."""


def negate(truth: Truth) -> Truth:
    return None if truth is None else not truth


@dataclass(frozen=True, slots=True)
class Interval:
    low: Decimal
    high: Decimal

    @classmethod
    def around(cls, value: Decimal, error: Decimal = Decimal(0)) -> "Interval":
        return cls(value - error, value + error)

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __truediv__(self, other: "Interval") -> "Interval | None":
        if other.low <= 0 <= other.high:
            return None
        corners = [a / b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, -self.high, Decimal(0)), max(-self.low, self.high))

    def lesser(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), min(self.high, other.high))

    def greater(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), max(self.high, other.high))

    def hull(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def overlap(self, other: "Interval") -> "Interval | None":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high) if low <= high else None

    def is_below(self, other: "Interval") -> Truth:
        if self.high < other.low:
            return True
        return False if self.low >= other.high else None

    def equals(self, other: "Interval") -> Truth:
        if self.overlap(other) is None:
            return False
        return True if self.low == self.high == other.low == other.high else None
