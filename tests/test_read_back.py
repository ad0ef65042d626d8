"""A device tells whether a setting still stands, through the serial driver and a pty."""

from decimal import Decimal

import pytest
from far_ends import leased

from cognizer_ros.runtime.requests import Intervene, Observe, ObserveMany

KEYS = """
driver: serial, identify: {query: "ID?", expect: ACME},
observe: {
  volts: {query: "MEAS?", unit: V},
  amps: {query: "MEAS?", unit: A, via: {mode: current}}},
act: {
  output: {choices: {on: ON, off: OFF}, safe: off,
           read_back: {query: "OUT?", choices: {on: 1, off: 0}}},
  mode: {choices: {voltage: DCV, current: DCI}, safe: voltage,
         read_back: {query: "MODE?", choices: {voltage: V, current: I}}},
  level: {command: "LEV {value}", unit: V, range: [0 V, 9 V], safe: 0 V}}
"""


@pytest.fixture
def supply(scripted):
    return scripted(KEYS, {"ID?": b"ACME\n", "OUT?": b"1\n", "MODE?": b"I\n", "MEAS?": b"2\n"})


def test_only_controls_with_a_read_back_can_be_observed(supply):
    controls = supply.read_rig.rig.controls.values()
    assert [control.name for control in controls if control.read_back] == ["output", "mode"]
    device = leased(supply.read_rig)["it"]
    assert "does not read 'level'" in device.observe(Observe("level", "me")).reason
    assert "has not been set" in device.observe(Observe("output", "me")).reason


def test_a_supply_that_trips_is_no_longer_at_its_setting(supply):
    device = leased(supply.read_rig)["it"]
    assert device.intervene(Intervene("output", "on", "me")).accepted
    seen = device.observe_many(ObserveMany(("volts", "output"), "me")).observations
    assert [each.value for each in seen] == [Decimal(2), "on"]
    supply.replies["OUT?"] = b"0\n"
    tripped = device.observe(Observe("output", "me"))
    assert (tripped.value, tripped.reason) == (None, "output is at off, not on")
    assert tripped.raw == b"0\n"


def test_a_reading_is_refused_if_its_route_has_changed(supply):
    device = leased(supply.read_rig)["it"]
    assert device.intervene(Intervene("mode", "current", "me")).accepted
    assert device.observe(Observe("amps", "me")).value == 2
    assert supply.heard[-2:] == ["MEAS?", "MODE?"]
    supply.replies["MODE?"] = b"V\n"
    seen = device.observe(Observe("amps", "me"))
    assert (seen.value, seen.reason) == (None, "mode is at voltage, not current")
    assert seen.raw == b"2\nV\n"
