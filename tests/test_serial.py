"""The serial driver, through pyserial and a pty."""

import threading
from decimal import Decimal

import pytest
from far_ends import FOREVER

from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import (
    ExpiredError,
    RefusedError,
    UnreachableError,
)
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.sim.pty_instrument import PtyInstrument

RIG = """
devices:
  dmm:
    driver: serial
    port: PORT
    timeout: 500 ms
    identify: {query: "*IDN?", expect: DM-65}
    observe:
      volts: {query: "VOLT?", unit: V}
      amps: {query: "AMPS?", unit: A, range: [0 A, 3 A], overload: 2.999}
      relay: {query: "REL?", choices: {open: "0", closed: "1"}}
    act:
      level: {command: "LEV {value}", unit: V, range: [0 V, 100 V], safe: 0 V}
      code: {command: "DAC {value:03d}", range: [0, 255], safe: 0}
"""


class Line:
    def __init__(self, folder, rig=RIG):
        self.replies = {"*IDN?": b"ACME,DM-65,1\n", "VOLT?": b"12.000\n", "AMPS?": b"0.250\n"}
        self.heard = []
        self.instrument = PtyInstrument(folder / "port", self.respond)
        text = rig.replace("PORT", str(folder / "port"))
        self.new_driver = lambda: read_rig(Document("rig", text)).drivers["dmm"]
        self.driver = self.new_driver()

    def respond(self, line):
        self.heard.append(line)
        reply = self.replies.get(line)
        return reply() if callable(reply) else reply

    def read(self, quantity):
        return self.driver.read(quantity, FOREVER).value

    def hold_back(self, query, reply):
        """The instrument is stuck on `query` until the returned event is set."""
        free = threading.Event()
        self.replies[query] = lambda: free.wait() and reply
        return free


@pytest.fixture
def line(tmp_path):
    line = Line(tmp_path)
    yield line
    line.driver.close()
    line.instrument.unplug()


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (b"+1.2345E-03\r\n", "0.0012345"),
        (b" -.5 \n", "-0.5"),
        (b"7.4486V\n", "7.4486"),
        (b"5.0mV\n", "0.005"),
        ("12 µV\n".encode(), "0.000012"),
    ],
)
def test_a_reply_gives_its_value_and_its_bytes(line, reply, value):
    line.replies["VOLT?"] = reply
    sample = line.driver.read("volts", FOREVER)
    assert (sample.value, sample.raw) == (Decimal(value), reply)


def test_a_choice_is_read_by_its_spelling(line):
    line.replies["REL?"] = b"1\n"
    assert line.read("relay") == "closed"


@pytest.mark.parametrize(
    ("quantity", "reply", "reason"),
    [
        ("volts", b"+1.2345E-0", "cut-off"),
        ("volts", b"", "no reply"),
        ("volts", b"+9.90000000E+37\r\n", "overload"),
        ("volts", b"-9.90000000E+37\r\n", "overload"),
        ("volts", b"199.999E+99\n", "overload"),
        ("volts", b"1E+9\r\n", "overload"),
        ("amps", b"2.999\n", "overload"),
        ("amps", b"3.5\n", "outside its range"),
        ("volts", b"4.9\n87\n", "more than one"),
        *(
            ("volts", garbage + b"\n", "garbled")
            for garbage in (
                b"nan",
                b"inf",
                b"1_0",
                b"1,5",
                b"5.0 mA",
                b"5 MV",
                b"4.9u",
                b"4.\xff9",
                b"4.9\x00",
            )
        ),
        ("volts", b'-410,"Query INTERRUPTED"\n', "error: '-410"),
        ("relay", b"2\n", "garbled"),
    ],
)
def test_a_bad_reply_gives_no_value_and_does_not_spoil_the_next(line, quantity, reply, reason):
    query = {"volts": "VOLT?", "amps": "AMPS?", "relay": "REL?"}[quantity]
    line.replies[query] = reply
    with pytest.raises(RefusedError, match=reason) as refusal:
        line.read(quantity)
    assert refusal.value.raw == reply
    line.replies["VOLT?"] = b"5\n"
    assert line.read("volts") == 5


def test_an_endless_reply_gives_no_value(line):
    line.replies["VOLT?"] = b"x" * 20_000 + b"5\n"
    with pytest.raises(RefusedError):
        line.read("volts")


def test_a_late_reply_never_answers_the_next_query(line):
    free = line.hold_back("VOLT?", b"12.000\n")
    with pytest.raises(RefusedError, match="no reply"):
        line.read("volts")
    with pytest.raises(UnreachableError):
        line.read("amps")
    threading.Timer(0.05, free.set).start()  # after the next query, where no flush can catch it
    assert line.read("amps") == Decimal("0.250")
    line.replies["VOLT?"] = b"5\n"
    assert line.read("volts") == 5


def test_a_line_that_nobody_asked_for_is_not_a_reading(line):
    line.driver.open(FOREVER)
    line.replies["LEV 1"] = b"OK\nOK\n1.1\n"
    line.driver.write(Setting("level", Decimal(1)), FOREVER)
    assert line.read("amps") == Decimal("0.250")
    line.replies["*IDN?"] += b"1.1\n"
    line.driver.open(FOREVER)
    line.replies["*IDN?"] = b"ACME,DM-65,1\n"
    assert line.read("amps") == Decimal("0.250")


def test_without_an_identity_a_line_that_is_out_of_step_stays_refused(tmp_path):
    rig = RIG[: RIG.index("    act:")].replace("identify:", "#")
    line = Line(tmp_path, rig)
    free = line.hold_back("VOLT?", b"1.000\n")
    with pytest.raises(RefusedError):
        line.read("volts")
    free.set()
    with pytest.raises(UnreachableError, match="out of step"):
        line.read("amps")
    line.driver.open(FOREVER)
    assert line.read("amps") == Decimal("0.250")
    line.instrument.unplug()


def test_nothing_is_written_to_the_wrong_instrument(line):
    line.replies["*IDN?"] = b"EL-150\n"
    for _ in range(2):
        with pytest.raises(UnreachableError, match="answered 'EL-150', not 'DM-65'"):
            line.driver.write(Setting("level", Decimal(1)), FOREVER)
    assert set(line.heard) == {"*IDN?"}


def test_commands_are_plain_numbers_and_have_the_identity_on_both_sides(line):
    for control, value in (("level", "1E+2"), ("level", "0.000010"), ("code", "7.0")):
        line.driver.write(Setting(control, Decimal(value)), FOREVER)
    commands = ("LEV 100", "LEV 0.00001", "DAC 007")
    assert line.heard == [text for command in commands for text in ("*IDN?", command, "*IDN?")]


@pytest.mark.parametrize("other", [b"ACME,EL-150,7,1.0\n", b"ACME,DM-65,170,1.0\n"])
def test_an_instrument_swapped_in_mid_run_gets_no_command(line, other):
    own = line.replies["*IDN?"] = b"ACME,DM-65,17,1.0\n"
    line.driver.open(FOREVER)
    line.driver.write(Setting("level", Decimal(1)), FOREVER)
    line.replies["*IDN?"] = other
    line.heard.clear()
    for value in (24, 0):
        with pytest.raises(UnreachableError, match="Are two cables swapped") as refusal:
            line.driver.write(Setting("level", Decimal(value)), FOREVER)
        assert refusal.value.is_unsent
    assert set(line.heard) == {"*IDN?"}
    line.replies["*IDN?"] = own
    line.driver.write(Setting("level", Decimal(0)), FOREVER)
    assert "LEV 0" in line.heard


def test_an_instrument_that_has_fallen_silent_still_gets_its_safe_value(line):
    line.driver.open(FOREVER)
    line.replies["*IDN?"] = None
    for value in (24, 0):
        with pytest.raises(UnreachableError):
            line.driver.write(Setting("level", Decimal(value)), FOREVER)
    assert [text for text in line.heard if text != "*IDN?"] == ["LEV 0"]


def test_a_command_that_draws_an_error_is_not_acknowledged(line):
    line.replies["LEV 1"] = b"ERROR 3\n"
    with pytest.raises(RefusedError, match="ERROR 3"):
        line.driver.write(Setting("level", Decimal(1)), FOREVER)


def test_the_callers_deadline_ends_a_read(line):
    line.driver.open(FOREVER)
    line.replies["VOLT?"] = None
    with pytest.raises(ExpiredError):
        line.driver.read("volts", FOREVER.within(0.0))


def test_a_mock_cannot_pass_for_an_instrument(line):
    assert line.driver.open(FOREVER).standing is Standing.MEASURED
    line.replies["*IDN?"] = b"DM-65,Simulated\n"
    assert line.driver.open(FOREVER).standing is Standing.SIMULATED


def test_a_port_has_one_user(line):
    line.driver.open(FOREVER)
    with pytest.raises(UnreachableError, match="in use"):
        line.new_driver().open(FOREVER)


def test_an_unplugged_port_is_named_and_can_come_back(line, tmp_path):
    line.driver.open(FOREVER)
    line.instrument.unplug()
    with pytest.raises(UnreachableError, match="unplugged"):
        line.read("volts")
    with pytest.raises(UnreachableError, match="does not exist"):
        line.read("volts")
    line.instrument = PtyInstrument(tmp_path / "port", line.respond)
    assert line.read("volts") == 12
