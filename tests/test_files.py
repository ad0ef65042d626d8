"""Rig and task files: as people save them, and with each kind of mistake."""

import re
from contextlib import nullcontext

import pytest
from virtual_world import BENCH, REGULATOR

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.plain import plain
from cognizer_ros.core.si import parse_amount
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import read_patterns
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task


def rig(text=BENCH):
    return read_rig(Document("rig.yaml", text)).rig


def edited(text, old, new):
    """The text with one change, and the line on which that is."""
    line = text[: text.index(old)].count("\n") + 1
    return text.replace(old, new, 1), line + new.count("\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("valid_if:", "validif:", "unknown key 'validif'. Did you mean 'valid_if'?"),
        ("budget:", "budgit:", "Did you mean 'budget'?"),
        ("check: vout", "check: vuot", "unknown name 'vuot'. Did you mean 'vout'?"),
        ("sweep: {load_current", "sweep: {load_curent", "Did you mean 'load_current'?"),
        ("rail holds:", "no short:", "duplicate 'no short', first on line 7"),
        ("rail holds:", "no  short :", "duplicate 'no short'"),
        ("of 5 V", "of 5 A", "claim 'rail holds': compares vout (V) with 5 A"),
        ("<= 20 mA", "<= 20", "Did you mean '20 A'?"),
        ("supply_voltage: 9 V", "supply_voltage: 9", "Did you mean '9 V'?"),
        ("budget: 20 s", "budget: 20", "Did you mean '20 s'?"),
        ("budget: 20 s", "budget: 0 s", "no time"),
        ("12 V}", "16 V}", "16 V is out of range for supply_voltage. Use 0 V to 15 V."),
        ("0.5 A, 1 A]", "0.5004 A]", "Use a multiple of 0.001 A"),
        ("0.5 A, 1 A]", "0,5 A]", "If 0,5 is one number, write it with a decimal point"),
        ("[0 A, 0.5 A, 1 A]", "[0,5, 1,5]", "only some commas of load_current have a space"),
        ("limit: 1.5 A", "limit: 1,5 A", "decimal point"),
        ("output: on}", "output: true}", "Choose from: on, off"),
        ("output: on}", "output: on, vout: 5 V}", "can be read but not set"),
        ("output: on}", "output: on, probe: input}", "the solver sets it"),
        ("gate: true", "gate: true\n    after: rail holds", "gates run first"),
        ("gate: true", "gate: true\n    after: no short", "is in a cycle"),
        ("gate: true", "gate: true\n    after: rail hold", "Did you mean 'rail holds'?"),
        ("gate: true", "gate: maybe", "should be true or false"),
        ("gate: true", "standing: mesured", "Did you mean 'measured'?"),
        ("check: iin <= 20 mA", "check: supply_voltage <= 2 V", "measures nothing"),
        ("check: iin <= 20 mA", "check: before(iin) <= 2 A", "ahead of a 'do'"),
        ("check: iin <= 20 mA", "check:", "'check' is empty"),
        ("[0 A, 0.5 A, 1 A]", "[]", "over nothing"),
        ("[0 A, 0.5 A, 1 A]", "1 A", "should be a list"),
        ("    gate: true", "\tgate: true", "Use spaces, not tabs"),
        ("goal: The", "goal: !!python/object The", "tags mean nothing"),
        ("goal: The", 'goal: "\\e[2J"\n# The', "control character"),
    ],
)
def test_a_mistake_in_a_task_is_named_with_its_line(old, new, message):
    text, line = edited(REGULATOR, old, new)
    line -= new.endswith("# The")
    with pytest.raises(InputError, match=rf"^task.yaml:{line}: .*{re.escape(message)}"):
        read_task(Document("task.yaml", text), rig())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("driver: serial", "driver: seriel", "Did you mean 'serial'?"),
        ("baud:", "bauds:", "Did you mean 'baud'?"),
        ("ttyUSB1", "ttyUSB0", "supply and load both use /dev/ttyUSB0"),
        ("safe: 0.1 A", "safe: 3 A", "out of range"),
        (", safe: 0.1 A", "", "has no 'safe'"),
        ("range: [0 A, 2 A], ", "", "has no limits"),
        ("[0 A, 2 A]", "[2 A, 0 A]", "runs backwards"),
        ("accuracy: 60 mV", "accuracy: 60 mA", "wrong unit"),
        ("0.5 % + 2 mA", "0,5 % + 2 mA", "If 0,5 is one number"),
        ("[0 A, 1.5 A]", "[0 A, 1,5 A]", "should have 2 values. If 1,5 is one number"),
        ("accuracy: 60 mV", "accuracy: 0.06", "needs a unit"),
        ("accuracy: 60 mV", "accuracy: -60 mV", "negative"),
        ("probe: input}", "probe: inptu}", "Did you mean 'input'?"),
        ("V, accuracy: 1 mV, via: {probe: output}", "A", "do not read the same kind"),
        ("iout:", "supply_limit:", "both a quantity and a control"),
        ("load_current:", "supply_limit:", "both set 'supply_limit'"),
        ("VOLT {value}", "VOLT {value.__class__}", "should hold {value} once"),
        ('"MODE?"', '"MODE?\\nOUTP ON"', "one line of ASCII"),
        ("  meter:", "  my-meter:", "letters, digits and '_'"),
        ("timeout: 2 s", "read_end: CRLF", "double quotes"),
        ('query: "*IDN?"', "query: *IDN", "in quotes"),
    ],
)
def test_a_mistake_in_a_rig_is_named_with_its_line(old, new, message):
    text, line = edited(BENCH, old, new)
    with pytest.raises(InputError, match=rf"^rig.yaml:{line}: .*{re.escape(message)}"):
        rig(text)


@pytest.mark.parametrize("text", ["", "goal: nothing\n", "claims: {}\n"])
def test_a_task_with_no_claims_is_refused(text):
    with pytest.raises(InputError, match=r"task.yaml:1: the task has no claims"):
        read_task(Document("task.yaml", text), rig())


def test_a_longer_cycle_is_spelled_out():
    claims = "".join(f"  {a}: {{check: vin > 1 V, after: {b}}}\n" for a, b in ("ab", "bc", "ca"))
    with pytest.raises(InputError, match="'a' after 'b' after 'c' after 'a'"):
        read_task(Document("task.yaml", "claims:\n" + claims), rig())


def test_a_device_with_controls_must_say_how_it_is_identified():
    with pytest.raises(InputError, match=r"rig.yaml:4: .*not been identified"):
        rig(BENCH.replace('    identify: {query: "*IDN?", expect: "PS-3005"}\n', ""))


def test_two_choices_cannot_share_a_reply():
    with pytest.raises(InputError, match="same reply"):
        rig(BENCH.replace("[CV, CC]", "{CV: '1', CC: '1'}"))


def test_a_claim_that_would_break_an_interlock_is_refused():
    locked = rig(BENCH + "interlocks: {gentle: supply_voltage < 5 V or load_current < 0.8 A}")
    with pytest.raises(InputError, match=r"task.yaml:11: claim 'rail holds': interlock 'gentle'"):
        read_task(Document("task.yaml", REGULATOR), locked)


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)
AXIS = "[" + ", ".join(["1 V"] * 400) + "]"


@pytest.mark.parametrize(
    "text",
    [
        ALIAS_BOMB,
        f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]",
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50)),
        "claims:\n" + "".join(f"  c{n}: x\n" for n in range(30_001)),
        "claims: " + "[" * 5000,
        "#" * 9_000_000,
        f"claims: {{big: {{check: vin > 1 V, sweep: {{supply_voltage: {AXIS}, x: {AXIS}}}}}}}",
    ],
    ids=["aliases", "aliased text", "aliased nesting", "claims", "nesting", "size", "sweep"],
)
def test_a_file_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="limit of"):
        read_task(Document("task.yaml", text), rig())


@pytest.mark.parametrize(
    "text",
    [
        f"check: {'vin > p or ' * 400_000}vin > p",
        f"let: {{a: '{' ' * 15_000}vin'}}\ncheck: a + a > p",
    ],
    ids=["written", "with its lets"],
)
def test_an_endless_check_is_refused(text):
    with pytest.raises(InputError, match="20,000 characters at most"):
        read_task(Document("task.yaml", "params: {p: 1 V}\n" + text), rig())


@pytest.mark.parametrize("quote", ['"', "”", "\N{FULLWIDTH QUOTATION MARK}"])
def test_a_param_cannot_rewrite_its_check(quote):
    task = Document("task.yaml", "params: {mode: CV}\ncheck: supply_mode == mode")
    with pytest.raises(InputError, match="holds a quote"):
        read_task(task, rig(), [f"mode=CV{quote} or supply_mode == {quote}CC"])


@pytest.mark.parametrize(
    ("text", "cause"), [("5,0 V", "decimal point"), ("5 Volt", "unknown unit")]
)
def test_a_param_that_is_almost_a_number_says_why_it_is_not(text, cause):
    with pytest.raises(InputError, match=cause):
        read_task(Document("task.yaml", "params: {p: }\ncheck: vin > p"), rig(), [f"p={text}"])


def test_a_rig_of_endless_devices_is_refused():
    with pytest.raises(InputError, match="limit of 1,000 devices"):
        rig("devices:\n" + "".join(f"  d{n}: {{driver: person}}\n" for n in range(1001)))


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("25ºC", "degC", 25),
        ("25 ℃", "°C", 25),
        ("2 m*s⁻¹", "mm/s", 2000),
        ("10⁴ Hz", "Hz", None),
        ("1 V" + "*km^9" * 200_000, "V", None),
        ("1" * 1_000_000 + " x y", "V", None),
    ],
    ids=lambda value: str(value)[:10],
)
def test_an_amount_as_people_type_it_is_read_rightly_or_refused(text, unit, expected):
    with pytest.raises(InputError) if expected is None else nullcontext():
        assert parse_amount(text, unit) == expected


def test_a_setting_of_a_pattern_is_no_comparison():
    text = "patterns: {p: {when: {}, uses: {load: {control: true}}, units: {u: {given: {load: 2 > load}, check: claim(subject)}}}}"
    with pytest.raises(InputError, match="is a comparison"):
        read_patterns(Document("p.yaml", text))


def test_sweeps_that_are_each_allowed_count_together():
    axis = "[" + ", ".join(f"{n} mV" for n in range(10_000)) + "]"
    first = f"  c0: &big {{check: vin > 1 V, sweep: {{supply_voltage: {axis}}}}}\n"
    text = "claims:\n" + first + "".join(f"  c{n}: *big\n" for n in (1, 2, 3))
    with pytest.raises(InputError, match="claim 'c3': takes the task past the limit of 30,000"):
        read_task(Document("task.yaml", text), rig())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "%YAML 1.2\n---\n" + text.replace("\n", "  \n\n") + "...\n",
        lambda text: re.sub(r"(\d) (mV|mA|ms|V|A|%)", r"\1\2", text),
        lambda text: re.sub(r"(\d) (mV|mA|ms|V|A|%)", "\\1\u00a0\\2", text),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").replace("t - l", "t \N{EN DASH} l"),
        lambda text: text.replace("60 mV", "±60000 µV").replace("0.1 A", "100 mA"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(resave, tmp_path):
    def read(change):
        for name, text in (("rig", BENCH), ("task", REGULATOR)):
            (tmp_path / name).write_bytes(change(text).encode())
        devices = read_rig(Document.load(tmp_path / "rig")).rig
        task = read_task(Document.load(tmp_path / "task"), devices)
        units = [(u.name, u.check, u.valid_if, u.given, u.sweep, u.remedy) for u in task.units()]
        return plain(tuple(devices.devices.values())), task.given, task.budget_s, units

    assert read(resave) == read(str)


def test_a_file_that_is_not_utf8_says_so(tmp_path):
    (tmp_path / "task").write_bytes("goal: x\ncheck: i < 5 µA".encode("cp1252"))
    with pytest.raises(InputError, match=r"task:2: this is not UTF-8"):
        Document.load(tmp_path / "task")
