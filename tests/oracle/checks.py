"""Checks as data, which can be written into a task and evaluated over ranges of values.

A number is given as `(low, high)` and a word as a set. `holds` returns True or False if every
value in those ranges agrees, and None otherwise.
"""

import math
from dataclasses import dataclass

TOTALS = ("spread", "min", "max")


def amount(value, unit):
    """Return a setting or a limit as a task file spells it."""
    return value if isinstance(value, str) else f"{round(value, 4) + 0:g} {unit}".strip()


def hull(values):
    """Return the range that covers these values."""
    return set(values) if isinstance(values[0], str) else (min(values), max(values))


def both(answers):
    answers = list(answers)
    return False if False in answers else None if None in answers else True


def negated(answer):
    return None if answer is None else not answer


@dataclass(frozen=True)
class Term:
    """A number to compare. `form` is value, change, power or one of `TOTALS`."""

    quantity: str
    unit: str
    form: str = "value"

    @property
    def quantities(self):
        return ("vin", "iin") if self.form == "power" else (self.quantity,)

    def __str__(self):
        if self.form in TOTALS:
            return f"{self.form}({self.quantity})"
        if self.form == "change":
            return f"{self.quantity} - before({self.quantity})"
        return "power" if self.form == "power" else self.quantity

    def range(self, seen):
        """`seen` has each quantity, and may have `before` and the `points` of a sweep."""
        if any(quantity not in seen for quantity in self.quantities):
            return -math.inf, math.inf
        if self.form == "power":
            return hull([volts * amps for volts in seen["vin"] for amps in seen["iin"]])
        low, high = seen[self.quantity]
        if self.form == "change":
            old_low, old_high = seen["before"][self.quantity]
            return low - old_high, high - old_low
        if self.form in TOTALS:
            lows, highs = zip(*(point[self.quantity] for point in seen["points"]), strict=True)
            return {
                "min": (min(lows), min(highs)),
                "max": (max(lows), max(highs)),
                "spread": (max(0, max(lows) - min(highs)), max(highs) - min(lows)),
            }[self.form]
        return low, high


@dataclass(frozen=True)
class Band:
    term: Term
    low: float = -math.inf
    high: float = math.inf

    @property
    def terms(self):
        return (self.term,)

    @property
    def quantities(self):
        return self.term.quantities

    def __str__(self):
        low, high = (amount(end, self.term.unit) for end in (self.low, self.high))
        if self.high == math.inf:
            return f"{self.term} >= {low}"
        return (
            f"{self.term} <= {high}" if self.low == -math.inf else f"{low} <= {self.term} <= {high}"
        )

    def holds(self, seen):
        low, high = self.term.range(seen)
        if high < self.low or low > self.high:
            return False
        return True if self.low <= low and high <= self.high else None


@dataclass(frozen=True)
class Word:
    quantity: str
    word: str
    terms = ()

    @property
    def quantities(self):
        return (self.quantity,)

    def __str__(self):
        return f'{self.quantity} == "{self.word}"'

    def holds(self, seen):
        words = seen.get(self.quantity)
        if words is None:
            return None
        return False if self.word not in words else True if len(words) == 1 else None


@dataclass(frozen=True)
class Joined:
    joint: str
    parts: tuple

    @property
    def terms(self):
        return tuple(term for part in self.parts for term in part.terms)

    @property
    def quantities(self):
        return tuple({quantity: None for part in self.parts for quantity in part.quantities})

    def __str__(self):
        return f" {self.joint} ".join(f"({part})" for part in self.parts)

    def holds(self, seen):
        answers = [part.holds(seen) for part in self.parts]
        return both(answers) if self.joint == "and" else negated(both(map(negated, answers)))
