"""A watch on a serial instrument sees each sample, and each line that it prints by itself."""

import itertools
import threading
from collections import deque
from decimal import Decimal
from functools import partial
from unittest.mock import patch

import pytest
from far_ends import FOREVER

from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import POLL_S, Deadline, RefusedError
from cognizer_ros.drivers.serial import port_schema
from cognizer_ros.drivers.serial.port import Port
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.runtime.virtual import VirtualClock

BARE = "observe: {v: {}}"
TWO = "observe: {t: {reply: 'T={value}'}, h: {reply: 'H={value}'}}"


def values(sample):
    return [each.value for each in (*sample.passed_over, sample)]


def test_one_low_sample_among_twenty_refutes_a_for_but_not_a_plain_reading(lab, scripted):
    replies = itertools.cycle([b"5\n"] * 7 + [b"3\n"] + [b"5\n"] * 12)
    keys = "driver: serial, observe: {v: {query: 'V?', unit: V, samples: 20}}"
    rig = lab.write("rig.yaml", scripted(keys, {"V?": lambda: next(replies)}).rig)
    for timing, status in (("for: 5 s, ", 1), ("", 0)):
        task = lab.write("task.yaml", f"claims: {{c: {{{timing}check: v >= 4.5 V}}}}")
        assert lab.finish(lab.run_rig(rig, task))[0] == status


def test_words_that_differ_are_all_given_in_a_watch(scripted):
    replies = iter([b"CV\n", b"CC\n", b"CV\n"])
    keys = "driver: serial, observe: {m: {query: 'M?', choices: [CV, CC], samples: 3}}"
    supply = scripted(keys, {"M?": lambda: next(replies)})
    sample = supply.driver.watch("m", "w", FOREVER)
    assert (values(sample), sample.raw, sample.unbroken) == (["CC", "CV"], b"CV\nCC\nCV\n", False)


class _Wire(Port):
    """A port on virtual time, so that gaps are exact. Like the kernel, it queues 4,095 bytes."""

    is_open = True

    def __init__(self, printer, wiring):
        super().__init__(wiring)
        self._printer = printer

    def send(self, data, deadline):
        if data == b"ID?\n":
            self._printer.lines.appendleft((deadline.clock.now(), b"ACME\n"))
        return deadline.clock.now() + self.wiring.timeout_s

    def receive(self, deadline, until=float("-inf")):
        clock, lines, data = deadline.clock, self._printer.lines, b""
        if (wait_s := min(POLL_S, until - clock.time)) > 0:
            clock.time = max(clock.time, min(lines[0][0] if lines else until, clock.time + wait_s))
        while lines and lines[0][0] <= clock.time:
            data += lines.popleft()[1]
        self.heard += data[:4095]
        return data[:4095]


class Printer:
    """Prints `lines`, one each period. `None` stands for a line that is left out."""

    def __init__(self, lines, keys=BARE, period_s=0.1):
        self.clock = VirtualClock()
        timed = (((n + 1) * period_s, line) for n, line in enumerate(lines))
        self.lines = deque((at, f"{line}\n".encode()) for at, line in timed if line is not None)
        rig = f"devices: {{it: {{driver: serial, port: x, prints: true, timeout: 5 s, {keys}}}}}"
        with patch.object(port_schema, "Port", partial(_Wire, self)):
            self.driver = read_rig(Document("rig.yaml", rig)).drivers["it"]
        self.driver.open(Deadline(self.clock))

    def sample(self, quantity="v", watch="w", after_s=0.0):
        self.clock.sleep(after_s)
        return self.driver.watch(quantity, watch, Deadline(self.clock))


def test_the_extremes_of_the_lines_between_two_samples_are_given():
    printer = Printer([99, 5, 5, 1, 9, 4, 5, 6])
    assert values(printer.sample()) == [5]  # the line under way at the start is not trusted
    sample = printer.sample(after_s=0.55)
    assert (values(sample), sample.unbroken) == ([1, 9, 5], True)
    assert [each.raw for each in sample.passed_over] == [b"1", b"9"]
    assert values(printer.sample()) == [6]


def test_no_line_is_lost_to_another_watch_a_plain_read_or_a_command():
    act = "identify: {query: 'ID?', expect: ACME}, act: {k: {choices: {a: A, b: B}, safe: a}}"
    lines = [line for n in range(40) for line in (f"T={n}", f"H={-n}")]
    printer = Printer(lines, f"{TWO}, {act}", period_s=0.05)
    watches = [("t", "first"), ("h", "first"), ("t", "second")]
    before = [printer.sample(*watch).value for watch in watches]
    printer.clock.sleep(0.5)
    printer.driver.read("h", Deadline(printer.clock))
    printer.clock.sleep(0.5)
    printer.driver.write(Setting("k", "b"), Deadline(printer.clock))
    for watch, last in zip(watches, before, strict=True):
        first, latest = map(abs, values(printer.sample(*watch)))
        assert (first, latest > 12) == (abs(last) + 1, True)


@pytest.mark.parametrize(
    ("keys", "quantity", "good", "bad"),
    [
        (BARE, "v", "5", "nan"),
        (BARE, "v", "5", "9.9e37"),
        (TWO, "t", "T=5", "T=ovf"),
        (TWO, "t", "T=5", "T="),
        (TWO, "t", "T=5", "\x00=3"),
        (f"{TWO}, refusals: {{FAULT: no sensor}}", "t", "T=5", "FAULT 3"),
    ],
)
def test_a_line_that_gives_no_value_spoils_its_sample_only(keys, quantity, good, bad):
    printer = Printer([good] * 3 + [bad] + [good] * 9, keys)
    printer.sample(quantity)
    with pytest.raises(RefusedError) as refusal:
        printer.sample(quantity, after_s=0.5)
    assert refusal.value.raw == bad.encode()
    assert printer.sample(quantity).value == 5


def test_lines_of_other_quantities_and_remarks_spoil_nothing():
    printer = Printer(["T=5", "H=nan", "P=1", "all is well"] * 9, TWO, period_s=0.025)
    assert [printer.sample("t", after_s=0.2).value for _ in range(3)] == [5, 5, 5]


@pytest.mark.parametrize("every_s", [0.0, 0.35, 1.5])
@pytest.mark.parametrize("lines_before", [0, 1, 2, 10])
def test_a_gap_is_refused_wherever_it_lies_and_however_seldom_the_port_is_read(
    lines_before, every_s
):
    printer = Printer([5] * lines_before + [None] * 6 + [5] * 99)
    with pytest.raises(RefusedError, match="gap: it printed no value"):
        while printer.clock.time < 5:
            printer.sample(after_s=every_s * bool(printer.clock.time))


@pytest.mark.parametrize("period_s", [0.005, 0.1, 2.0])
@pytest.mark.parametrize("every_s", [0.0, 0.35, 3.0])
def test_a_steady_printer_has_no_gap(period_s, every_s):
    printer = Printer([5] * 9000, period_s=period_s)
    assert all(printer.sample(after_s=every_s).unbroken for _ in range(12))


def test_silence_is_refused_after_three_periods_and_not_at_the_timeout():
    printer = Printer([5] * 10)
    with pytest.raises(RefusedError, match="gap"):
        while True:
            printer.sample()
    assert 1.3 < printer.clock.time < 1.4


def test_a_printer_that_never_prints_is_refused_at_the_timeout():
    with pytest.raises(RefusedError, match="printed nothing within 5 s"):
        Printer([]).sample()


def test_an_overrun_is_refused():
    printer = Printer(["5.000000"] * 9000, period_s=0.001)
    printer.sample()
    with pytest.raises(RefusedError, match="overrun"):
        printer.sample(after_s=0.46)


def test_a_restart_spoils_every_watch():
    printer = Printer([5] * 6 + ["BOOT"] + [5] * 9, f"{BARE}, banner: BOOT")
    for watch in ("a", "b"):
        printer.sample(watch=watch)
    for watch in ("a", "b"):
        with pytest.raises(RefusedError):
            printer.sample(watch=watch, after_s=0.35)


def test_one_low_line_refutes_a_for_on_a_real_port(lab, scripted):
    board = scripted(f"driver: serial, prints: true, timeout: 9 s, {TWO}", {})
    done = threading.Event()

    def print_lines():
        while not done.wait(0.1):
            board.instrument.say(b"H=1\nT=5\nT=3\nT=5\nH=1\n")

    (thread := threading.Thread(target=print_lines)).start()
    task = "claims: {t: {for: 5 s, check: t > 4}, h: {for: 5 s, check: h > 0}}"
    try:
        run = lab.run_rig(lab.write("rig.yaml", board.rig), lab.write("task.yaml", task))
        status, result = lab.finish(run)
    finally:
        done.set()
        thread.join()
    assert status == 1 and Decimal(3) in [each["value"] for each in result["evidence"]]
