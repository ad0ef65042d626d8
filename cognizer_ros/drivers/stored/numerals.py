"""A number in a cell, as a spreadsheet of any locale writes it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.si import normalise, parse_amount

DecimalSign = Literal["point", "comma"]
_SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}"
_CELL = re.compile(
    rf"(?P<sign>[-+]?)(?P<digits>[0-9.,]+(?:[{_SPACERS}][0-9][0-9.,]*)*)"
    r"(?P<exponent>(?:[eE][-+]?[0-9]+)?) *(?P<unit>.*)"
)
_FORMS = {
    sign: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<mark>[{other}{_SPACERS}])[0-9]{{3}}"
        rf"(?:(?P=mark)[0-9]{{3}})*)(?:[{own}](?P<fraction>[0-9]*))?"
    )
    for sign, own, other in (("point", ".", ","), ("comma", ",", "."))
}


@dataclass(frozen=True)
class Notation:
    """What a file itself tells of the numbers in one column."""

    unit: str = ""
    """Of those that have none."""
    point_may_group: bool = False

    def amount(self, cell: str, unit: str, sign: DecimalSign | None) -> Decimal:
        """`sign` is the rig's word on it. Without that, a cell must have one meaning only."""
        if not (parts := _CELL.fullmatch(normalise(cell))):
            return parse_amount(cell, unit)
        readings = {
            each: re.sub("[^0-9]", "", form["whole"]) + "." + (form["fraction"] or "")
            for each in ([sign] if sign else _FORMS)
            if (form := _FORMS[each].fullmatch(parts["digits"]))
        }
        if not readings or "." in readings.values():
            raise InputError(f"'{cell}' is not a number{f' with a decimal {sign}' * bool(sign)}.")
        is_plain = "," not in parts["digits"] and not self.point_may_group
        if len({*readings.values()}) > 1 and not is_plain:
            meanings = " or ".join(digits.rstrip("0").rstrip(".") for digits in readings.values())
            fix = "Give the store 'decimal: point' or 'decimal: comma'."
            raise InputError(f"'{cell}' could be {meanings}. {fix}")
        number = parts["sign"] + next(iter(readings.values())).rstrip(".") + parts["exponent"]
        if parts["unit"] or not self.unit:
            return parse_amount(f"{number} {parts['unit'] or unit}".rstrip(), unit)
        with about(f"its column is in '{self.unit}'"):
            return parse_amount(f"{number} {self.unit}", unit)
