"""Numbers that an instrument sends which are no measurement."""

from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.si import show_amount
from cognizer_ros.drivers.base import RefusedError

_SCPI_INFINITY, _SCPI_NOT_A_NUMBER = Decimal("9.9e37"), Decimal("9.91e37")
_COMMON_OVERLOAD = Decimal("1e9")


@dataclass(frozen=True)
class Bounds:
    unit: str = ""
    limits: tuple[Decimal, Decimal] | None = None
    overloads: tuple[Decimal, ...] = ()

    def measured(self, value: Decimal, as_sent: Decimal) -> Decimal:
        """`value` is `as_sent` in its channel's unit."""
        if abs(as_sent) == _SCPI_NOT_A_NUMBER:
            raise RefusedError(f"not measured: it sent {as_sent}")
        within_limits = self.limits and self.limits[0] <= value <= self.limits[1]
        # Some meters say exactly 1E+9 for overload. Only a stated range makes that a reading.
        suspicious = abs(as_sent) == _COMMON_OVERLOAD and not within_limits
        if abs(as_sent) >= _SCPI_INFINITY or as_sent in self.overloads or suspicious:
            raise RefusedError(f"{'negative ' * (as_sent < 0)}overload: it sent {as_sent}")
        if self.limits and not within_limits:
            raise RefusedError(f"{show_amount(value, self.unit)} is outside its range")
        return value
