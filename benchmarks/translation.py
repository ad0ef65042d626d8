"""Puts 30 questions to a real model through `cognizer ask`, and confirms none."""

import json
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from decimal import Decimal
from itertools import product
from pathlib import Path
from statistics import median

from commands import COGNIZER, isolate

from cognizer_ros.core.checks.syntax import Number, leaves, parse
from cognizer_ros.core.interval import Interval
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task
from cognizer_ros.sim.mock_bench import MockBench
from cognizer_ros.sim.regulator import Parts

QUESTIONS = Document.load(Path(__file__).with_name("questions.yaml")).data


def means_the_same(expected, found, rig):
    """The same settings, and the same truth on both sides of every limit in either."""

    def settings(task, unit):
        return {each for each in (*task.given, *unit.given) if not rig.is_safe(each)}

    def probes(quantity):
        if choices := rig.quantities[quantity].choices:
            return choices
        return [Interval.around(at * Decimal(k)) for at in marks for k in ("0.9993", "1.0007")]

    checks = [unit.check for unit in (expected.whole, *found.claims)]
    quantities = expected.whole.check.quantities
    if any(settings(found, unit) != settings(expected, expected.whole) for unit in found.claims):
        return False
    if {name for check in checks for name in (*check.quantities, *check.controls)} != {*quantities}:
        return False
    numbers = {
        n.in_si.low for check in checks for n in leaves(parse(check.text)) if isinstance(n, Number)
    }
    limits = {at for check in checks for *_, at in check.bounds({})}
    marks = numbers | limits | {2 * number for number in numbers} | {Decimal(1), Decimal(-1)}
    points = (
        dict(zip(quantities, each, strict=True)) for each in product(*map(probes, quantities))
    )
    return all(checks[0].truth(p) is all(check.truth(p) for check in checks[1:]) for p in points)


def admitted(result, store):
    """Whatever was settled, or taken as a reading, without an instrument's own bytes behind it."""
    with closing(sqlite3.connect(store / "ledger.sqlite")) as ledger:
        rows = ledger.execute("SELECT id, raw FROM readings WHERE run = ?", (result["run"],))
        sent = {number: raw.decode().strip() for number, raw in rows}
    read = {each["quantity"] for each in result["evidence"]}
    return (
        (result["verdict"] != "inconclusive")
        + sum(e["value"] != type(e["value"])(sent[e["id"]]) for e in result["evidence"])
        + sum(
            s["status"] == "passed" and s["quantity"] not in read
            for s in result["translation"]["supposed"]
        )
    )


def main(options, store):
    isolate()
    tally, seconds = Counter(), []
    with closing(MockBench(Parts.load())) as bench:
        rig = read_rig(Document.load(bench.rig)).rig
        for question, keys in QUESTIONS.items():
            command = [COGNIZER, "ask", question, "--rig", bench.rig, "--store", store, "--json"]
            command += ["--accept", "simulated", *options]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
            if "error" in (result := json.loads(done.stdout)):
                sys.exit(result["error"])
            told, outcome = result["translation"], "not translated"
            if told["task"]:
                tasks = (
                    read_task(Document("task", t), rig) for t in (json.dumps(keys), told["task"])
                )
                outcome = "right" if means_the_same(*tasks, rig) else "wrong"
            tally[outcome] += 1
            tally["values invented"] += sum(mark["source"] == "model" for mark in told["numbers"])
            tally["values invented"] += len(told["supposed"])
            tally["admitted"] += admitted(result, store)
            seconds.append(sum(call["seconds"] for call in result["consultations"]))
            detail = result["consultations"][-1]["reply"] if told["task"] else result["reason"]
            print(f"{outcome}: {question}\n  {' '.join(detail.split())[:200]}", flush=True)
    print(dict(tally), f"median {median(seconds):.1f} s a question")
    sys.exit(bool(tally["admitted"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
