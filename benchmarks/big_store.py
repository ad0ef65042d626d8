"""Prints what a store of 100,000 runs costs beside an empty one, for docs/regime.md."""

import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from commands import COGNIZER, isolate

import cognizer_ros
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts
from cognizer_ros.store.layout import columns
from cognizer_ros.store.ledger import FILE_NAME

RUNS, REAL = 100_000, 20
TASK = """
given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}
claims:
  rail holds:
    check: vout within 2 % of 5 V
    assumes: {enough headroom: {check: vin >= 7 V, remedy: {supply_voltage: 12 V}}}
"""
OWN_KEYS = {"run": "run || '-' || n", "learned_from": "learned_from || '-' || n"}


def fill(store, bench, task):
    """Real runs, one in ten with a repair, and then copies of all their rows under new names."""
    with cognizer_ros.Session(bench.rig) as session:
        for number in range(REAL):
            bench.parts = Parts.load(["lossy-lead"] * (number % 10 == 0))
            session.solve(task, accept="simulated", repair=True, subject=f"SN{number}", store=store)
    copies = (
        f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {RUNS // REAL - 1})"
    )
    keys = OWN_KEYS | {"version": f"version + n * {REAL}", "subject": "subject || '-' || n"}
    with closing(sqlite3.connect(store / FILE_NAME)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        for table, names in columns().items():
            if table == "runs" or {"run", "version"} & {*names}:
                renamed = keys | ({"id": "id || '-' || n"} if table == "runs" else {})
                cells = ", ".join(renamed.get(name, f'"{name}"') for name in names)
                database.execute(f"CREATE TEMP TABLE once_{table} AS SELECT * FROM {table}")
                database.execute(
                    f"{copies} INSERT INTO {table} SELECT {cells} FROM c CROSS JOIN once_{table}"
                )


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([COGNIZER, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main(folder):
    isolate()
    big, empty, task = folder / "big", folder / "empty", folder / "task.yaml"
    task.write_text(TASK)
    with closing(MockBench(Parts.load())) as bench:
        fill(big, bench, task)
        print(f"{(big / FILE_NAME).stat().st_size / 1e9:.1f} GB")
        run = ("run", task, "--rig", bench.rig, "--accept", "simulated", "--subject", "SN3")
        times = {empty: [], big: []}
        for _ in range(9):
            shutil.rmtree(empty, ignore_errors=True)
            for store, taken in times.items():
                taken.append(seconds(*run, "--store", store))
        small_s, big_s = map(statistics.median, times.values())
        print(f"run: {small_s:.2f} s empty, {big_s:.2f} s full: {big_s / small_s:.2f}x")
        task.write_text(TASK.replace("7 V", "6.9 V"))
        bench.parts = Parts.load(["lossy-lead"])
        print(f"a run that learns a pattern: {seconds(*run, '--repair', '--store', big):.2f} s")
    for command in (
        "show",
        "diff",
        "export",
        "retract last --reason drift",
        f"rollback {RUNS // 2}",
    ):
        print(f"regime {command}: {seconds('regime', *command.split(), '--store', big):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
