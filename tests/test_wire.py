"""What real instruments do on a serial line, through the shipped profiles where there is one."""

import itertools
import os
import random
import resource
import termios
import threading
from contextlib import ExitStack, contextmanager
from decimal import Decimal

import pytest
from conftest import eventually
from far_ends import FOREVER

from cognizer_ros.drivers.base import RefusedError, UnreachableError
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.replies import ReplyFormat, layout
from cognizer_ros.drivers.serial.sampling import sampled

QUICK = "timeout: 500 ms"
KORAD = {"*IDN?": b"TENMA72-2540V2.0", "VOUT1?": b"05.00", "ISET1?": b"0.2007", "IOUT1?": b"0.123"}
NO_ERROR = b'+0,"No error"\r\n'
IDENTIFIED = "driver: serial, identify: {query: '*IDN?', expect: ACME}, " + QUICK
VOLTS = "observe: {v: {query: 'V?', unit: V}}"
LEVEL = "act: {level: {command: 'LEV {value}', range: [0, 9], safe: 0}}"


def refusal(instrument, quantity, reason):
    with pytest.raises(RefusedError, match=reason) as refused:
        instrument.read(quantity)
    return refused.value.raw


def test_a_korad_needs_no_line_ends_and_its_stray_byte_starts_no_reply(scripted):
    korad = scripted(f"profile: korad-ka3005p, {QUICK}", {**KORAD, "STATUS?": b"\n"}, end=b"")
    korad.driver.open(FOREVER)
    korad.set("it_current_limit", "200 mA")
    assert (korad.read("it_voltage"), korad.read("it_current")) == (5, Decimal("0.123"))
    assert korad.read("it_mode") == "CC"  # a status byte that looks like a line end
    assert korad.heard == ["*IDN?"] * 2 + ["ISET1:0.200", "ISET1?", "VOUT1?", "IOUT1?", "STATUS?"]
    assert korad.heard_at[4] - korad.heard_at[3] >= 0.08


@pytest.mark.parametrize(("reply", "reason"), [(b"05.", "cut-off"), (b"105.00", "not 5 bytes")])
def test_a_reply_of_another_length_is_refused(scripted, reply, reason):
    korad = scripted(f"profile: korad-ka3005p, {QUICK}", {**KORAD, "VOUT1?": reply}, end=b"")
    assert refusal(korad, "it_voltage", reason) == reply
    assert korad.read("it_current") == Decimal("0.123")


def test_a_reply_in_two_pieces_is_waited_for(scripted):
    korad = scripted("profile: korad-ka3005p, timeout: 9 s", {**KORAD}, end=b"")
    korad.replies["VOUT1?"] = lambda: (
        threading.Timer(0.1, korad.instrument.say, [b"00"]).start() or b"05."
    )
    assert korad.read("it_voltage") == 5


def test_the_korad_with_line_ends_has_a_profile_of_its_own(scripted):
    replies = {"*IDN?": b"KORAD KA3005PS V1\n", "VOUT1?": b"05.00\n", "STATUS?": b"\n\n"}
    korad = scripted("profile: korad-ka3005ps", replies)
    assert (korad.read("it_voltage"), korad.read("it_mode")) == (5, "CC")


def test_a_setting_that_is_clamped_or_ignored_is_not_acknowledged(scripted):
    replies = {"*IDN?": b"RND 320-KEL103 V2.60 SN:1\n", ":CURR?": b"1.5000A\n", ":INP?": b"ON\n"}
    load = scripted("profile: korad-kel103", replies)
    load.set("it_set_current", "1.5 A")
    with pytest.raises(RefusedError, match=r"is at 1\.5 A, not 2 A"):
        load.set("it_set_current", "2 A")
    with pytest.raises(RefusedError, match="is at on, not off"):
        load.set("it_input", "off")
    replies[":MEAS:VOLT?"] = b"7.44\n"  # the unit was lost, and so perhaps were digits
    refusal(load, "it_voltage", "garbled")


def echoing(scripted):
    keys = f'driver: serial, write_end: "\\r", read_end: "\\r", echo: true, prompt: "> ", {QUICK}, '
    keys += (
        f"identify: {{query: '*idn?', expect: MODEL}}, observe: {{v: {{query: 'VOLT1?'}}}}, {LEVEL}"
    )
    replies = {
        "*idn?": b"*idn?\rMODEL X 1.01\r> ",
        "VOLT1?": b"VOLT1?\r2.500\r> ",
        "LEV 1": b"LEV 1\r> ",
    }
    return scripted(keys, replies, end=b"\r")


def test_echoes_and_prompts_shift_nothing(scripted):
    instrument = echoing(scripted)
    for _ in range(3):
        assert instrument.driver.open(FOREVER).text == "MODEL X 1.01"
        instrument.set("level", "1")
        assert instrument.read("v") == Decimal("2.5")
    instrument.replies["LEV 1"] = b"LEV 7\r> "
    with pytest.raises(RefusedError, match="echo"):
        instrument.set("level", "1")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (b"2.500\r> ", "echo"),
        (b"VOLT2?\r2.500\r> ", "echo"),
        (b"VOLT1?\r> ", "no reply"),
        (b"VOLT1?\r2.5\r", "no prompt"),
        (b"VOLT1?\r2.5\r00\r> ", "more than one"),
    ],
)
def test_a_wrong_echo_or_a_missing_prompt_gives_no_value(scripted, reply, reason):
    instrument = echoing(scripted)
    good, instrument.replies["VOLT1?"] = instrument.replies["VOLT1?"], reply
    assert refusal(instrument, "v", reason) == reply
    instrument.replies["VOLT1?"] = good
    assert instrument.read("v") == Decimal("2.5")


def test_acknowledgements_are_neither_data_nor_proof_and_conversions_are_waited_out(scripted):
    okay = b"OK\nOK\nOK\n"
    replies = {"*IDN?": b"OWON,XDM1041,1,V4.0.0,3\r\n", "RATE S": okay, "CONF:VOLT:DC 5": okay}
    replies |= {"CONF:CURR:DC 5": okay, "FUNC1?": b'"VOLT"\r\n', "MEAS1?": b"5.072094E-01\r\n"}
    meter = scripted("profile: owon-xdm1041, observe: {v: {from: volts_5, samples: 2}}", replies)
    meter.set("it_function", "volts_5")
    assert meter.read("v") == Decimal("0.5072094")
    set_at, first_at, second_at = meter.heard_at[-3:]
    assert first_at - set_at >= 0.8 and second_at - first_at >= 0.4
    with pytest.raises(RefusedError, match="is at volts_5"):
        meter.set("it_function", "amps_5")


def test_padding_is_dropped_between_replies_only(scripted):
    replies = {"*IDN?": b"ACME\n\0\0", "V?": b'-410,"Query INTERRUPTED"\n\0\0\0'}
    meter = scripted(f'{IDENTIFIED}, padding: "\\0", {VOLTS}', replies)
    refusal(meter, "v", "error: '-410")
    replies["V?"] = b"-4.22745440E-04\n\0"
    assert meter.read("v") == meter.read("v") == Decimal("-0.00042274544")
    replies["V?"] = b"4.2\x002\n"
    refusal(meter, "v", "garbled")


def test_the_error_queue_is_emptied_first_and_then_spoils_what_filled_it(scripted):
    queue = [b'-113,"Undefined header"\r\n'] * 3
    replies = {"*IDN?": b"HEWLETT-PACKARD,34401A,0,11-5-2\r\n", "READ?": b"+4.99590598E+00\r\n"}
    replies["SYST:ERR?"] = lambda: queue.pop() if queue else NO_ERROR
    meter = scripted(f"profile: hp-34401a, {QUICK}", replies)
    assert meter.read("it_volts_10") == Decimal("4.99590598")
    assert meter.heard[:2] == ["SYST:REM", "*IDN?"]
    replies["CONF:VOLT:AC"] = lambda: queue.append(b'-221,"Settings conflict"\r\n')
    with pytest.raises(RefusedError, match="Settings conflict"):
        meter.set("it_function", "ac_volts")
    replies["READ?"] = lambda: queue.append(b'550,"Not allowed in local"\r\n')
    refusal(meter, "it_volts_10", "no reply.*Not allowed in local")
    replies["READ?"] = lambda: queue.append(b'-230,"Data stale"\r\n') or b"+4.99590598E+00\r\n"
    assert refusal(meter, "it_volts_10", "Data stale") == b"+4.99590598E+00\r\n"
    replies["READ?"] = b"-9.90000000E+37\r\n"
    refusal(meter, "it_volts_10", "negative overload")


def test_status_bits_tell_a_set_point_from_a_measurement(scripted):
    reading = b"+5.000000E+00,+1.000000E-03,+9.910000E+37,+7.282600E+01,%+.6E\r"
    replies = {
        "*IDN?": b"KEITHLEY INSTRUMENTS INC.,MODEL 2400,1,C30\r",
        ":SYST:ERR?": b'0,"No error"\r',
    }
    replies[":READ?"] = reading % 20492
    source = scripted("profile: keithley-2400", replies, end=b"\r")
    assert (source.read("it_current"), source.read("it_compliance")) == (Decimal("0.001"), "yes")
    assert ":FORM:ELEM VOLT,CURR,RES,TIME,STAT" in source.heard
    assert refusal(source, "it_voltage", "set-point") == replies[":READ?"]
    refusal(source, "it_resistance", "not measured")
    replies[":READ?"] = reading % (20492 + 2048)
    assert source.read("it_voltage") == 5
    replies[":READ?"] = reading % (20492 + 1)
    refusal(source, "it_current", "overload")


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (b"S S     100.00 g", 100),
        (b"S S     0.1000 kg", 100),
        (b"S D 12:07.50 lb:oz", "not settled"),
        (b"S S 12:07.50 lb:oz", "garbled"),
        (b"S S     100.00 ct", "not a number of g"),
        (b"S S     100.00", "garbled"),
        (b"S +", "overload"),
        (b"S I", "busy"),
        (b"ES", "did not understand"),
    ],
)
def test_a_balance_gives_only_settled_weights(scripted, reply, outcome):
    balance = scripted("profile: mt-sics", {"I4": b'I4 A "123"\r\n', "S": reply + b"\r\n"})
    if isinstance(outcome, str):
        assert refusal(balance, "it_weight", outcome) == reply + b"\r\n"
    else:
        assert balance.read("it_weight") == outcome


@pytest.mark.parametrize(
    ("reply", "ohms"), [(b"10.0OHM", 10), (b"4.7k", 4700), (b"2 M\xa6\xb8", 2e6)]
)
def test_an_instrument_may_spell_units_its_own_way(scripted, reply, ohms):
    keys = r"driver: serial, units: {OHM: ohm, k: kohm, 'M\xa6\xb8': Mohm}, observe: {r: {query: 'R?', unit: ohm}}"
    assert scripted(keys, {"R?": reply + b"\n"}).read("r") == ohms


def test_a_reply_that_trickles_in_has_one_deadline(scripted):
    meter = scripted(f"{IDENTIFIED}, {VOLTS}", {"*IDN?": b"ACME\n"})
    meter.driver.open(FOREVER)
    with printing(meter, itertools.repeat(b"1")), pytest.raises(RefusedError):
        meter.read("v")


@contextmanager
def printing(instrument, lines):
    done = threading.Event()

    def work():
        while not done.wait(0.01):
            instrument.instrument.say(next(lines))

    (thread := threading.Thread(target=work)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_a_printed_value_is_fresh_whole_and_not_the_banner(scripted):
    keys = "profile: arduino-lines, boot: 50 ms, observe: {t: {from: value, reply: 'T={value} H={skip}'}}"
    arduino = scripted(keys, {})
    arduino.driver.open(FOREVER)
    arduino.instrument.say(b"T=11.0 H=40\r\n" * 1000 + b"T=1")
    pieces = [b"2.0 H=40\r\nFirmware 1.1\r\n1.1\r\nT=2", b"3.5 H=41\r\nT=2"]
    with printing(arduino, itertools.chain(pieces, itertools.repeat(pieces[1]))):
        assert arduino.read("t") == Decimal("23.5")
    with printing(arduino, itertools.repeat(b"T=nan H=41\r\n")):
        assert refusal(arduino, "t", "not a number") == b"T=nan H=41"


def test_a_silent_printer_gives_no_value(scripted):
    arduino = scripted(f"profile: arduino-lines, boot: 0 s, {QUICK}", {})
    arduino.driver.open(FOREVER)
    arduino.instrument.say(b"1.0\r\n2.0\r\n")
    eventually(lambda: arduino.driver.losses(FOREVER) == 0)
    refusal(arduino, "it_value", "printed nothing")


def test_a_boot_is_waited_out_and_a_later_banner_counts_as_a_loss(scripted):
    keys = f"{IDENTIFIED}, boot: 300 ms, banner: Firmware, start: INIT, {VOLTS}"
    board = scripted(keys, {"*IDN?": b"ACME\n", "V?": b"5\n"})
    board.instrument.say(b"ot\r\nFirmware 1.1\r\n")
    assert (board.read("v"), board.driver.losses(FOREVER)) == (5, 0)
    board.replies["V?"] = b"Firmware 1.1\r\n"
    with pytest.raises(UnreachableError, match="restarted"):
        board.read("v")
    board.replies["V?"] = b"5\n"
    assert (board.read("v"), board.driver.losses(FOREVER)) == (5, 1)
    assert board.heard.count("INIT") == 2


DAMAGED_BANNERS = [b"Firm\xfeare 1.1\r\n", b"irmware\n", b"Fi", b"\x8f\xfe\x00\xff\xe0\x83\n"]
RESTARTING = f"{IDENTIFIED}, banner: Firmware, {VOLTS}, {LEVEL}"


@pytest.mark.parametrize("damaged", DAMAGED_BANNERS)
@pytest.mark.parametrize("instead_of", ["nothing", "V?", "LEV 3", "ERR?"])
def test_a_damaged_banner_counts_as_a_loss(scripted, damaged, instead_of):
    replies = {"*IDN?": b"ACME\n", "V?": b"5\n", "ERR?": NO_ERROR}
    board = scripted(f"{RESTARTING}, errors: 'ERR?'", replies)
    board.set("level", "1")
    assert (board.read("v"), board.driver.losses(FOREVER)) == (5, 0)
    if instead_of == "nothing":
        board.instrument.say(damaged)
    else:
        board.replies[instead_of] = damaged
        with pytest.raises(RefusedError):
            board.set("level", "3") if instead_of == "LEV 3" else board.read("v")
    eventually(lambda: board.driver.losses(FOREVER))


def test_other_mishaps_and_acknowledgements_are_no_restart(scripted):
    replies = {"*IDN?": b"ACME Firm\n", "V?": b"5.\xfe1\n", "LEV 3": b"level is now 3, from 0\n"}
    board = scripted(RESTARTING, replies)
    board.set("level", "3")
    refusal(board, "v", "not a number")
    board.replies["V?"] = b"4.99\n5\n"
    refusal(board, "v", "more than one reply")
    board.replies["V?"] = b"5\n"
    assert (board.read("v"), board.driver.losses(FOREVER)) == (5, 0)


def test_parity_is_checked_on_what_comes_in(scripted):
    """A pty cannot damage a byte, so the mark that the kernel would put before one is sent."""
    meter = scripted(f"driver: serial, framing: 8E1, {VOLTS}", {"V?": b"1\xff\x005.0\n"})
    refusal(meter, "v", "garbled")
    descriptor = os.open(meter.port, os.O_RDONLY | os.O_NOCTTY)
    flags = termios.tcgetattr(descriptor)[0]
    os.close(descriptor)
    assert (
        flags & (termios.INPCK | termios.PARMRK | termios.IGNPAR) == termios.INPCK | termios.PARMRK
    )


@pytest.mark.parametrize(
    ("timeout", "allowed_s", "reason"),
    [("100 h", 0.2, "time allowed"), ("300 ms", 100, "took no command .* Check 'flow'")],
)
def test_a_line_that_flow_control_holds_up_keeps_to_the_deadline(
    scripted, timeout, allowed_s, reason
):
    keys = f"driver: serial, flow: xonxoff, timeout: {timeout}, {VOLTS}"
    meter = scripted(keys, {"V?": b"\x135\n"})
    assert meter.read("v") == 5
    with pytest.raises(RefusedError, match=reason):
        meter.driver.read("v", FOREVER.within(allowed_s))
    assert meter.heard == ["V?"]


def test_a_port_works_in_a_process_with_many_open_files(scripted):
    meter = scripted(f"driver: serial, {VOLTS}", {"V?": b"5\n"})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 2048:
        pytest.skip("a process may not have that many here")
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1024):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        assert meter.read("v") == 5


FRAMES = [
    (ReplyFormat(Bounds("V"), length=15), b"+4.99590598E+00"),
    (ReplyFormat(Bounds("V"), layout=layout("{value}{unit}")), b"7.4486V"),
    (ReplyFormat(Bounds("g"), layout=layout("S S {value} {unit}")), b"S S     100.00 g"),
    (
        ReplyFormat(
            Bounds("A"), layout=layout("{skip},{value},{status}"), status={(0, True): "over"}
        ),
        b"+5.000000E+00,+1.000000E-03,+2.049200E+04",
    ),
    (ReplyFormat(Bounds(), {"on": "1", "off": "0"}, length=1, binary=True, bit=6), b"A"),
]


@pytest.mark.parametrize(("form", "frame"), FRAMES)
def test_no_bytes_crash_the_parser(form, frame):
    rng, values = random.Random(frame), 0
    for _ in range(3000):
        damaged = bytearray(frame)
        for _ in range(rng.randint(0, 4)):
            at = rng.randrange(len(damaged) + 1)
            piece = rng.choice(
                [rng.randbytes(2), b"E999", b"9" * 999, b" " * 400, b",", b"^9", b""]
            )
            damaged[at : at + rng.randint(0, 2)] = piece
        try:
            value = form.parse(bytes(damaged))
        except RefusedError:
            continue
        values += 1
        assert isinstance(value, str) or abs(value) < Decimal("1e38")
    assert values


@pytest.mark.parametrize(("form", "frame"), FRAMES[:3])
def test_damage_that_the_format_can_show_never_gives_a_value(form, frame):
    cut = [frame[:at] for at in range(len(frame))] + [frame + frame, frame + b"," + frame]
    noisy = [
        frame[:at] + bytes([byte]) + frame[at + 1 :]
        for at in range(len(frame))
        for byte in (*range(9), *range(0x7F, 0x100))
    ]
    lost = [frame[:at] + frame[at + 1 :] for at in range(len(frame) * bool(form.length))]
    for damaged in (*cut, *noisy, *lost):
        with pytest.raises(RefusedError):
            form.parse(damaged)


@pytest.mark.parametrize("count", [2, 3, 5, 11, 40])
def test_the_interval_of_a_mean_holds_the_truth_as_often_as_it_says(count):
    rng = random.Random(count)
    samples = [
        sampled(lambda: (Decimal(f"{rng.gauss(5, 1):.6f}"), b""), count, 0, FOREVER)
        for _ in range(3000)
    ]
    assert sum(abs(each.value - 5) > each.noise for each in samples) <= 9
    assert sum(abs(each.value - 5) > each.noise / 4 for each in samples) > 9


def test_one_bad_sample_spoils_the_mean(scripted):
    replies = iter([b"1\n", b"9.9E37\n"])
    meter = scripted(
        "driver: serial, observe: {v: {query: 'V?', samples: 3}}", {"V?": lambda: next(replies)}
    )
    assert refusal(meter, "v", "overload") == b"1\n9.9E37\n"
