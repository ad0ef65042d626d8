"""From a value to the text of its command."""

import re
import string
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.errors import InputError

_FORMAT = re.compile(r"\+?(?:0?[1-9][0-9]?)?(?:\.([0-9])f|(d))")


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
