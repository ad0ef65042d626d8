"""The check language and its units."""

import random
from decimal import Decimal

import pint
import pytest

from cognizer_ros.core.checks.binding import Term, bind
from cognizer_ros.core.checks.check import operand
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import parse_amount

UNITS = {"v": "V", "i": "mA", "t": "degC", "rh": "%", "n": "", "speed": "m/s", "spin": "rpm"}
TERMS = {name: Term(unit, (), is_control=False) for name, unit in UNITS.items()}
TERMS["mode"] = Term("", ("CV", "CC"), is_control=False)


def truth(text, **values):
    """A value is a number, a word, or a number and its error."""
    operands = {}
    for name, given in values.items():
        value, error = given if isinstance(given, tuple) else (given, 0)
        number = value if isinstance(value, str) else Decimal(str(value))
        operands[name] = operand(number, TERMS[name].unit, Decimal(str(error)))
    return bind(text, TERMS).truth(operands)


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("v <= 5 V", {"v": 5}, True),
        ("v < 5 V", {"v": 5}, False),
        ("v <= 5 V", {"v": (5, 0.1)}, None),
        ("v <= 5100mV", {"v": (5, 0.1)}, True),
        ("v == 5 V", {"v": (5, 0.1)}, None),
        ("v != 5 V", {"v": (6, 0.1)}, True),
        ("v within 2 % of 3.3 V", {"v": 3.366}, True),
        ("v within 2 % of 3.3 V", {"v": 3.36601}, False),
        ("v within 2 % of -5 V", {"v": -5.05}, True),
        ("v within 50 mV of 5 V", {"v": (5.04, 0.02)}, None),
        ("4 V < v < 6 V", {"v": 7}, False),
        ("v / i within 1 % of 1 kΩ", {"v": 5, "i": 5}, True),
        ("v * i <= 25 mW", {"v": 5, "i": 5}, True),
        ("v / i > 1 ohm", {"v": 5, "i": (0, 1)}, None),
        ("10 V/v > 1.9", {"v": 5}, True),
        ("-v + 2 * 1 V - 1 V < -3.9 V", {"v": 5}, True),
        ("abs(v) >= 0.05 V", {"v": (0, 0.1)}, None),
        ("min(v, 3 V, 4 V) == 3 V and max(v, 3 V) > 4 V", {"v": 5}, True),
        ("v > 1 V or i > 1 A", {"v": 5}, True),
        ("v > 1 V and i > 1 A", {"v": 5}, None),
        ("v > 9 V and i > 1 A", {"v": 5}, False),
        ("not i > 1 A", {}, None),
        ("v > 1 V or v > 9 V and v > 9 V", {"v": 5}, True),
        ('mode == "CV" and mode != CC', {"mode": "CV"}, True),
        ("t ≤ 60 °C and i ≥ 900 µA and v > −1 V", {"t": 25, "i": 1, "v": 0}, True),
        ("rh < 60 %", {"rh": 70}, False),
        ("speed <= 3.6 km/h", {"speed": 0.99}, True),
        ("spin > 6.28 rad/s and spin < 361 deg/s", {"spin": 60}, True),
    ],
)
def test_truth_is_three_valued(text, values, expected):
    assert truth(text, **values) is expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v > 5 A", r"compares v \(V\) with 5 A"),
        ("v > 5", "Did you mean '5 V'"),
        ("v + 1 > 5 V", "Did you mean '1 V'"),
        ("v within 0.1 of 5 V", "Did you mean '0.1 V'"),
        ("rh < 60", "Did you mean '60 %'"),
        ("abs(rh) * 2 < 60", "Did you mean '60 %'"),
        ("rh within 2 % of 50 %", "relative or absolute"),
        ("spin > 1 Hz", "compares spin"),
        ("t < 300 K", "compares t"),
        ("v > 5 mv", "Did you mean 'mV' or 'MV'"),
        ("v > 1,5 V", "decimal point"),
        ("v > 1.2.3 V", "did not expect"),
        ("v = 5 V", "=="),
        ("sped > 1 m/s", "Did you mean 'speed'"),
        ('mode == "cv"', "Did you mean 'CV'"),
        ("mode > 1", "no order"),
        ("v", "compares nothing"),
        ("(v > 1 V) + 1 > 0", "where a number is due"),
        ("__import__('os') > 0", "unknown function"),
        ("(" * 99 + "v" + ")" * 99 + " > 1 V", "nest"),
        ("v" + " + v" * 999 + " > 1 V", "terms at most"),
    ],
)
def test_a_bad_check_says_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        bind(text, TERMS)


def test_any_text_is_either_a_check_or_an_input_error():
    words = (
        "v i mode n 1 0 5 V A % 1e999 ( ) , + - * / < == and or not within of abs min before 'CV'"
    )
    rng, valid = random.Random(0), 0
    for _ in range(20_000):
        text = " ".join(rng.choices(words.split(), k=rng.randint(1, 5)))
        try:
            result = truth(text + rng.choice(["", " > 1", " < v"]), v=1, i=0, n=(0, 1), mode="CV")
        except InputError:
            continue
        valid += 1
        assert result in (True, False, None)
    assert valid > 100


def test_units_agree_with_pint():
    registry = pint.UnitRegistry()
    pairs = (
        "mV:V uA:mA kohm:V/A MHz:1/s ms:min h:s cm:km g:kg deg:rad rpm:rad/s mW:V*A kWh:J mAh:C "
        "nF:C/V uH:V*s/A kPa:N/m^2 mbar:hPa mL:m^3 mT:kg/s^2/A mS:A/V km/h:m/s ppm:%"
    )
    for pair in pairs.split():
        source, target = pair.split(":")
        expected = registry.Quantity(1.5, source).to(target).magnitude
        ours = parse_amount(f"1.5 {source}", target.replace("1/s", "s^-1"))
        assert float(ours) == pytest.approx(expected, rel=1e-12), pair
