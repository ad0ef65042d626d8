"""Times `cognizer report` at 10 and 10,000 claims, and `cognizer yield` on 100,000 runs.

python benchmarks/reports.py FOLDER    # which keeps the stores, about 2 GB, for the next time
"""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import workloads
from browsing import chromium
from commands import COGNIZER
from virtual_world import VirtualWorld

from cognizer_ros.store.ledger import FILE_NAME, Ledger

BOARDS, RUNS = 500, 100_000


def keep_boards(store, claims, count):
    """On virtual time. One board in ten has a fault."""
    work, dice, values = workloads.board(7, claims, speed=50), random.Random(1), {}
    world = VirtualWorld(work.rig(store), truth=lambda _: values)
    task = work.task().replace("600 s", "1 h")
    with closing(Ledger(store)) as ledger:
        for number in range(count):
            values |= {c.quantity: dice.gauss(workloads.NOMINAL, 0.003) for c in work.channels}
            if number % 10 == 9:
                (faulty,) = dice.choices(work.claims, [claim.weight for claim in work.claims])
                values[faulty.key[0]] = 3.3
            world.attempt(ledger, task, subject=f"SN{number}", settle_all=count == 1)


def multiply(store):
    """Copies the rows of `runs`, with new ids and subjects. `yield` reads no other table."""
    with closing(sqlite3.connect(store / FILE_NAME)) as ledger, ledger:
        names = [name for _, name, *_ in ledger.execute("PRAGMA table_info(runs)")]
        changed = {
            "id": "id || '-' || :copy",
            "subject": "subject || '-' || :copy",
            "started_at": "strftime('%Y-%m-%dT%H:%M:%f+00:00', started_at, :copy || ' hours')",
            "report": "json_set(report, '$.subject', subject || '-' || :copy)",
        }
        cells = ", ".join(changed.get(name, name) for name in names)
        copies = ({"copy": copy} for copy in range(1, RUNS // BOARDS))
        ledger.executemany(
            f"INSERT INTO runs SELECT {cells} FROM runs WHERE rowid <= {BOARDS}", copies
        )


def timed(*words):
    before = os.times()
    subprocess.run([COGNIZER, *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    *_, user_s, system_s, wall_s = (
        now - then for now, then in zip(os.times(), before, strict=True)
    )
    return f"{wall_s:.2f} s ({user_s + system_s:.2f} s of CPU)"


def main(folder):
    for name, claims, count in (("10", 10, 1), ("10000", 10_000, 1), ("line", 10, BOARDS)):
        if not (folder / name).exists():
            keep_boards(folder / name, claims, count)
            if count > 1:
                multiply(folder / name)
    for name in ("10", "10000"):
        for kind in ("html", "junit", "csv", "json", "mcap"):
            out = folder / f"{name}.{kind}"
            took = timed("report", "last", "--store", folder / name, "--format", kind, "-o", out)
            print(f"{name} claims, {kind}: {took}, {out.stat().st_size / 1e6:.2f} MB")
    with chromium() as browse:
        started = time.perf_counter()
        with browse(folder / "10000.html") as page:
            print(f"opening 10000 claims: {time.perf_counter() - started:.2f} s")
            for words in ("c77", "c778"):
                started = time.perf_counter()
                page.fill("input", words)
                print(f"finding {words}: {time.perf_counter() - started:.2f} s")
    for options in ((), ("--last", RUNS)):
        print("yield", *options, timed("yield", "--store", folder / "line", *options))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
