# ruff: noqa: E501
"""Each parser, as a function of any bytes that raises only if the parser crashed or misread.

It returns whether they were accepted. `test_fuzz.py` and `benchmarks/fuzz.py` drive these.
"""

import csv
import io
import json
import random
import re
import struct
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path

from cognizer_ros.core.checks.binding import Term, bind
from cognizer_ros.core.consultation import Completion
from cognizer_ros.core.devices import Control
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.si import from_float, normalise, parse_amount, parse_unit
from cognizer_ros.drivers.base import Deadline, RefusedError
from cognizer_ros.drivers.modbus.driver import ModbusDriver
from cognizer_ros.drivers.modbus.link import ModbusLink
from cognizer_ros.drivers.modbus.registers import Place
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.commands import Template
from cognizer_ros.drivers.serial.framing import Dialect, Framer
from cognizer_ros.drivers.serial.port import KEPT_BYTES, Port, Wiring
from cognizer_ros.drivers.serial.replies import ReplyFormat, layout
from cognizer_ros.drivers.serial.serial_number import SerialNumberCheck
from cognizer_ros.drivers.stored.sheets import Sheet
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import read_patterns
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task
from cognizer_ros.models.translation import Translator

ROOT = Path(__file__).parent.parent
TARGETS = {}
_PIECES = [
    *"{}[]():,;-+*/#&!|<>=?'\"%\n\r\t\\ 0.e_$µ°⁴½\0\ufeff",
    *("", "~", "[]", "{}", "<<", "\\U9", "1e999", "1e-999", "1e29", "-1", "9" * 40, "^9", "^-9"),
    *("hold", "true", "again", "<any text>", "{value}", "{a: b}", "[a, b]", "[[a]]", "&a ", "*a"),
]
_NUMERAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def target(*seeds):
    def register(parse):
        def run(data):
            try:
                parse(data)
            except (InputError, RefusedError):
                return False
            return True

        TARGETS[parse.__name__] = run, [s.encode() if isinstance(s, str) else s for s in seeds]
        return parse

    return register


@contextmanager
def _accepted():
    """What follows from an input that was accepted must not be refused."""
    try:
        yield
    except (InputError, RefusedError) as error:
        raise AssertionError(error) from None


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def damaged(data, others, rng):
    """With a few of its words replaced, by others of its kind or by what tends to break things."""
    words = re.split(rb"(\W)", data)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        start, foreign = rng.randrange(len(words)), re.split(rb"(\W)", rng.choice(others))
        at = rng.randrange(len(foreign))
        words[start : start + rng.choice([0, 1, 1, 1, 3, 12])] = [
            rng.choice(
                [
                    rng.choice(_PIECES).encode(),
                    rng.choice(_PIECES).encode(),
                    b"".join(foreign[at : at + rng.choice([1, 1, 5, 20])]),
                    rng.randbytes(1),
                ]
            )
        ]
    return b"".join(words)


def _text(data):
    return data.decode(errors="replace")


_TERMS = {
    "v": Term("V", (), False),
    "i": Term("mA", (), False),
    "n": Term("", (), False),
    "level": Term("%", (), True),
    "mode": Term("", ("CV", "CC", "1"), False),
    "name": Term("", ("<any text>",), False),
}


@target(
    "v within 2 % of 5 V",
    "50 mV <= abs(v - before(v)) <= 3V or not mode == CV",
    'v * i / 2 > 4 W and name != "x" and min(n, 3, -n) < level / 1 %',
    "spread(v / i) ≤ 1.5e3 kΩ*m/m and max(v) − 1 µV > n × 1 V",
)
def checks(data):
    """What is decided for intervals must be so for the points in them."""
    check, rng = bind(_text(data), _TERMS), random.Random(0)
    names = [
        *"vin",
        "level",
        "before(v)",
        "before(i)",
        "before(n)",
        *(t.name for t in check.totals),
    ]
    words = {"mode": "CV", "name": "x", "before(mode)": "CC", "before(name)": "y"}
    for _ in range(3):
        points = {name: Decimal(rng.randint(-60, 60)) / 8 for name in names}
        wide = {
            name: Interval.around(at + Decimal("0.1"), Decimal("0.2"))
            for name, at in points.items()
        }
        exact = check.truth(words | {name: Interval.around(at) for name, at in points.items()})
        assert check.truth(words | wide) in (None, exact)


@target("100mV", "-1.5e3 µV", "5 kg*m^2/s³/A", ".5 W/mA", "+12 V")
def amounts(data):
    """Python's own `float` must see the same number, and the rest must be the unit."""
    value = parse_amount(text := _text(data), "V")
    text = text.strip().replace("−", "-").replace("\N{EN DASH}", "-")
    for end in range(len(text), 0, -1):
        with suppress(ValueError), _accepted():
            float(text[:end])
            expected = Decimal(text[:end].strip()) * parse_unit(text[end:]).factor
            assert value == from_float(float(expected))
            return
    assert text != normalise(text)  # such as a full-width sign, which `float` does not know


def _located(read, data):
    try:
        return read(Document("/nowhere/f.yaml", _text(data)))
    except InputError as error:
        assert re.match(r"/.*\.yaml:\d+: ", str(error)) and len(str(error)) < 1000, error
        raise


@cache
def _bench():
    return read_rig(Document.load(ROOT / "config/bench.rig.yaml")).rig


_OTHER_DEVICES = """interlocks: {one: not (relay == on and level > 1 V)}
unmeasured: {heat: {unit: degC, role: temperature}}
devices:
  sheets: {driver: store, file: p.csv, where: {part: $part}, decimal: comma, observe: {part: {where: {}, text: true}}}
  user: {driver: person, observe: {gap: {ask: How wide?, unit: mm, range: [0 mm, 5 mm]}}}
  eye: {driver: camera, source: 0, observe: {led: {read: colour, colour: red, region: [0, 0, 9, 9]}}}
  judge: {driver: agent, candidate: c.py, memory: 1 GB, observe: {tests: {requirement: works}}}
  psu: &p {profile: riden-rd6006, port: a, observe: {volts: voltage}, act: {level: {from: set_voltage, range: [0 V, 5 V]}, relay: output}}
  meter: {profile: hp-34401a, port: b, observe: {vin: {from: volts_10, fed_by: volts}}}
"""


def _without_paths(document):
    """A damaged path could name any file of this machine."""
    devices = document.data.get("devices") if isinstance(document.data, dict) else None
    for keys in devices.values() if isinstance(devices, dict) else ():
        if isinstance(keys, dict) and re.search(r"/|\.ya?ml", str(keys.get("profile")), re.I):
            del keys["profile"]
    return document


@target(*files("config/*.rig.yaml", "config/*/*.rig.yaml"), _OTHER_DEVICES)
def rigs(data):
    _located(lambda document: read_rig(_without_paths(document)), data)


def _as_rig(profile):
    lines = re.sub(rb"(?m)^(instrument|sources|tried):.*\n(?: .*\n)*|^ +source:.*\n", b"", profile)
    return b"devices:\n it:\n  port: a\n" + re.sub(rb"(?m)^(?=.)", b"  ", lines)


@target(*map(_as_rig, files("hardware/instruments/*.yaml")))
def profiles(data):
    rigs(data)


@target(
    *files("config/regulator.task.yaml"),
    """params: {limit: 5 V, wait: 1 s, word: CV}
let: {drop: vin - vout, share: {value: drop / vin, unit: "%"}, fine: drop < limit}
record: [share]
needs: iin
permit: {load_current: [0 A, 1 A], supply_output: any}
claims:
  a: &a {check: fine and supply_mode == word, hold: wait, for: 1 s, eventually: 2 s, like: x}
  b: {<<: *a, after: a, standing: simulated, record: drop}
  c: {do: {load_current: 1 A, for: 1 s, until: iout > 1 A}, check: vout < before(vout), remedy: {ask: Look}}
  d: {sweep: {supply_voltage: [limit, 9 V]}, check: spread(share) < 1 %}
check: vout > 0 V
""",
)
def tasks(data):
    _located(lambda document: read_task(document, _bench()), data)


def _each_pattern(file):
    patterns = Document("", file.decode()).data["patterns"]
    return [json.dumps({"patterns": {name: keys}}) for name, keys in patterns.items()]


@target(*(each for file in files("config/patterns/*.yaml") for each in _each_pattern(file)))
def patterns(data):
    _located(read_patterns, data)


@target("VOLT {value}", "CURR {value:.3f}A", "{{DAC}} {value:+04d};*OPC", "V{value:05.0f}")
def commands(data):
    """Only the value's own digits come between the template's two ends."""
    template, rng = Template.parse(_text(data)), random.Random(data)
    control = Control("", "", "", (), Decimal("-1e30"), Decimal("1e30"), template.resolution)
    for number in (
        0.0,
        -0.0,
        5e-324,
        -1e-40,
        1e23,
        rng.randint(-999, 999) / 10 ** rng.randint(0, 9),
    ):
        with suppress(InputError):
            value = control.setting(from_float(number)).value
            sent = template.render(value).removeprefix(template.before).removesuffix(template.after)
            assert re.fullmatch(r" *[-+]?[0-9]+(\.[0-9]+)?", sent) and len(sent) < 100
            assert abs(Decimal(sent) - value) < Decimal("1e-30") and (
                Decimal(sent) or "-" not in sent
            )


@target(
    "\n+4.99590598E+00",
    "\n12.5 mV",
    "{value}{unit}\n7.4486V",
    "S S {value} {unit}\nS S     100.00 µV",
    "{skip},{value},{status}\n+5.000000E+00,+1.000000E-03,+2.049200E+04",
)
def replies(data):
    """A layout, and a reply. Its value must be a number that is in it, by a power of ten."""
    template, _, line = data.partition(b"\n")
    status = {(0, True): "over"} if b"{status}" in template else {}
    form = layout(_text(template)) if template else None
    value = ReplyFormat(Bounds("V"), layout=form, status=status).parse(line)
    assert value.is_finite()
    if not re.search(r"[\d.]|[eE]", re.sub(r"\{\w+\}", "", _text(template))):
        digits = {
            (+Decimal(n)).normalize().as_tuple()[:2]
            for n in _NUMERAL.findall(_text(line))
            if len(n) < 1000 and not re.search(r"[eE][-+]?[0-9]{4}", n)
        }
        is_composed = re.search(rb"[*/]|\xc2\xb7", line)
        assert is_composed or not value or (+value).normalize().as_tuple()[:2] in digits


class _Wire(Port):
    """Hands over what it holds in pieces, on a clock of its own."""

    def __init__(self, data, piece):
        super().__init__(Wiring("wire", 9600, "8N1", "none", 1.0, 0.0))
        self.left, self.piece, self.time, self.is_asked = data, piece, 0.0, False

    def now(self):
        return self.time

    def send(self, data, deadline):
        self.is_asked = True
        return self.time + 1

    def receive(self, deadline, until=float("-inf")):
        size = self.piece * self.is_asked
        data, self.left = self.left[:size], self.left[size:]
        self.heard += data
        self.time = self.time if data else max(self.time, until)
        return data


@target(b"\x00> 1.5\r\n\0OK\r\n> 2.5\r\n", b"\x05A\r\n\r\nB\r\n> ", b"\x0a1\r\n2\r\nBOO3\r\nBOOT")
def frames(data):
    """How the bytes are cut up on their way must make no difference."""
    flags, stream = (data or b"\0")[0], data[1:KEPT_BYTES]
    end, prompt = (b"\n", b"\r\n")[flags & 1], b">" * (flags >> 1 & 1)
    dialect = Dialect(b"\n", end, 0.03, False, prompt, b"\0", frozenset([b"OK"]), b"BOOT", 0, False)

    def lines(piece):
        (wire := _Wire(stream, piece)).is_asked = True
        return [*Framer(wire, dialect).replies(Deadline(wire), 1, 2, binary=bool(flags & 4))]

    assert lines(KEPT_BYTES) == lines(1) == lines(3)


def _crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return crc.to_bytes(2, "little")


_KINDS = {"u16": ">H", "i16": ">h", "u32": ">I", "i32": ">i", "f32": ">f"}


@target(b"\x80\x01\x03\x02\x01\x11", b"\x84\x01\x03\x04\xbf\x8c\xcc\xcd", b"\x8b\x01\x83\x02")
def modbus(data):
    """A value comes only from the whole, sound reply to its request, and is what that holds."""
    flags, frame = (data or b"\0")[0], data[1:]
    frame += _crc(frame) * (flags >> 7)  # or hardly any would get past the checksum
    kind, wire = [*_KINDS][flags % 8 % len(_KINDS)], _Wire(frame, 1 + (flags >> 3 & 15))
    place, anyone = Place(7, kind=kind), SerialNumberCheck("", None)
    driver = ModbusDriver(ModbusLink(wire), 1, None, anyone, {}, {}, 0)
    value = place.decode(words := driver.words(place, Deadline(wire)))
    start, held = frame[:3], frame[3:-2]
    assert start == bytes([1, 3, len(held)]) and frame[-2:] == _crc(frame[:-2])
    number = float(value) if kind == "f32" else int(value)
    with _accepted():
        assert struct.pack(_KINDS[kind], number) == held and place.encode(value) == words


@target(
    'part,Dropout (mV),note\nA,350,"x, y"\nB,"1,234.5",\n',
    "Parts\r\n\r\npart;dropout\r\n;[V]\r\nA;0,35\r\nB;1.234,5 µV\r\nend\r\n",
    "dropout\tpart\n-1 234.5e-3\tA\n",
)
def sheets(data):
    """A value has the digits of its cell; and the same rows, saved again, give the same cells."""
    cells, notation = Sheet("p.csv", text := _text(data)).matching({"part": "A"}, "dropout", "V")
    for cell in cells:
        value = notation.amount(cell, "V", None)
        digits = re.sub(r"\D", "", re.match(r"[-+]?[^a-zA-Z]*", normalise(cell))[0]).strip("0")
        if len(digits) < 15 and abs(value) > 1e-300 and not {*"*/·"} & {*cell, *notation.unit}:
            assert "".join(map(str, value.as_tuple().digits)).strip("0") == digits
            assert (Fraction(value) < 0) == normalise(cell).startswith("-")
    if "\0" not in text:
        saved, delimiter = io.StringIO(), ",;\t|"[len(text) % 4]
        rows = [["part", "dropout"], ["B", text], *(["A", cell] for cell in cells)]
        csv.writer(saved, delimiter=delimiter).writerows(rows)
        with _accepted():
            assert Sheet("", saved.getvalue()).matching({"part": "A"}, "dropout", "")[0] == cells


@target(
    '{"claims": [{"check": "vout within 2 % of 5 V", "given": [{"control": "supply_voltage", '
    '"value": "9 V"}, {"control": "supply_output", "value": "on"}], "do": [{"control": '
    '"load_current", "value": "1 A"}, {"control": "for", "value": "1 s"}]}], "supposed": []}'
)
def translations(data):
    """A model's reply sets what it lists, and nothing else of a task."""
    translator, wire = Translator("Is it 5 V?", _bench(), {}, ()), _Wire(b"", 0)
    translation, _ = translator.translate(lambda *_: Completion(_text(data)), Deadline(wire), 9)
    if not translation:
        raise InputError("not translated")
    task, claims = translation.task, json.loads(_text(data))["claims"]
    assert (len(task.claims), task.permits, task.given, task.budget_s) == (len(claims), (), (), 60)
