"""`cognizer runs`, `audit` and `explain`."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from conftest import COGNIZER
from stores import on_record, read_only, restore, retract, sql
from virtual_world import POWERED, REGULATOR, VirtualWorld, regulator

from cognizer_ros.cli.main import main
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.listing import Selection, listed

TWINS = f"""{POWERED}patterns: []
claims:
  a: {{check: vout > 6 V, assumes: {{fed: vin > 7 V}}}}
  b: {{check: vout > 7 V, assumes: {{fed: vin > 10 V}}}}
"""
OLD = "20270102-100756-15fa4524"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Three runs of format 2, and then four of this one."""
    store = restore(2, tmp_path_factory.mktemp("made") / "store")
    with closing(Ledger(store)) as ledger:
        lossy = VirtualWorld(truth=regulator(lead=3))
        runs = {
            "repaired": on_record(
                lossy, ledger, REGULATOR, repair=True, subject="B-1", meta=("lot=7",)
            ),
            "twins": on_record(
                VirtualWorld(), ledger, TWINS, settle_all=True, task_name="Twins.yaml"
            ),
            "killed": on_record(VirtualWorld(), ledger, REGULATOR, steps=22),
            "retracted": on_record(VirtualWorld(), ledger, REGULATOR),
        }
    retract(store, runs["retracted"], "a bad meter")
    return store, runs


def cognizer(store, *arguments):
    result = CliRunner().invoke(main, [*arguments, "--store", str(store)])
    assert "Traceback" not in result.output
    return result.exit_code, json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("", "repaired twins killed retracted old old old"),
        ("--status refuted --status retracted", "twins retracted"),
        ("--status verified", "repaired old old"),
        ("--status interrupted", "killed old"),
        ("--status running", ""),
        ("--subject B-1", "repaired"),
        ("--task twins", "twins"),
        ("--task %", ""),
        ("--meta lot=7", "repaired"),
        ("--meta lot=7 --meta line=A", ""),
        ("--since 2027-01-02T10:08:00+0000 --until 2027-01-02T12:08:02+0200", "old"),
    ],
)
def test_runs_are_listed_newest_first_by_each_filter(made, filters, expected):
    store, runs = made
    status, result = cognizer(store, "runs", "--json", *filters.split())
    names = {run: name for name, run in runs.items()}
    found = [names.get(each["run"], "old") for each in result["runs"]]
    assert (status, sorted(found)) == (0, sorted(expected.split()))
    starts = [each["started_at"] for each in result["runs"]]
    assert starts == sorted(starts, reverse=True)


def test_the_list_says_what_each_verdict_rests_on_and_when_it_is_cut_short(made):
    _, text = cognizer(made[0], "runs")
    for words in ("verified after repair (measured)", "verified after repair (simulated)"):
        assert words in text
    assert "retracted, was verified" in text and "There are more" not in text
    assert cognizer(made[0], "runs", "--limit", "6", "--json")[1]["more"]


@pytest.mark.parametrize(
    "option", ["--meta=lot", "--since=0001-01-01T00:00:00+0100", "--status=good"]
)
def test_a_filter_that_makes_no_sense_is_refused(made, option):
    assert cognizer(made[0], "runs", option)[0] == 2


def test_listing_reads_only_an_index(made):
    with Archive(made[0]) as archive, archive.reading() as database:
        database.set_trace_callback((statements := []).append)
        next(listed(archive, Selection(statuses=["refuted"], task="a", meta={"a": "b"})), None)
        plan = str(database.execute(f"EXPLAIN QUERY PLAN {statements[0]}").fetchall())
    assert "COVERING INDEX runs_by_start" in plan


def test_the_exit_status_of_an_audit_says_whether_it_holds(made):
    store, runs = made
    statuses = {name: cognizer(store, "audit", run)[0] for name, run in runs.items()}
    assert statuses == {"repaired": 0, "twins": 0, "killed": 0, "retracted": 1}
    status, text = cognizer(store, "audit", OLD)
    assert status == 3 and "no digest" in text and "enough headroom" in text
    assert cognizer(store, "audit", "absent")[0] == 2
    for run, status in ((runs["twins"], 0), (OLD, 3)):
        digest = cognizer(store, "audit", run, "--json")[1]["digest"]
        assert cognizer(store, "audit", run, "--digest", digest.upper())[0] == status
        assert cognizer(store, "audit", run, "--digest", digest[::-1])[0] == 1


def test_a_claim_is_explained_with_its_terms_readings_history_and_cause(made):
    status, text = cognizer(made[0], "explain", made[1]["repaired"], "rail holds")
    for words in (
        "✓ rail holds: passed",
        "abs(iout - load_current) <= 20 mA",
        "confirmed cause",
        "load.iout = 0.5 A ± 0.005 A; measured; at load_current = 0.5 A",
    ):
        assert words in text
    history = text.partition("history\n")[2].partition("\n\n")[0].splitlines()
    assert (status, [line.split()[2] for line in history]) == (0, ["✗", "↻", "✓"])


def test_claims_of_one_name_are_told_apart(made):
    store, run = made[0], made[1]["twins"]
    status, text = cognizer(store, "explain", run, "fed")
    assert status == 2 and "a/fed" in text and "b/fed" in text
    for name, expected in (("a/fed", "passed"), ("b/fed", "failed")):
        told = cognizer(store, "explain", run, name, "--json")[1]
        assert [check["status"] for check in told["checks"]] == [expected]
        assert len(told["causes"]) == (expected == "failed")
        assert cognizer(store, "explain", run, str(told["claim"]["id"]), "--json")[1] == told
    assert "Did you mean 'fed'" in cognizer(store, "explain", run, "feed")[1]


def test_an_interrupted_or_older_run_is_explained_and_an_altered_one_is_not(made, tmp_path):
    for run in (made[1]["killed"], OLD):
        status, text = cognizer(made[0], "explain", run, "no short")
        assert status == 0 and "no short: passed" in text and "supply.iin = " in text
    store = shutil.copytree(made[0], tmp_path / "copy")
    sql(store, "UPDATE readings SET value = 0.001 WHERE quantity = 'iin'")
    status, text = cognizer(store, "explain", made[1]["repaired"], "no short")
    assert status == 1 and text.startswith("does not hold")


def test_stored_text_cannot_drive_the_terminal(made, tmp_path):
    store = shutil.copytree(made[0], tmp_path / "copy")
    sql(store, "UPDATE runs SET goal = ?1, subject = ?1", "a\x1b[2J\nb")
    for command in (["runs"], ["audit", "last"]):
        result = CliRunner().invoke(main, [*command, "--store", str(store)], color=True)
        assert "[2J" in result.output and "\x1b" not in result.output


def test_a_real_run_audits_from_a_read_only_copy_with_no_bench_and_no_ros(lab):
    lab.fit("lossy-lead")
    _, result = lab.run("--accept", "simulated", "--repair")
    copy = shutil.copytree(lab.store, lab.folder / "copy")
    audit = [COGNIZER, "audit", result["run"], "--store", copy]
    done = subprocess.run(
        [*read_only(copy), sys.executable, "-X", "importtime", *audit],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        0,
        f"holds: run {result['run']}, verified after repair (simulated)",
    )
    assert "cognizer_ros.core.admission" in done.stderr and "rclpy" not in done.stderr
