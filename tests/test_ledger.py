"""The SQLite ledger."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from stores import restore

from cognizer_ros.core.errors import StoreError
from cognizer_ros.store.layout import FORMAT_VERSION, columns, columns_in
from cognizer_ros.store.ledger import FILE_NAME, Ledger


def test_a_run_leaves_every_reading_action_price_decision_and_verdict(lab):
    lab.fit("lossy-lead")
    _, result = lab.run("--accept", "simulated", "--repair")
    with closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger:

        def rows(query):
            return ledger.execute(query).fetchall()

        assert rows("PRAGMA user_version") == [(FORMAT_VERSION,)]
        ((run, verdict, report),) = rows("SELECT id, verdict, report FROM runs")
        assert (run, verdict, json.loads(report)) == (result["run"], "verified", result)
        readings = rows("SELECT value, raw FROM readings ORDER BY id")
        assert [value for value, _ in readings] == [e["value"] for e in result["evidence"]]
        assert len(readings) == sum(line.startswith(("MEAS", "MODE")) for _, line in lab.heard)
        assert all(raw.strip() == b"CV" or float(raw) == value for value, raw in readings)
        sent = rows("SELECT 1 FROM actions WHERE phase IN ('commanded', 'made safe')")
        assert len(sent) == len(lab.commands)
        assert rows("SELECT min(seconds) >= 0.2 FROM prices WHERE name = 'load_current'") == [(1,)]
        for table in ("decisions", "checks", "repairs"):
            assert len(rows(f"SELECT * FROM {table}")) == len(result[table]) > 0


def test_runs_that_start_together_share_one_new_ledger(tmp_path):
    stores = [tmp_path / str(number // 4) for number in range(80)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda store: Ledger(store).close(), stores))
    assert all((store / FILE_NAME).exists() for store in stores)


def test_a_store_that_cannot_be_written_stops_the_run_before_it_acts(lab):
    lab.store.write_text("a file, where a folder should be")
    assert (lab.run("--accept", "simulated")[0], lab.commands) == (2, [])
    assert "cannot be written" in lab.stderr


def test_a_ledger_that_fails_in_mid_run_ends_it_safe(lab):
    Ledger(lab.store).close()
    with closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger:
        ledger.execute(
            "CREATE TRIGGER full BEFORE INSERT ON actions WHEN NEW.value = 9 "
            "BEGIN SELECT raise(FAIL, 'disk is full'); END"
        )
    assert lab.run("--accept", "simulated")[0] == 2
    assert "disk is full" in lab.stderr
    assert ("supply", "OUTP ON") in lab.commands and ("supply", "VOLT 9") not in lab.commands
    assert lab.is_safe()


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("user_version = 99", "has format 99"), ("application_id = 1", "is not")],
)
def test_a_newer_or_foreign_database_is_refused_and_left_as_it_is(tmp_path, pragma, message):
    Ledger(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute(f"PRAGMA {pragma}")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StoreError, match=message):
        Ledger(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_ledger_of_each_format_is_migrated_whole_and_takes_new_runs(lab, version):
    with closing(sqlite3.connect(restore(version, lab.store) / FILE_NAME)) as ledger:
        tables = ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        stored = {name: ledger.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
    assert stored["readings"] and lab.run("--accept", "simulated")[0] == 0
    Ledger(lab.folder / "new").close()
    with (
        closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger,
        closing(sqlite3.connect(lab.folder / "new" / FILE_NAME)) as new,
    ):
        assert ledger.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        assert ledger.execute("SELECT count(*) FROM runs").fetchone() == (len(stored["runs"]) + 1,)
        assert columns_in(ledger) == columns()
        for name, rows in stored.items():
            if name not in ("topics", "lessons"):  # a run changes what was learned
                now = ledger.execute(f"SELECT * FROM {name} ORDER BY rowid").fetchall()
                assert [kept[: len(row)] for kept, row in zip(now, rows, strict=False)] == rows
            layout = f"PRAGMA table_info({name})"
            assert ledger.execute(layout).fetchall() == new.execute(layout).fetchall()
