"""However a run ends, the bench ends safe, or we say that it may not have."""

import math
import os
import signal
import sqlite3
from contextlib import closing, nullcontext

import pytest
from commands import children
from conftest import eventually, is_running
from virtual_world import VirtualWorld

from cognizer_ros.drivers.base import RefusedError, before_sending

IN_REVERSE = [("load", "CURR 0.000"), ("supply", "OUTP OFF"), ("supply", "VOLT 0")]
IN_REVERSE.append(("supply", "CURR 0.1"))


@pytest.fixture
def stalled(lab):
    """A run that is stuck in a slow read at full load, and its devices' two processes."""
    reached = lab.stall_under_load()
    run = lab.start("--json", "--accept", "simulated")
    assert reached.wait(60)
    lab.heard.clear()
    (guardian,) = children(run.pid)
    (worker,) = children(guardian)
    yield run, guardian, worker
    eventually(lambda: not is_running(guardian) and not is_running(worker))


def made_safe_in_reverse(lab):
    eventually(lab.is_safe)
    return list(dict.fromkeys(lab.commands)) == IN_REVERSE


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_run(lab, stalled, number):
    os.killpg(stalled[0].pid, number)
    status, result = lab.finish(stalled[0])
    assert (status, result["reason"], result["safe"]) == (3, "cancelled", True)
    assert made_safe_in_reverse(lab)


def test_a_killed_solver_ends_safe_with_its_record_so_far(lab, stalled):
    stalled[0].kill()
    assert made_safe_in_reverse(lab)
    with closing(sqlite3.connect(lab.store / "ledger.sqlite")) as ledger:
        assert ledger.execute("SELECT verdict FROM runs").fetchall() == [(None,)]
        vout = ledger.execute("SELECT raw FROM readings WHERE quantity = 'vout'").fetchall()
        last = "SELECT control, value, phase FROM actions ORDER BY rowid DESC"
        assert ledger.execute(last).fetchone() == ("load_current", 1, "acknowledged")
    assert [raw.endswith(b"\r\n") for (raw,) in vout] == [True, True]


def test_a_frozen_solver_loses_its_lease_and_gives_no_verdict(lab, stalled):
    stalled[0].send_signal(signal.SIGSTOP)
    try:
        assert made_safe_in_reverse(lab)
    finally:
        stalled[0].send_signal(signal.SIGCONT)
    status, result = lab.finish(stalled[0])
    assert (status, result["safe"]) == (3, True)
    assert "cannot be vouched for" in result["reason"]


@pytest.mark.parametrize(
    ("victim", "number"),
    [(1, signal.SIGKILL), (2, signal.SIGKILL), (2, signal.SIGSTOP)],
    ids=["guardian", "worker", "frozen worker"],
)
def test_a_lost_device_process_ends_safe(lab, stalled, notes, victim, number):
    os.kill(stalled[victim], number)
    assert made_safe_in_reverse(lab)
    status, result = lab.finish(stalled[0])
    assert (status, result["verdict"], result["safe"]) == (3, "inconclusive", True)
    eventually(lambda: not any(notes.iterdir()))


def test_after_everything_dies_the_next_start_makes_safe_what_was_touched(lab, stalled, notes):
    run, guardian, worker = stalled
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in (guardian, worker, run.pid):
            os.kill(pid, number)
    eventually(lambda: not is_running(worker))
    assert lab.bench.output and not lab.commands
    lab.store, lab.bench.probe = lab.folder / "another", "(@1)"
    status, _ = lab.run("--accept", "simulated", task=lab.write("t.yaml", "check: iin < 5 mA"))
    assert (status, lab.commands) == (0, IN_REVERSE)
    assert "an earlier run left: supply_limit, supply_voltage" in lab.stderr
    assert not any(notes.iterdir())


def test_a_run_does_not_outlive_its_client(lab):
    reached = lab.stall_under_load()
    lab.up()
    client = lab.start("--accept", "simulated", own_nodes=False)
    assert reached.wait(60)
    lab.heard.clear()
    client.kill()
    assert made_safe_in_reverse(lab)
    with closing(sqlite3.connect(lab.store / "ledger.sqlite")) as ledger:
        eventually(lambda: ledger.execute("SELECT reason FROM runs").fetchone() == ("cancelled",))


def test_a_supply_that_is_unplugged_while_on_exits_4_and_is_named(lab, stalled):
    lab.bench.instruments["supply"].unplug()
    stalled[0].send_signal(signal.SIGINT)
    status, result = lab.finish(stalled[0])
    assert (status, result["verdict"], result["safe"]) == (4, "inconclusive", False)
    assert result["unsafe"][0].startswith("supply_output: ")
    assert "SAFE STATE NOT CONFIRMED" in lab.stderr
    assert lab.bench.load_current == 0
    status, result = lab.run("--accept", "simulated")  # and so does each run until it is back
    assert (status, result["unsafe"][0][:15]) == (4, "supply_output: ")


def test_a_supply_that_dies_does_not_refute_the_board(lab):
    def die(name, line, reply):
        if name == "load" and line == "CURR 1.000":
            lab.bench.instruments["supply"].respond("OUTP OFF")
            lab.bench.instruments["supply"].respond = lambda line: None
        return reply

    lab.tamper = die
    status, result = lab.run("--accept", "simulated")
    assert (status, result["verdict"], result["causes"]) == (4, "inconclusive", [])
    assert "control of supply was lost" in result["reason"]


def test_after_a_restart_no_query_stands_before_a_safe_setting(scripted):
    keys = "driver: serial, identify: {query: 'ID?', expect: ACME}, errors: 'ERR?', timeout: 1 s"
    act = "act: {output: {choices: {on: ON, off: OFF}, safe: off}}"
    supply = scripted(f"{keys}, {act}", {"ID?": b"ACME\n"})
    with pytest.raises(RefusedError):
        supply.set("output", "off")
    assert supply.heard[:2] == ["ID?", "OFF"]


@pytest.mark.parametrize(
    ("is_unsent", "expected"),
    [
        (False, ["output", "voltage", "limit", "load", "output"]),
        (True, ["load", "output", "voltage", "limit"]),
    ],
)
def test_a_slow_instrument_holds_up_no_other_and_keeps_its_own_order(is_unsent, expected):
    station, heard = VirtualWorld().bench.station, []

    def write(setting, deadline):
        is_slow = setting.control == "supply_output" and deadline.at < math.inf
        if not (is_slow and is_unsent):
            heard.append(setting.control.removeprefix("supply_").removesuffix("_current"))
        with before_sending() if is_unsent else nullcontext():
            deadline.sleep(5.0 * is_slow)

    station.writers = dict.fromkeys(station.writers, write)
    station.recover(["load_current", "supply_limit", "supply_voltage", "supply_output"])
    assert (heard, station.unsafe(station.writers)) == (expected, [])
    assert station.clock.now() < 0.3


def test_a_sweep_beneath_another_keeps_the_order_that_the_task_wrote():
    world = VirtualWorld()
    world.run("""
        given: {supply_voltage: 9 V, supply_output: on, supply_limit: 1 A}
        claims:
          high:
            sweep: {supply_limit: [1.5 A]}
            check: vout > 6 V
            assumes: {fed: {sweep: {supply_voltage: [12 V]}, check: vin > 11 V}}
    """)
    assert world.commands[-3:] == [
        ("supply_limit", 0.1),
        ("supply_output", "off"),
        ("supply_voltage", 0),
    ]
