"""Reading a store."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from conftest import eventually
from stores import audited, read_only, restore, sql

from cognizer_ros.core.errors import InputError, StoreError
from cognizer_ros.store.archive import Archive, RunStatus
from cognizer_ros.store.layout import columns
from cognizer_ros.store.ledger import FILE_NAME, Ledger

REPAIRED, _, KILLED = RUNS = [
    "20270102-100756-15fa4524",
    "20270102-100800-73885fe2",
    "20270102-100802-65b7b8bd",
]


@pytest.fixture
def store(tmp_path):
    return restore(2, tmp_path / "a store? #1")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_reads_as_todays_and_is_left_as_it_is(tmp_path, version):
    store = restore(version, tmp_path / "store")
    before = (store / FILE_NAME).read_bytes()
    with Archive(store) as archive:
        run = next(archive.query("SELECT id FROM runs"))["id"]
        assert (archive.format, archive.status(run)) == (version, RunStatus("verified"))
        assert [*archive.run(run)] == columns()["runs"]
        values = [evidence["value"] for evidence in archive.report(run)["evidence"]]
        assert values == [row["value"] for row in archive.rows("readings", run)]
        for table, names in columns().items():
            assert "run" not in names or all([*row] == names for row in archive.rows(table, run))
    assert (store / FILE_NAME).read_bytes() == before


def test_a_run_is_named_by_its_id_by_its_start_or_as_the_last(store):
    with Archive(store) as archive:
        assert [*map(archive.resolve, (RUNS[1], "20270102-1007", "last"))] == [RUNS[1], *RUNS[::2]]
        for name, message in [("2027", "several runs"), ("%", "no run"), ("", "no run")]:
            with pytest.raises(InputError, match=message):
                archive.resolve(name)


def test_status_tells_errors_interruptions_and_retractions(store):
    Ledger(store).close()
    sql(store, "INSERT INTO retractions VALUES (?, 'now', 'bad meter')", REPAIRED)
    sql(store, "UPDATE runs SET verdict = NULL, report = NULL WHERE id = ?", RUNS[1])
    with Archive(store) as archive:
        expected = [RunStatus("verified", "bad meter"), *map(RunStatus, ("error", "interrupted"))]
        assert [*map(archive.status, RUNS)] == expected
        assert archive.report(KILLED) is None


def test_reading_makes_no_store_and_names_a_damaged_one(tmp_path):
    with pytest.raises(InputError, match="holds no ledger"):
        Archive(tmp_path / "absent")
    assert not [*tmp_path.iterdir()]
    (tmp_path / FILE_NAME).write_text("not a database, though long enough to look for a header")
    with pytest.raises(StoreError, match="not a database"):
        Archive(tmp_path)


@pytest.mark.parametrize("beside", [[], ["-wal"], ["-wal", "-shm"]])
def test_a_read_only_folder_is_read_with_its_log(store, tmp_path, beside):
    (copy := tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(store / FILE_NAME, isolation_level=None)) as writer:
        writer.execute("DELETE FROM runs WHERE id = ?", (KILLED,))
        for suffix in ["", *beside]:
            shutil.copy(store / f"{FILE_NAME}{suffix}", copy)
    program = (
        "import pathlib; from cognizer_ros.store.archive import Archive; "
        "print(Archive(pathlib.Path('copy')).resolve('last'))"
    )
    command = [*read_only(copy), sys.executable, "-c", program]
    last = subprocess.check_output(command, cwd=tmp_path, text=True).strip()
    assert last == (RUNS[1] if beside else KILLED)


def test_a_run_shows_as_running_and_once_killed_as_interrupted_with_all_that_it_did(lab):
    stalled = lab.stall_under_load()
    process = lab.start("--accept", "simulated")
    assert stalled.wait(30)
    sent = len(lab.commands)
    with Archive(lab.store) as archive:
        run = archive.resolve("last")
        assert archive.status(run).word == "running"
        assert audited(lab.store, run).unaudited == ["what is yet to come: it is still running"]
        process.kill()
        process.wait()
        assert archive.status(run).word == "interrupted"
        phases = [row["phase"] for row in archive.rows("actions", run)]
        assert phases.count("commanded") == phases.count("acknowledged") == sent
        assert [*archive.rows("readings", run)]
    assert audited(lab.store, run).holds
    eventually(lab.is_safe)
