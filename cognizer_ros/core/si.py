"""Units of measure, from a closed table, and numbers that carry them.

Numbers are decimal, so that a reading of 3.366 V is exactly on the limit of 3.3 V + 2 %.
"""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from cognizer_ros.core.errors import InputError, suggest

Dimension = tuple[int, ...]

# Angle is a dimension, so rpm never passes for Hz. degC is apart from K because only the reader
# knows whether 20 K means a temperature or a rise.
_BASES = ("m", "kg", "s", "A", "K", "degC", "rad", "lx", "dB", "op")
NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_LARGEST = Decimal("1e30")


def _dimension(**powers: int) -> Dimension:
    return tuple(powers.get(base, 0) for base in _BASES)


DIMENSIONLESS = _dimension()
_TURN = Decimal(repr(math.tau))
_PASCAL = _dimension(kg=1, m=-1, s=-2)
_JOULE = _dimension(kg=1, m=2, s=-2)
_OHM = _dimension(kg=1, m=2, s=-3, A=-2)

_PREFIXES = {"p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12}
_PREFIXABLE: dict[str, tuple[Decimal | int | str, Dimension]] = {
    "m": (1, _dimension(m=1)),
    "g": ("0.001", _dimension(kg=1)),
    "s": (1, _dimension(s=1)),
    "A": (1, _dimension(A=1)),
    "K": (1, _dimension(K=1)),
    "rad": (1, _dimension(rad=1)),
    "lx": (1, _dimension(lx=1)),
    "Hz": (1, _dimension(s=-1)),
    "OPS": (1, _dimension(op=1, s=-1)),
    "N": (1, _dimension(kg=1, m=1, s=-2)),
    "Pa": (1, _PASCAL),
    "bar": (100_000, _PASCAL),
    "J": (1, _JOULE),
    "Nm": (1, _JOULE),
    "Wh": (3600, _JOULE),
    "W": (1, _dimension(kg=1, m=2, s=-3)),
    "C": (1, _dimension(A=1, s=1)),
    "Ah": (3600, _dimension(A=1, s=1)),
    "V": (1, _dimension(kg=1, m=2, s=-3, A=-1)),
    "ohm": (1, _OHM),
    "Ohm": (1, _OHM),
    "Ω": (1, _OHM),
    "S": (1, _dimension(kg=-1, m=-2, s=3, A=2)),
    "F": (1, _dimension(kg=-1, m=-2, s=4, A=2)),
    "H": (1, _dimension(kg=1, m=2, s=-2, A=-2)),
    "T": (1, _dimension(kg=1, s=-2, A=-1)),
    "L": ("0.001", _dimension(m=3)),
}
_PLAIN: dict[str, tuple[Decimal | int | str, Dimension]] = {
    "cm": ("0.01", _dimension(m=1)),
    "hPa": (100, _PASCAL),
    "min": (60, _dimension(s=1)),
    "h": (3600, _dimension(s=1)),
    **dict.fromkeys(("day", "days"), (86_400, _dimension(s=1))),
    "degC": (1, _dimension(degC=1)),
    "°C": (1, _dimension(degC=1)),
    "deg": (_TURN / 360, _dimension(rad=1)),
    "°": (_TURN / 360, _dimension(rad=1)),
    "rpm": (_TURN / 60, _dimension(rad=1, s=-1)),
    "dB": (1, _dimension(dB=1)),
    "op": (1, _dimension(op=1)),
    "%": ("0.01", DIMENSIONLESS),
    "ppm": ("0.000001", DIMENSIONLESS),
}
_TABLE = {
    **{
        prefix + symbol: (Decimal(factor).scaleb(exponent), dimension)
        for symbol, (factor, dimension) in _PREFIXABLE.items()
        for prefix, exponent in {"": 0, **_PREFIXES}.items()
    },
    **{symbol: (Decimal(factor), dimension) for symbol, (factor, dimension) in _PLAIN.items()},
}
_LONGEST_UNIT = 160
"""Room for every base unit at any power that a check can raise it to."""
_RAISED = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_ORDINAL = "\N{MASCULINE ORDINAL INDICATOR}"
"""What many keyboards have for a degree sign."""
_TERM = re.compile(r"([*/·]?)([^*/·^]+)(?:\^(-?[0-9]{1,9}))?")
_AMOUNT = re.compile(rf"([-+]?{NUMBER})\s*([^\s0-9.,]\S*)?")


@dataclass(frozen=True)
class UnitOfMeasure:
    symbol: str
    factor: Decimal
    """How many SI base units one of these is."""
    dimension: Dimension


def combine(left: Dimension, right: Dimension, power: int) -> Dimension:
    return tuple(ours + power * theirs for ours, theirs in zip(left, right, strict=True))


def normalise(text: str) -> str:
    """One spelling for micro, ohm, minus, powers and spaces, however they were typed."""
    if text.isascii():
        return text.strip()
    # Without its caret, 10⁴ would become 104.
    text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text).replace(_ORDINAL, "°"))
    return text.replace("−", "-").replace("\N{EN DASH}", "-").strip()


@lru_cache(maxsize=1024)
def parse_unit(symbol: str) -> UnitOfMeasure:
    """A unit such as `mV`, `m/s^2` or, for a plain number, nothing."""
    terms = list(_TERM.finditer(text := normalise(symbol)))
    is_whole = "".join(term[0] for term in terms) == text and not (terms and terms[0][1])
    if not is_whole or len(text) > _LONGEST_UNIT:
        raise InputError(f"cannot read the unit '{symbol}'. Write it like 'mV' or 'm/s^2'.")
    factor, dimension = Decimal(1), DIMENSIONLESS
    for operator, name, exponent in (term.groups() for term in terms):
        if name not in _TABLE:
            raise InputError(f"unknown unit '{name}'. {_suggest_unit(name)}")
        power = int(exponent or 1) * (-1 if operator == "/" else 1)
        if abs(power) > 9 and _TABLE[name][0] != 1:
            raise InputError(f"the power of '{name}' in '{symbol}' is too high. Drop its prefix.")
        factor *= _TABLE[name][0] ** power
        dimension = combine(dimension, _TABLE[name][1], power)
    return UnitOfMeasure(text, factor, dimension)


def _suggest_unit(name: str) -> str:
    same_letters = [symbol for symbol in _TABLE if symbol.lower() == name.lower()]
    if same_letters:
        return "Did you mean " + " or ".join(f"'{symbol}'" for symbol in same_letters) + "?"
    return suggest(name, [*_PREFIXABLE, *_PLAIN])


def name_dimension(dimension: Dimension) -> str:
    for symbol, (factor, candidate) in _TABLE.items():
        if candidate == dimension and factor == 1:
            return symbol
    powers = zip(_BASES, dimension, strict=True)
    return "*".join(base if power == 1 else f"{base}^{power}" for base, power in powers if power)


def from_float(number: float) -> Decimal:
    """The shortest decimal that is this float: exact for anything typed with 15 digits or less."""
    return Decimal(repr(number))


def parse_amount(text: str, unit: str) -> Decimal:
    """Read text such as `500 mA` as a number of `unit`."""
    wanted = parse_unit(unit)
    if not (match := _AMOUNT.fullmatch(normalise(text))):
        hint = " Use a decimal point, and no separator for thousands." if "," in text else ""
        raise InputError(f"'{text}' is not a number like '{f'1.5 {unit}'.strip()}'.{hint}")
    if wanted.symbol and not match[2]:
        raise InputError(f"'{text}' needs a unit. Did you mean '{match[1]} {unit}'?")
    given = parse_unit(match[2] or "")
    if given.dimension != wanted.dimension:
        raise InputError(f"'{text}' has the wrong unit. Give it in {unit or 'a plain number'}.")
    amount = Decimal(match[1]) * given.factor / wanted.factor
    if abs(amount) > _LARGEST:
        raise InputError(f"'{text}' is too large. The limit is {_LARGEST:.0e}.")
    # Through a float, so that the value is the same on both sides of a ROS message.
    return from_float(float(amount))


def parse_amount_or_bare(text: str, unit: str) -> Decimal:
    """For where the unit is already stated, so that a number alone is taken to be in it."""
    is_bare = re.fullmatch(rf"[-+]?{NUMBER}", normalise(text))
    return parse_amount(f"{text} {unit}" if is_bare else text, unit)


def show_amount(number: Decimal, unit: str) -> str:
    return f"{float(number) + 0.0:.10g} {unit}".rstrip()


def show_error(error: Decimal, unit: str) -> str:
    return f" ± {show_amount(round(error, 1 - error.adjusted()), unit)}" if error else ""


def show_age(seconds: float) -> str:
    symbol = next((s for s in ("days", "h", "min") if seconds >= 2 * _TABLE[s][0]), "s")
    return f"{seconds / float(_TABLE[symbol][0]):.0f} {symbol}"
