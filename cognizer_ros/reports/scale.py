"""From values to places on a chart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: float = 0.0
    end: float = 100.0

    @classmethod
    def around(
        cls, values: Iterable[float | None], padding: float, start: float = 0.0, end: float = 100.0
    ) -> "Scale":
        """`padding` is on each side, as a share of their range."""
        known = [value for value in values if value is not None]
        low, high = min(known), max(known)
        spread = high - low
        room = spread * padding if spread > 1e-12 * abs(high) else (abs(high) or 1.0) * 0.1
        return cls(low - room, high + room, start, end)

    def __call__(self, value: float) -> float:
        share = min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))
        return round(self.start + share * (self.end - self.start), 2)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values, each as its place and its label."""
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self(count * step), _label(count * step)) for count in counts]

    def between(self, floor: float | None, ceiling: float | None) -> tuple[float, float]:
        """The places of two limits. One that is absent is off the scale."""
        return (
            self.start if floor is None else self(floor),
            self.end if ceiling is None else self(ceiling),
        )


def _label(value: float) -> str:
    plain = f"{value:.10g}"
    return (
        min(plain, f"{Decimal(plain).normalize():e}".replace("+", ""), key=len)
        if len(plain) > 6
        else plain
    )
