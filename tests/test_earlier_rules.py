"""Runs that were stored before tasks kept their written order still stand as they were made.

The store was written by commit 4790b61, on virtual time. Each run uses something that has changed
since, and most would take another path or come to another verdict today.
"""

import json
from contextlib import closing
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from stores import audited, sql, unpack
from virtual_world import POWERED, VirtualWorld, regulator

from cognizer_ros.cli.main import main
from cognizer_ros.store.ledger import Ledger

VERDICTS = [
    ("repeated point", "verified"),  # 8 V, 12 V, 8 V took two readings
    ("watches", "verified"),  # `for`, `eventually` and `hold` behind a slow gate
    ("late watch", "refuted"),  # by one reading that took most of its `eventually`
    ("watch with a gap", "verified"),
    ("after", "verified"),  # from a reading taken before the claim that it follows
    ("experiment", "refuted"),  # patterns set the supply and the load with no `permit`
    ("wide remedy", "verified"),  # it replaced the `given` of another claim
    ("learned pattern", "verified"),  # with the remedy of another task
    ("repeated do", "refuted"),  # each of three patterns did it again
    ("resumed", "interrupted"),
    ("resumed", "verified"),
]


@pytest.fixture
def store(tmp_path):
    return unpack("earlier_rules", tmp_path / "store")


def runs_in(store):
    return sql(store, "SELECT id, goal, report FROM runs ORDER BY rowid")


def cognizer(store, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--store", str(store)])
    assert result.exit_code == 0, (arguments, result.output, result.exception)
    return result.stdout


def test_each_run_audits_as_holding_with_the_verdict_that_it_had(store):
    results = [(goal, audited(store, run)) for run, goal, _ in runs_in(store)]
    assert [(goal, each.status.word) for goal, each in results] == VERDICTS
    for goal, each in results:
        assert (each.holds, each.problems, each.unaudited) == (True, [], []), goal


def test_each_run_is_reported_in_every_format_and_each_claim_explained(store, tmp_path):
    for run, goal, stored in runs_in(store):
        files = {end: tmp_path / f"{run}.{end}" for end in ("html", "xml", "csv", "json", "mcap")}
        for file in files.values():
            cognizer(store, "report", run, "-o", file)
        assert goal in files["html"].read_text() and files["mcap"].read_bytes()[1:5] == b"MCAP"
        if not stored:
            continue
        report = json.loads(stored)
        assert json.loads(files["json"].read_text()).items() >= report.items()
        failures = ElementTree.parse(files["xml"]).findall(".//failure")
        assert bool(failures) == (report["verdict"] == "refuted"), goal
        assert report["claims"][0]["name"] in files["csv"].read_text()
        for claim in report["claims"]:
            told = json.loads(cognizer(store, "explain", run, claim["id"], "--json"))
            assert told["claim"]["status"] == claim["status"]


def test_the_yield_counts_each_run_as_it_ended(store, tmp_path):
    figures = json.loads(cognizer(store, "yield", "--json", "-o", tmp_path / "yield.html"))
    goals = {
        outcome: {task["goal"] for task in figures["tasks"] if task[outcome]}
        for outcome in ("passed", "repaired", "failed")
    }
    assert figures["runs"] == len(VERDICTS)
    assert goals == {
        "passed": {"repeated point", "watches", "watch with a gap", "after", "resumed"},
        "repaired": {"wide remedy", "learned pattern"},
        "failed": {"late watch", "experiment", "repeated do"},
    }


def test_a_new_run_in_that_store_keeps_the_present_rules_and_changes_no_digest(store):
    digests = {run: audited(store, run).digest for run, *_ in runs_in(store)}
    assert "headroom" in cognizer(store, "regime", "show")
    world = VirtualWorld(truth=regulator(lead=3))
    task = POWERED + "claims: {rail: {given: {load_current: 1 A}, check: vout >= 4.9 V}}"
    with closing(Ledger(store)) as ledger:
        result = world.attempt(ledger, task, repair=True)
    assert (result["verdict"], result["repairs"]) == ("refuted", [])
    assert {value for control, value in world.commands if control == "supply_voltage"} == {0, 9}
    assert all(audited(store, run, digest).holds for run, digest in digests.items())
