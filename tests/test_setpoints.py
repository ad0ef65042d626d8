"""What a rig file says of a channel: whether it reads a setting back, and how it is defined."""

import json

import pytest
from virtual_world import CONFIG

from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig

SERIAL = {"driver": "serial", "port": "x", "identify": {"query": "*IDN?", "expect": "ACME"}}
LIMITS = {"range": [0, 9], "safe": 0}


def channel(device):
    (found,) = read_rig(Document("r", json.dumps({"devices": {"it": device}}))).rig.channels["q"]
    return found


def is_setpoint(observe, **act):
    act = {"act": {"level": LIMITS | act}} if act else {}
    return channel(SERIAL | {"observe": {"q": observe}} | act).setpoint


@pytest.mark.parametrize(
    ("command", "query"),
    [
        *(
            ("VOLT {value}", query)
            for query in (
                "VOLT?",
                "volt?",
                "SOUR:VOLT?",
                "VOLTage?",
                "VOLTAGE?",
                ":SOURce:VOLTage:LEVel?",
                "SOUR1:VOLT:LEV:IMM:AMPL?",
                "VOLT? (@1)",
                "INST:NSEL 2;:VOLT?",
                "VSET1?",
            )
        ),
        (":SOURce:CURRent:LEVel {value}", "CURR?"),
        ("OUTP:STAT {value:d}", "OUTPut?"),
        ("RANG 9;:LEV {value};*WAI", "LEV?"),
        ("VOLT:RANG 9;PROT {value}", "SOUR:VOLTage:PROTection:LEVel?"),
        ("APPLy {value},1", "VOLT?"),
        ("SLEWrate {value}", "SLEW?"),
        ("V1 {value}", "V1?"),
        ("TEMP={value}", "TEMP?"),
    ],
)
def test_a_query_for_what_a_command_sets_is_a_set_point(command, query):
    assert is_setpoint({"query": query}, command=command)


@pytest.mark.parametrize(
    ("command", "query"),
    [
        *(
            ("SOUR:VOLT {value}", query)
            for query in (
                "MEAS:VOLT?",
                ":MEASure:SCALar:VOLTage:DC?",
                "MEAS:CURR?;VOLT?",
                "FETC:VOLT?",
                "SENS:VOLT?",
                "READ?",
                "VOUT1?",
                "SOUR:VOLT:PROT:TRIP?",
            )
        ),
        ("CONF:VOLT:DC {value}", "VOLT:DC?"),
        ("V1 {value}", "V1O?"),
        ("CH1 {value}", "CH2?"),
        ("TEMPSET {value}", "TEMP?"),
    ],
)
def test_a_query_that_measures_is_no_set_point(command, query):
    assert not is_setpoint({"query": query}, command=command)


def test_with_no_control_only_a_sources_own_queries_are_set_points():
    queries = ("SOUR:CURR?", "ISET1?", "VOLT?", "MEAS:VOLT?")
    assert [is_setpoint({"query": query}) for query in queries] == [True, True, False, False]


def test_what_a_read_back_asks_for_is_a_set_point_and_the_rest_of_its_reply_is_not():
    act = {"command": "OUT_SP {value}"}
    assert is_setpoint({"query": "IN_SP"}, **act, read_back="IN_SP")
    assert not is_setpoint({"query": "GET 1"}, **act, read_back="GET 2")
    assert not is_setpoint({"query": "MEAS:VOLT?"}, **act, read_back="MEAS:VOLT?")
    first, second = ({"query": "ALL?", "reply": r} for r in ("{value},{skip}", "{skip},{value}"))
    assert is_setpoint(first, **act, read_back=first)
    assert not is_setpoint(second, **act, read_back=first)
    korad = {"profile": "korad-ka3005p", "port": "x", "observe": {"q": "mode"}}
    assert not channel(korad).setpoint  # another bit of the byte that shows the output


@pytest.mark.parametrize(
    ("observe", "expected"),
    [
        ({"register": 8}, True),
        ({"register": 9}, True),
        ({"register": 7, "type": "u32"}, True),
        ({"register": 10}, False),
        ({"register": 8, "table": "input"}, False),
    ],
)
def test_a_register_that_a_control_writes_is_a_set_point(observe, expected):
    device = {"driver": "modbus", "port": "x", "identify": {"register": 0, "expect": 1}}
    act = {"level": LIMITS | {"register": 8, "type": "u32"}}
    assert channel(device | {"observe": {"q": observe}, "act": act}).setpoint is expected


def defined(device=(), observe=(), tap=()):
    keys = {"query": "V?", "unit": "V", "keeps": "1 h", "via": {"tap": "a"}} | dict(observe)
    act = {"tap": {"choices": {"a": "CH 1", "b": "CH 2"}, "safe": "b"} | dict(tap)}
    return channel(SERIAL | {"observe": {"q": keys}, "act": act} | dict(device)).definition


@pytest.mark.parametrize(
    "change",
    [
        {"observe": {"query": "W?"}},
        {"observe": {"reply": "{skip},{value}"}},
        {"observe": {"samples": 5}},
        {"observe": {"via": {"tap": "b"}}},
        {"device": {"units": {"V": "mV"}}},
        {"device": {"start": "RANGE 10"}},
        {"tap": {"choices": {"a": "CH 3", "b": "CH 2"}}},
    ],
)
def test_a_change_to_how_a_channel_is_read_changes_its_definition(change):
    assert defined(**change) != defined()


@pytest.mark.parametrize(
    "change",
    [
        {"observe": {"keeps": "2 h", "price": "1 s", "role": "output", "group": "a", "samples": 1}},
        {"device": {"port": "y", "timeout": "3 s", "baud": 115200}},
        {"tap": {"choices": {"b": "CH 4", "a": "CH 1"}, "price": "1 s"}},
    ],
)
def test_other_changes_leave_its_definition_alone(change):
    assert defined(**change) == defined()


@pytest.mark.parametrize("path", sorted(CONFIG.rglob("*.rig.yaml")), ids=lambda path: path.name)
def test_a_definition_is_the_same_each_time_that_a_rig_is_read(path):
    first, second = (read_rig(Document.load(path)) for _ in range(2))
    assert first.rig.channels == second.rig.channels
    assert all(each.definition for group in first.rig.channels.values() for each in group)
