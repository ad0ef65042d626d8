"""Instruments that could pass for each other are told apart before anything is set."""

import re

import pytest
from conftest import COGNIZER

from cognizer_ros.drivers.serial.serial_number import split_identity
from cognizer_ros.sim.pty_instrument import PtyInstrument

DEVICE = """
  %(name)s:
    driver: serial
    port: %(port)s
    identify: {query: "*IDN?", expect: ACME}
    observe: {%(name)s_volts: {query: "MEAS:VOLT?", unit: V}}
    act: {%(name)s_level: {command: "VOLT {value}", unit: V, range: [0 V, 30 V], safe: 0 V}}"""
TASK = "given: {motor_level: 24 V}\ncheck: motor_volts > 0 V"


class Pair:
    """Two instruments on two ports, which can change places."""

    def __init__(self, lab):
        self.lab, self.commands, self.identities = lab, [], []
        self.ptys = [
            PtyInstrument(lab.folder / f"ttyUSB{n}", lambda line, n=n: self.respond(n, line))
            for n in range(2)
        ]
        names = zip(("motor", "logic"), self.ptys, strict=True)
        self.rig = "devices:" + "".join(DEVICE % {"name": n, "port": p.port} for n, p in names)

    def respond(self, number, line):
        identity = self.identities[number]
        if line.startswith("VOLT"):
            self.commands.append((identity, line))
        return {"*IDN?": f"{identity}\n", "MEAS:VOLT?": "24\n"}.get(line, "").encode()

    def run(self):
        self.commands.clear()
        lab = self.lab
        return lab.finish(lab.run_rig(lab.write("rig.yaml", self.rig), lab.write("t.yaml", TASK)))[
            0
        ]


@pytest.fixture
def pair(lab):
    yield (pair := Pair(lab))
    for pty in pair.ptys:
        pty.unplug()


def test_two_supplies_of_one_model_need_their_serial_numbers_and_then_cannot_be_swapped(pair):
    pair.identities = ["ACME,PS-30,17,1.0", "ACME,PS-30,170,1.1"]
    assert (pair.run(), pair.commands) == (2, [])
    for line, name in re.findall(r"'(serial_number: \S+)' to (\w+)", pair.lab.stderr):
        pair.rig = pair.rig.replace(f"  {name}:\n", f"  {name}:\n    {line}\n")
    assert pair.run() == 0 and ("ACME,PS-30,17,1.0", "VOLT 24") in pair.commands
    pair.identities.reverse()
    assert (pair.run(), pair.commands) == (2, [])
    assert "lacks the serial number '17'" in pair.lab.stderr


def test_any_two_instruments_that_have_changed_places_since_an_earlier_run_are_refused(pair):
    pair.identities = ["ACME unit A", "ACME unit B"]
    assert pair.run() == 0
    pair.identities.reverse()
    assert (pair.run(), pair.commands) == (2, [])
    assert "in an earlier run" in pair.lab.stderr
    pair.rig = pair.rig.replace("expect: ACME", "expect: unit B", 1).replace("ACME", "unit A")
    assert pair.run() == 0 and ("ACME unit B", "VOLT 24") in pair.commands


def test_probing_pins_the_serial_numbers(pair):
    pair.identities = ["ACME,PS-30,17,1.0", "ACME,PS-30,170,1.1"]
    rig, _ = pair.lab.spawn([COGNIZER, "probe", "ttyUSB0", "ttyUSB1"]).communicate()
    assert re.findall(r'serial_number: "(.*)"', rig) == ["17", "170"]


@pytest.mark.parametrize(
    ("identity", "number"),
    [
        ("KEITHLEY INSTRUMENTS INC.,MODEL 2400,1234567,C30", "1234567"),
        ("RIGOL TECHNOLOGIES, DP832, DP8C1234, 00.01.14", "DP8C1234"),
        ("HEWLETT-PACKARD,34401A,0,11-5-2", ""),
        ("KORAD KA3005P V5.8 SN:03379314", "03379314"),
        ("KORADKA3005PV5.8SN:03379314", "03379314"),
        ("KORADKA3005PV2.0", ""),
        ("ACME,PS-30,SN17", "SN17"),
        ('I4 A "B021002593"', "B021002593"),
        ("Cognizer,PS-3005,SIMULATED,1.0", ""),
    ],
)
def test_a_serial_number_is_found_where_instruments_put_it(identity, number):
    assert split_identity(identity)[1] == number
