"""Prints the processor time that the ledger, `audit` and `runs` take, for docs/ledger.md."""

import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from commands import COGNIZER, isolate
from instruments import instruments
from workloads import board

import cognizer_ros
from cognizer_ros.store.derivation import Derivation
from cognizer_ros.store.layout import columns
from cognizer_ros.store.ledger import FILE_NAME, Ledger
from cognizer_ros.store.seal import Seal

RUNS = 100_000
TIMED = {
    "ledger": [(Ledger, "begin"), (Ledger, "write"), (Ledger, "finish")],
    "audit": [(Derivation, "take"), (Seal, "extended"), (Seal, "of_run")],
}


def command_s(store, *arguments):
    samples = []
    for _ in range(3):
        started = sum(os.times()[2:4])
        subprocess.run([COGNIZER, *arguments, "--store", store], check=True, capture_output=True)
        samples.append(sum(os.times()[2:4]) - started)
    return statistics.median(samples)


def timed_run(session, task, store):
    """Seconds in the solver's process, in the ledger, and on the derivation and the digest."""
    spent = dict.fromkeys(TIMED, 0.0)

    def timing(what, method):
        def timed(*arguments):
            started = time.thread_time()
            result = method(*arguments)
            spent[what] += time.thread_time() - started
            return result

        return timed

    for what, methods in TIMED.items():
        for owner, name in methods:
            patch.object(owner, name, timing(what, getattr(owner, name))).start()
    started = time.process_time()
    assert session.solve(task, budget=600, accept="simulated", store=store)["verdict"] == "verified"
    whole_s = time.process_time() - started
    patch.stopall()
    return whole_s, *spent.values()


def of_claims(folder, count, repeats):
    workload, store = (
        board(301, count, loads=1, only="daq", speed=float("inf")),
        folder / f"{count}",
    )
    (rig := folder / "rig.yaml").write_text(workload.rig(folder))
    (task := folder / "task.yaml").write_text(workload.task())
    with instruments(workload, folder) as fit:
        fit(workload.boards[0])
        with cognizer_ros.Session(rig) as session:
            samples = [timed_run(session, task, store) for _ in range(repeats + 1)][1:]
    times = [*map(statistics.median, zip(*samples, strict=True))]
    times += [command_s(store, "audit", "last"), command_s(store, "explain", "last", "c0")]
    with closing(sqlite3.connect(store / FILE_NAME)) as database:
        (steps,) = database.execute("SELECT sum(length(steps)) FROM derivation").fetchone()
    sizes = (size / (repeats + 1) / 1000 for size in ((store / FILE_NAME).stat().st_size, steps))
    cells = [*(f"{1000 * s:,.1f} ms" for s in times), *(f"{kb:,.1f} kB" for kb in sizes)]
    print(f"| {count:,} | {' | '.join(cells)} |", flush=True)
    return store


def of_many_runs(store):
    """Copies of one run's own row, of 5,000 subjects, a minute apart."""
    own = {
        "id": "'copy-' || n",
        "started_at": "strftime('%Y-%m-%dT%H:%M:%f+00:00', 1.7e9 + 60 * n, 'unixepoch')",
        "subject": "'SN-' || (n % 5000)",
    }
    cells = ", ".join(own.get(name, name) for name in columns()["runs"])
    with closing(sqlite3.connect(store / FILE_NAME)) as database, database:
        database.execute(
            f"WITH numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {RUNS}) "
            f"INSERT INTO runs SELECT {cells} FROM numbers, (SELECT * FROM runs LIMIT 1)"
        )
    nothing = ("--status refuted", "--task absent", "--meta lot=1")
    for options in ("", "--subject SN-17", *nothing, "--limit 0", "--limit 0 --json"):
        print(f"runs {options}: {command_s(store, 'runs', *options.split()):.2f} s", flush=True)


if __name__ == "__main__":
    isolate()
    with tempfile.TemporaryDirectory() as scratch:
        print("| claims | run | ledger | for the audit | audit | explain | stored | derivation |")
        small = of_claims(Path(scratch), 1, 100)
        of_claims(Path(scratch), 10_000, 3)
        of_many_runs(small)
