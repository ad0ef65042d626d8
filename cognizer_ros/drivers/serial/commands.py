"""From a value to the text of its command."""

import re
import string
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.errors import InputError

_FORMAT = re.compile(r"\+?(?:0?[1-9][0-9]?)?(?:\.([0-9])f|d)")
_MOST_DECIMALS = 30
"""1e-300 written out would overrun an instrument's input buffer."""


@dataclass(frozen=True)
class Template:
    """A command such as `CURR {value:.3f}`. Only a number can go into it."""

    before: str
    spec: str
    after: str
    resolution: Decimal

    @classmethod
    def parse(cls, text: str) -> "Template":
        usage = "Write it like 'VOLT {value}', 'VOLT {value:.3f}' or 'DAC {value:d}'."
        try:
            parts = [*string.Formatter().parse(text)]
        except ValueError:
            raise InputError(f"has an unmatched brace. {usage}") from None
        places = [at for at, part in enumerate(parts) if part[1] is not None]
        if len(places) != 1 or parts[places[0]][1::2] != ("value", None):
            raise InputError(f"should hold {{value}} once. {usage}")
        texts, end = [part[0] for part in parts], places[0] + 1
        before, after = "".join(texts[:end]), "".join(texts[end:])
        if not (spec := parts[places[0]][2]):
            return cls(before, "", after, Decimal(0))
        if not (match := _FORMAT.fullmatch(spec)):
            raise InputError(f"has the unknown format '{spec}'. {usage}")
        return cls(before, spec.replace("d", ".0f"), after, Decimal(1).scaleb(-int(match[1] or 0)))

    def render(self, value: Decimal) -> str:
        value = Decimal(f"{value:.{_MOST_DECIMALS}f}") + 0  # the sum has no minus sign on zero
        number = format(value, self.spec) if self.spec else f"{value.normalize():f}"
        return f"{self.before}{number}{self.after}"
