"""From what a source holds to a value of its channel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import from_float, normalise, parse_unit, show_amount
from cognizer_ros.drivers.base import RefusedError

SI = "SI"
"""As the unit of a source: the SI unit of whatever the channel measures."""
_LARGEST, _LONGEST_TEXT = 1e30, 4096


@dataclass(frozen=True)
class Gauge:
    unit: str
    choices: Mapping[str, str]
    scale: Decimal = Decimal(1)
    limits: tuple[Decimal, Decimal] | None = None

    def value(self, held: object, native: str | None = None) -> Value:
        """`native` is the unit of `held`, where that is known and need not be the channel's."""
        if self.choices:
            return self._word(held)
        if not isinstance(held, bool | int | float):
            raise RefusedError(f"{_brief(held)} is not a number; give it 'choices' or 'text: true'")
        if math.isnan(held):
            raise RefusedError("not measured (NaN)")
        if abs(held) > _LARGEST:
            raise RefusedError(f"out of the sensor's range ({held})")
        number = from_float(float(held)) * self.scale
        if native is not None and self.unit:
            factor = Decimal(1) if native == SI else parse_unit(native).factor
            number = from_float(float(number * factor / parse_unit(self.unit).factor))
        if self.limits and not self.limits[0] <= number <= self.limits[1]:
            low, high, shown = (show_amount(n, self.unit) for n in (*self.limits, number))
            raise RefusedError(f"{shown} is outside the declared range of {low} to {high}")
        return number

    def _word(self, held: object) -> str:
        text = str(held).lower() if isinstance(held, bool) else str(held)
        if ANY_TEXT in self.choices:
            text = normalise(text)  # as the text of a check is
            if not text or not text.isprintable() or len(text) > _LONGEST_TEXT:
                raise RefusedError(f"{_brief(held)} is empty, too long, or not plain text")
            return text
        for word, spelled in self.choices.items():
            if spelled == text or (isinstance(held, bool) and spelled.lower() == text):
                return word
        raise RefusedError(f"{_brief(held)} is none of {', '.join(self.choices.values())}")


def _brief(held: object) -> str:
    shown = repr(held)
    return shown if len(shown) <= 60 else f"{shown[:60]}…"
