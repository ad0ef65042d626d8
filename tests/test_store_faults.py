"""A store that is full, read-only, damaged, gone or shared. Each ends clearly, with the bench safe."""

import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch

import pytest
from conftest import COGNIZER, TASK
from stores import audited, on_record, read_only, restore, sql
from virtual_world import POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator

from cognizer_ros.core.entries import Acted, Phase, Priced
from cognizer_ros.core.errors import StoreError
from cognizer_ros.core.settings import Setting
from cognizer_ros.core.task import Policy
from cognizer_ros.store.ledger import FILE_NAME, Ledger


def once_powered(lab, happen):
    def tamper(name, line, reply):
        if line == "OUTP ON":
            happen()
        return reply

    lab.tamper = tamper


def test_a_disk_that_fills_in_mid_run_ends_it_safe_with_what_was_written_intact(lab):
    once_powered(lab, lambda: resource.prlimit(lab.processes[0].pid, resource.RLIMIT_FSIZE, (1, 1)))
    status, result = lab.run("--accept", "simulated")
    assert (status, "disk may be full" in result["error"]) == (2, True)
    assert lab.is_safe() and ("supply", "VOLT 9") not in lab.commands
    result = audited(lab.store, "last")
    assert (result.status.word, result.holds) == ("interrupted", True)
    assert sql(lab.store, "SELECT 1 FROM actions WHERE value = 'on' AND phase = 'commanded'")


def test_a_read_only_store_stops_the_run_before_it_acts(lab):
    Ledger(lab.store).close()
    run = [COGNIZER, "run", TASK, "--rig", lab.bench.rig, "--store", lab.store, "--json"]
    status, result = lab.finish(lab.spawn([*read_only(lab.store), *run]))
    assert (status, "read-only" in result["error"].lower(), lab.commands) == (2, True, [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) // 2],
        lambda whole: bytes(100) + whole[100:],
        lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096),
        lambda whole: whole.replace(b"ON repairs", b"ON \xf2epairs"),
    ],
    ids=["cut short", "no header", "no tables", "one bit"],
)
def test_a_damaged_store_is_named_so_and_left_as_it_is(tmp_path, damage):
    file = restore(2, store := tmp_path / "store") / FILE_NAME
    file.write_bytes(damaged := damage(file.read_bytes()))
    for use in (lambda: Ledger(store), lambda: audited(store, "last")):
        with pytest.raises(StoreError, match="It is damaged"):
            use()
    assert file.read_bytes() == damaged


def test_a_store_that_is_deleted_in_mid_run_does_not_pass_for_written(tmp_path):
    with closing(Ledger(store := tmp_path / "store")) as ledger:
        (world := VirtualWorld()).bench.at(0.1, lambda: shutil.rmtree(store))
        with pytest.raises(StoreError, match="deleted during the run"):
            world.attempt(ledger, REGULATOR)


def test_a_write_that_fails_leaves_no_trace_in_the_digest(tmp_path):
    with (
        patch("cognizer_ros.store.ledger._BUSY_TIMEOUT_S", 0.01),
        closing(Ledger(tmp_path)) as ledger,
    ):
        world = VirtualWorld()
        ledger.begin(run := "run-1", "task", REGULATOR, world.task(REGULATOR), world.rig, Policy())
        with pytest.raises(StoreError, match="NOT NULL"):
            ledger.write(
                run,
                [
                    (0.0, Acted(Setting("probe", "none"), Phase.COMMANDED)),
                    (0.0, Priced("probe", None)),
                ],
            )
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StoreError, match="Another program") as error:
                ledger.write(run, [(0.0, Priced("probe", 1.0))])
        with (
            closing(Ledger(tmp_path)) as frozen,
            frozen.changing(),
            pytest.raises(StoreError, match="Another program"),
        ):
            ledger.write(run, [(0.0, Priced("probe", 1.0))])
        ledger.finish(run, error.value)
    result = audited(tmp_path, run)
    assert (result.status.word, result.holds) == ("error", True)


def test_a_run_waits_for_the_disk_before_a_do_and_at_its_end_and_at_no_other_time(tmp_path):
    world, waits = VirtualWorld(WORKSHOP), []
    text = f"{POWERED}claims: {{on: vout > 4 V, pressed: {{do: {{press: down}}, check: strokes == 1}}}}"

    def see(statement):
        if statement == "PRAGMA synchronous = FULL":
            waits.append((("press", "down") in world.commands, world.is_safe()))

    with closing(Ledger(tmp_path)) as ledger, ledger.reading() as database:
        database.set_trace_callback(see)
        on_record(world, ledger, text)
    assert waits == [(False, False), (True, True)]


def test_whatever_a_power_cut_leaves_of_the_log_is_a_run_that_holds(tmp_path):
    Ledger(store := tmp_path / "store").close()
    with closing(Ledger(store)) as ledger:
        on_record(VirtualWorld(truth=regulator(lead=3)), ledger, REGULATOR, repair=True)
        file, log = ((store / f"{FILE_NAME}{end}").read_bytes() for end in ("", "-wal"))
    checks = []
    for tenths in range(1, 11):
        (left := tmp_path / str(tenths)).mkdir()
        (left / FILE_NAME).write_bytes(file)
        (left / f"{FILE_NAME}-wal").write_bytes(log[: len(log) * tenths // 10])
        result = audited(left, "last")
        assert result.holds
        checks.append(result.checks)
    assert checks == sorted(checks) and len({*checks}) > 2 and result.status.word == "verified"


def test_runs_that_share_a_store_and_its_migration_each_hold(tmp_path):
    store = restore(2, tmp_path / "store")

    def solve(_):
        with closing(Ledger(store)) as ledger:
            return [on_record(VirtualWorld(), ledger, REGULATOR) for _ in range(3)]

    with ThreadPoolExecutor(4) as pool:
        results = [audited(store, run) for runs in pool.map(solve, range(4)) for run in runs]
    assert [(each.status.word, each.holds) for each in results] == [("verified", True)] * 12
