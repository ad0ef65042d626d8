"""Values to command text and replies to values, for instruments that speak in lines."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import NUMBER, show_amount
from cognizer_ros.drivers.base import RefusedError

_SIGNED_NUMBER = re.compile(rf"[-+]?{NUMBER}")
_FORMAT = re.compile(r"\+?(?:0?[1-9][0-9]?)?(?:\.([0-9])f|(d))")
_SCPI_INFINITY = Decimal("9.9e37")
_COMMON_OVERLOAD = Decimal("1e9")


def is_number(text: str) -> bool:
    return bool(_SIGNED_NUMBER.fullmatch(text))


def show(line: bytes) -> str:
    return repr(line[:60])[1:] + ("…" if len(line) > 60 else "")


@dataclass(frozen=True)
class Template:
    """A command such as `CURR {value:.3f}`. Only a number can go into it."""

    text: str
    resolution: Decimal

    @classmethod
    def parse(cls, text: str) -> "Template":
        usage = "Write it like 'VOLT {value}', 'VOLT {value:.3f}' or 'DAC {value:d}'."
        try:
            parts = [part[1:] for part in string.Formatter().parse(text) if part[1] is not None]
        except ValueError:
            raise InputError(f"has an unmatched brace. {usage}") from None
        if len(parts) != 1 or parts[0][0] != "value" or parts[0][2]:
            raise InputError(f"should hold {{value}} once. {usage}")
        if not (spec := parts[0][1]):
            return cls(text, Decimal(0))
        if not (match := _FORMAT.fullmatch(spec)):
            raise InputError(f"has the unknown format '{spec}'. {usage}")
        return cls(text, Decimal(1).scaleb(-int(match[1] or 0)))

    def render(self, value: Decimal) -> str:
        value += 0  # no minus sign on zero
        if not self.resolution:
            return self.text.format(value=f"{value.normalize():f}")
        return self.text.format(value=int(value) if self.resolution == 1 else value)


@dataclass(frozen=True)
class ReplyFormat:
    unit: str
    choices: Mapping[str, str]
    """Each word, and how the instrument spells it."""
    limits: tuple[Decimal, Decimal] | None
    overloads: tuple[Decimal, ...]

    def parse(self, line: bytes, raw: bytes) -> Value:
        text = line.decode("ascii", errors="replace")
        if self.choices:
            for word, spelling in self.choices.items():
                if text in (spelling, f'"{spelling}"'):
                    return word
            expected = ", ".join(self.choices.values())
            raise RefusedError(f"garbled reply {show(line)}: not one of {expected}", raw)
        if not is_number(digits := text.removesuffix(self.unit).rstrip(" ")):
            raise RefusedError(f"garbled reply {show(line)}: not a number", raw)
        value = Decimal(digits)
        within_limits = self.limits and self.limits[0] <= value <= self.limits[1]
        # Some meters say exactly 1E+9 for overload. Only a stated range makes that a reading.
        suspicious = abs(value) == _COMMON_OVERLOAD and not within_limits
        if abs(value) >= _SCPI_INFINITY or value in self.overloads or suspicious:
            raise RefusedError(f"overload: the reply was {show(line)}", raw)
        if self.limits and not within_limits:
            raise RefusedError(f"{show_amount(value, self.unit)} is outside its range", raw)
        return value
