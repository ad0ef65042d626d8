"""The Modbus driver and the Riden profiles, against pymodbus's own RTU server."""

import asyncio
import os
import threading
import time
from contextlib import ExitStack, closing
from decimal import Decimal

import pytest
from conftest import COGNIZER
from far_ends import FOREVER, Cable, pty_at
from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import RefusedError, UnreachableError
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig


class Supply:
    def __init__(self, folder, stack):
        self._stack, self.port = stack, folder / "port"
        self.registers = {0: 60062, 4: 1, 5: 7, 10: 2748, 11: 273, 12: 1, 13: 470, 17: 1}
        self.ignores_writes = False
        ends = [stack.enter_context(pty_at(link)) for link in (self.port, folder / "server")]
        self.cable = stack.enter_context(closing(Cable(*ends)))
        loop = asyncio.new_event_loop()
        (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        server = asyncio.run_coroutine_threadsafe(self._serve(folder / "server"), loop).result()
        stack.callback(lambda: asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result())

    async def _serve(self, port):
        bits = ([SimData(0, count=16, values=False, datatype=DataType.BITS)] for _ in range(2))
        words = ([SimData(0, count=40, values=0, datatype=DataType.REGISTERS)] for _ in range(2))
        device = SimDevice(1, (*bits, *words), action=self._access)
        server = ModbusSerialServer(
            device, port=str(port), baudrate=115200, ignore_missing_devices=True
        )
        await server.serve_forever(background=True)
        return server

    async def _access(self, function, start, address, count, registers, written):
        if function in (3, 4, 6, 16):
            if written and not self.ignores_writes:
                self.registers |= dict(enumerate(written, address))
            for number in range(40) if function in (3, 4) else ():
                registers[number] = self.registers.get(number, 0)

    def rig(self, keys="profile: riden-rd6006"):
        return f"devices: {{psu: {{port: {self.port}, timeout: 500 ms, {keys}}}}}"

    def connect(self, *keys):
        read = read_rig(Document("rig.yaml", self.rig(*keys)))
        self.driver, self._rig = self._stack.enter_context(closing(read.drivers["psu"])), read.rig
        return self

    def read(self, quantity):
        return self.driver.read(quantity, FOREVER).value

    def set(self, control, text):
        self.driver.write(self._rig.control(control).parse(text), FOREVER)


@pytest.fixture
def supply(tmp_path):
    with ExitStack() as stack:
        yield Supply(tmp_path, stack)


def test_registers_are_scaled_and_two_words_come_from_one_request(supply):
    sample = supply.connect().driver.read("psu_current", FOREVER)
    assert (sample.value, sample.raw.hex(" ")) == (Decimal("0.273"), "01 03 02 01 11 79 d8")
    before = len(supply.cable.sent)
    assert (supply.read("psu_power"), len(supply.cable.sent)) == (Decimal("660.06"), before + 1)
    assert (supply.read("psu_temperature"), supply.read("psu_mode")) == (-7, "CC")


def test_a_request_waits_for_the_silence_that_ends_a_frame(supply):
    supply.connect("profile: riden-rd6006, baud: 1200").read("psu_current")
    replied_at = supply.driver.link.line.active_at
    passed_at = []
    supply.cable.tamper = lambda data: passed_at.append(time.monotonic()) or data
    supply.read("psu_current")
    assert passed_at[0] - replied_at >= 3.5 * 11 / 1200


def test_another_model_is_refused_before_any_write_and_has_its_own_scale(supply):
    supply.registers |= {0: 60241, 11: 399}
    with pytest.raises(UnreachableError, match="60241 in register 0, not 60062"):
        supply.connect().set("psu_current_limit", "1 A")
    assert {frame[1] for frame in supply.cable.sent} == {3}
    supply.connect("profile: riden-rd6024").set("psu_current_limit", "1 A")
    assert (supply.read("psu_current"), supply.registers[9]) == (Decimal("3.99"), 100)


def test_a_write_that_does_not_take_is_not_acknowledged(supply):
    supply.connect().set("psu_output", "on")
    supply.ignores_writes = True
    with pytest.raises(RefusedError, match="psu_output is at on, not off"):
        supply.set("psu_output", "off")


def test_a_setting_is_read_back_on_request(supply):
    supply.connect().set("psu_set_voltage", "12 V")
    setting = Setting("psu_set_voltage", Decimal(12), "V")
    assert supply.driver.read_back(setting, FOREVER).startswith(b"\x01\x03\x02\x04\xb0")
    supply.registers[8] = 500
    with pytest.raises(RefusedError, match="psu_set_voltage is at 5 V, not 12 V"):
        supply.driver.read_back(setting, FOREVER)


def test_other_tables_and_types(supply):
    supply.connect(
        "driver: modbus, identify: {register: 0, expect: 0xEA9E}, observe: {"
        "f: {register: 20, type: f32, low_word_first: true, table: input}, i: {register: 22, type: i16}, "
        "gone: {register: 999}, closed: {register: 3, table: coil, choices: {yes: 1, no: 0}}}, act: {"
        "level: {register: 20, type: f32, low_word_first: true, range: [-5, 5], safe: 0}, "
        "offset: {register: 22, type: i16, range: [-5, 5], safe: 0}, "
        "relay: {register: 3, table: coil, choices: {on: 1, off: 0}, safe: off}}"
    )
    for control, text in (("level", "-1.1"), ("offset", "-2"), ("relay", "on")):
        supply.set(control, text)
    assert [supply.registers[n] for n in (20, 21, 22)] == [0xCCCD, 0xBF8C, 0xFFFE]
    assert [*map(supply.read, ("f", "i", "closed"))] == [Decimal("-1.1"), -2, "yes"]
    with pytest.raises(RefusedError, match="illegal address"):
        supply.read("gone")
    supply.registers |= {20: 0, 21: 0x7FC0}
    with pytest.raises(RefusedError, match="no number"):
        supply.read("f")


def test_no_damaged_frame_gives_a_value_or_spoils_the_next(supply):
    good = supply.connect().driver.read("psu_current", FOREVER).raw
    flipped = [
        bytes(b ^ (1 << n % 8) * (i == n // 8) for i, b in enumerate(good)) for n in range(56)
    ]
    for damaged in (*flipped, good.replace(b"\x11", b""), b"\0" + good, good + good):
        supply.cable.tamper = lambda data, damaged=damaged: damaged if data == good else data
        with pytest.raises(RefusedError) as refused:
            supply.read("psu_current")
        assert refused.value.raw == damaged
        assert supply.read("psu_voltage") == Decimal("27.48")


def test_a_late_reply_never_answers_the_next_request(supply):
    supply.connect().driver.open(FOREVER)
    held = []
    supply.cable.tamper = lambda data: held.append(data) or b""
    with pytest.raises(RefusedError, match="no reply"):
        supply.read("psu_voltage")

    def behind_the_late_one(data):
        os.write(supply.cable.ours, held.pop()) if held else None
        return data

    supply.cable.tamper = behind_the_late_one
    assert supply.read("psu_current") == Decimal("0.273")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("profile: riden-rd6006, flow: xonxoff", "XON/XOFF"),
        ("driver: modbus, act: {v: {register: 1, range: [0, 1], safe: 0}}", "not been identified"),
        (
            "profile: riden-rd6006, act: {v: {register: 1, range: [0, 70000], safe: 0}}",
            "does not fit",
        ),
        (
            "profile: riden-rd6006, act: {v: {register: 1, table: input, range: [0, 1], safe: 0}}",
            "written",
        ),
        ("driver: modbus, observe: {v: {register: 1, choices: [on, off]}}", "whole number"),
        ("driver: modbus, observe: {v: {register: 1, bit: 16}}", "has no bit 16"),
        ("driver: modbus, observe: {v: {register: 1, type: f32, bit: 0}}", "has no bit 0"),
    ],
)
def test_a_rig_that_cannot_work_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        read_rig(Document("rig.yaml", f"devices: {{psu: {{port: x, {keys}}}}}"))


def test_a_run_sets_reads_and_leaves_it_safe(supply, lab):
    rig = lab.write("rig.yaml", f"standing: simulated\n{supply.rig()}")
    task = "given: {psu_set_voltage: 27.5 V, psu_output: on}\ncheck: psu_voltage within 1 % of psu_set_voltage"
    status, result = lab.finish(
        lab.run_rig(rig, lab.write("task.yaml", task), "--accept", "simulated")
    )
    assert (status, result["safe"], supply.registers[8], supply.registers[18]) == (0, True, 0, 0)
    assert b"\x01\x06\x00\x08\x0a\xbe" in b"".join(supply.cable.sent)


def test_probing_finds_it_without_writing(supply, lab):
    supply.registers |= {1: 1, 2: 7}
    rig, _ = lab.spawn([COGNIZER, "probe", supply.port]).communicate()
    assert "profile: riden-rd6006" in rig and 'serial_number: "65543"' in rig
    assert {frame[1] for frame in supply.cable.sent if frame[0] == 1} == {3}


def test_another_supply_of_the_same_model_gets_no_write(supply):
    supply.registers[2] = 170
    with pytest.raises(UnreachableError, match="lacks the serial number '17'"):
        supply.connect("profile: riden-rd6006, serial_number: 17").set("psu_output", "on")
    supply.connect().driver.open(FOREVER)
    supply.registers[2] = 17  # the cables are swapped in mid-run
    for value in ("on", "off"):
        with pytest.raises(UnreachableError, match="lacks the serial number '170'"):
            supply.set("psu_output", value)
    assert {frame[1] for frame in supply.cable.sent} == {3}


def test_a_safe_value_that_reached_another_supply_is_not_confirmed(supply):
    supply.registers[2] = 170
    supply.connect().set("psu_output", "on")
    supply.registers[2] = 17
    with pytest.raises(UnreachableError, match="Are two cables swapped"):
        supply.set("psu_output", "off")


def test_each_sample_of_a_watch_is_given(supply):
    supply.connect("profile: riden-rd6006, observe: {v: {from: voltage, samples: 3}}")
    supply.driver.open(FOREVER)
    later = iter([300, 500, 500])
    supply.cable.tamper = lambda data: supply.registers.update({10: next(later)}) or data
    sample = supply.driver.watch("v", "w", FOREVER)
    assert (sample.value, sample.noise) == (5, 0)
    assert [other.value for other in sample.passed_over] == [3, Decimal("27.48")]
