"""Instrument profiles, the rigs that use them, and `cognizer probe`."""

import itertools
import threading
from contextlib import ExitStack

import pytest
from conftest import COGNIZER

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.document import Document
from cognizer_ros.files.profile_file import shipped_profiles
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.scanning import drafting
from cognizer_ros.sim.pty_instrument import PtyInstrument


def rig_of(keys, folder="."):
    return read_rig(Document(f"{folder}/rig.yaml", f"devices:\n  it: {{port: x, {keys}}}")).rig


@pytest.mark.parametrize(("name", "path"), shipped_profiles().items())
def test_a_shipped_profile_works_as_it_is_and_names_its_sources(name, path):
    keys = Document.load(path).data
    assert keys["sources"] and "not been run on the real instrument" in keys["tried"]
    assert all(
        "source" in entry for entry in keys.get("observe", {}).values() if "accuracy" in entry
    )
    assert rig_of(f"profile: {name}").channels


def test_two_instruments_never_pass_for_channels_of_one_quantity():
    devices = "a: {profile: korad-ka3005p, port: x}, b: {profile: korad-kel103, port: y}"
    rig = read_rig(Document("rig.yaml", f"devices: {{{devices}}}")).rig
    assert {len(channels) for channels in rig.channels.values()} == {1}


def test_a_rig_names_narrows_and_routes_what_it_takes():
    rig = rig_of(
        "profile: hp-34401a, observe: {vout: {from: volts_10, via: {tap: a}}}, act: {mode: function, tap: {choices: {a: A, b: B}, safe: b}}"
    )
    (channel,) = rig.channels["vout"]
    assert ([*rig.channels], [*map(str, channel.via)]) == (["vout"], ["mode = volts_10", "tap = a"])
    rig = rig_of("profile: korad-ka3005p, act: {vset: {from: set_voltage, range: [0 V, 5 V]}}")
    assert [(c.name, c.high) for c in rig.controls.values()] == [("vset", 5)]


def test_a_korad_alone_cannot_vouch_for_fifty_millivolts(lab, scripted):
    korad = scripted(
        "profile: korad-ka3005p", {"*IDN?": b"KORADKA3005PV2.0", "VOUT1?": b"05.00"}, end=b""
    )
    task = lab.write("task.yaml", "check: it_voltage within 50 mV of 5 V")
    status, result = lab.finish(lab.run_rig(lab.write("rig.yaml", korad.rig), task))
    assert (status, "± 0.2 V cannot decide" in result["reason"]) == (3, True)


def test_noise_widens_a_reading_until_it_cannot_decide(lab, scripted):
    replies = itertools.cycle([b"4.9\n", b"5.1\n"])
    meter = scripted(
        "driver: serial, observe: {v: {query: 'V?', unit: V, samples: 10}}",
        {"V?": lambda: next(replies)},
    )
    task = lab.write(
        "task.yaml", "claims: {tight: v within 0.1 V of 5 V, loose: v within 0.2 V of 5 V}"
    )
    _, result = lab.finish(lab.run_rig(lab.write("rig.yaml", meter.rig), task))
    assert [claim["status"] for claim in result["claims"]] == ["inconclusive", "passed"]
    assert (len(meter.heard), result["evidence"][0]["high"]) == (
        10,
        pytest.approx(5.1594, abs=1e-4),
    )


def test_a_new_instrument_is_a_file_whose_mistakes_have_its_own_lines(tmp_path):
    own = tmp_path / "mine.yaml"
    own.write_text("profile: scpi\nobserve:\n  ohms: {query: 'MEAS:RES?', unit: ohm}")
    assert [*rig_of("profile: mine.yaml", tmp_path).channels] == [
        "it_voltage",
        "it_current",
        "it_ohms",
    ]
    for text, message in (
        ("driver: serial\nbuad: 1", r"mine\.yaml:2: unknown key"),
        ("profile: mine.yaml", "its own"),
    ):
        own.write_text(text)
        with pytest.raises(InputError, match=message):
            rig_of("profile: mine.yaml", tmp_path)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("profile: korad-ka3005", "Did you mean 'korad-ka3005p'"),
        ("profile: [a]", "one name"),
        ("profile: korad-ka3005p, observe: {v: volts}", "has no 'volts'"),
        ("profile: korad-ka3005p, observe: [voltage]", "should be a map"),
        ("profile: korad-ka3005p, act: {a: output, b: output}", "both its 'output'"),
        (
            "profile: korad-ka3005p, act: {v: {from: set_voltage, range: [0 V, 99 V]}}",
            "goes from 0 V to 30 V",
        ),
        ("profile: korad-ka3005p, flow: xonxoff", "XON/XOFF"),
        ("profile: korad-ka3005p, gap: 0 s", "Add 'gap'"),
        ("profile: riden-rd6006, driver: serial", "needs 'driver: modbus'"),
        ("driver: serial, observe: {v: {unit: V}}", "has no 'query'"),
        ("driver: serial, observe: {v: {query: V, reply: '{volts}'}}", "should hold"),
        ("driver: serial, observe: {v: {query: V, bits_set: {1: x}}}", "no {status}"),
        ("driver: serial, start: GO, observe: {v: {query: V}}", "not been identified"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(InputError, match=rf"rig\.yaml:2: .*{message}"):
        rig_of(keys)


def test_a_port_is_one_port_by_any_name_and_is_drafted_by_its_id(tmp_path, monkeypatch):
    (by_id := tmp_path / "by-id").mkdir()
    (by_id / "usb-Acme").symlink_to(port := tmp_path / "ttyUSB0")
    devices = f"a: {{profile: scpi, port: {port}}}, b: {{profile: scpi, port: {by_id}/usb-Acme}}"
    with pytest.raises(InputError, match="both use"):
        read_rig(Document("rig.yaml", f"devices: {{{devices}}}"))
    monkeypatch.setattr(drafting, "BY_ID", by_id)
    assert drafting.stable_name(str(port)) == str(by_id / "usb-Acme")


def test_probing_only_asks_who_is_there_and_drafts_a_rig_that_runs(lab):
    heard, ptys, done = set(), {}, threading.Event()
    instruments = {
        "korad": (b"", {"*IDN?": b"KORAD KA3005P V4.2", "VOUT1?": b"05.00"}),
        "ps": (b"\n", {"*IDN?": b"KORAD KA3005PS V1.0\n"}),
        "source": (
            b"\r",
            {"*IDN?": b"KEITHLEY INSTRUMENTS INC.,MODEL 2400,1,C30\r", ":SYST:ERR?": b"0\r"},
        ),
        "scale": (b"\n", {"I4": b'I4 A "1"\r\n', "*IDN?": b"ES\r\n"}),
        "other": (b"\n", {"*IDN?": b'ACME,X-1 "}: #,7,1.0\n', "SYST:ERR?": b"0\n"}),
        "printer": (b"\n", {}),
        "silent": (b"\n", {}),
    }
    with ExitStack() as stack:
        for name, (end, replies) in instruments.items():
            ptys[name] = pty = PtyInstrument(
                lab.folder / name, lambda line, r=replies: heard.add(line) or r.get(line), end
            )
            stack.callback(pty.unplug)

        def print_lines():
            while not done.wait(0.2):
                ptys["printer"].say(b"21.5\r\n")

        (thread := threading.Thread(target=print_lines)).start()
        stack.callback(thread.join)
        stack.callback(done.set)
        probe = lab.spawn([COGNIZER, "probe", *instruments, "gone", "--out", "rig.yaml"])
        _, said = probe.communicate()
        assert (
            probe.returncode == 3
            and "silent: nothing known" in said
            and "gone does not exist" in said
        )
        words = {
            word
            for line in heard
            for word in line.replace("*", " *").split()
            if word.isalnum() or "*" in word
        }
        assert {word[:5] for word in words} <= {"*IDN?", "I4", "VERSI"}
        drafted = Document.load(lab.folder / "rig.yaml").data["devices"]
        assert [device["profile"] for device in drafted.values()] == [
            "korad-ka3005p", "korad-ka3005ps", "keithley-2400", "mt-sics", "scpi", "arduino-lines"
        ]  # fmt: skip
        task = lab.write(
            "task.yaml", "check: korad_ka3005p_voltage > 4 V and arduino_lines_value > 21"
        )
        assert lab.finish(lab.run_rig("rig.yaml", task))[0] == 0
