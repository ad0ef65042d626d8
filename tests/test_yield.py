"""`cognizer yield`, over boards whose true values are known."""

import json
import random
import statistics
from contextlib import closing

import pytest
from browsing import chromium
from click.testing import CliRunner
from stores import restore, sql
from virtual_world import VirtualWorld

from cognizer_ros.cli.main import main
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.yields import tally
from cognizer_ros.yields.capability import distribution, share_interval

RIG = """
devices:
  jig:
    driver: serial
    port: /dev/null
    identify: {query: "*IDN?", expect: JIG}
    observe:
      leak: {query: "L?", unit: A}
      vin: {query: "I?", unit: V}
      vout: {query: "O?", unit: V, accuracy: 1 mV}
    act:
      boost: {choices: {high: BOOST 1, low: BOOST 0}, safe: low}
"""
TASK = """
goal: It regulates
patterns: []
claims:
  no short: {gate: true, check: leak < 1 A}
  rail:
    check: 4.9 V <= vout <= 5.1 V
    record: vin
    assumes:
      fed: {check: vin > 7 V, remedy: {boost: high}}
"""


class Line:
    def __init__(self, store):
        self.store, self.board = store, {}
        rigs = {"measured": RIG, "simulated": f"standing: simulated{RIG}"}
        self.worlds = {name: VirtualWorld(rig, truth=self._truth) for name, rig in rigs.items()}

    def _truth(self, world):
        good = {"leak": 0.0, "vin": 9.0, "vout": 5.0}
        return good if world.settings.get("boost") == "high" else good | self.board

    def test(self, subject, on="measured", task=TASK, repair=False, meta=(), **board):
        self.board = board
        options = {"subject": subject, "repair": repair, "meta": meta, "task_name": "a/eol.yaml"}
        with closing(Ledger(self.store)) as ledger:
            run = self.worlds[on].attempt(ledger, f"standing: {on}{task}", **options)["run"]
        # A minute apart, as on a line.
        minutes = "strftime('%Y-%m-%dT%H:%M:%f+00:00', '2027-01-01', rowid || ' minutes')"
        sql(self.store, f"UPDATE runs SET started_at = {minutes} WHERE id = ?", run)
        return run

    def command(self, *words, status=0):
        done = CliRunner().invoke(main, [*map(str, words), "--store", str(self.store)])
        assert done.exit_code == status, done.output
        return done.stdout if status == 0 else done.output

    def figures(self, *words):
        return json.loads(self.command("yield", "--json", *words))

    def counts(self, *words):
        (task,) = self.figures(*words)["tasks"]
        return task["passed"], task["subjects"], task["retests"]


@pytest.fixture
def line(tmp_path):
    return Line(tmp_path / "store")


def test_neither_a_retest_nor_a_repair_is_a_first_pass(line):
    line.test("good")
    line.test("good")
    line.test("reworked", vout=4.0)
    line.test("reworked")
    line.test("repaired", vout=4.0, vin=6.0, repair=True)
    line.test("on the limit", vout=5.1)
    line.test("starved", vout=4.1, vin=6.0)
    line.test("")
    (task,) = line.figures()["tasks"]
    counts = ("subjects", "passed", "repaired", "failed", "inconclusive", "retests", "unnamed")
    assert [task[name] for name in counts] == [6, 2, 1, 2, 1, 2, 1]
    assert (task["first_pass_yield"], task["passed_in_the_end"]) == (2 / 6, 4)
    assert [(c["claim"], c["kind"], c["subjects"], c["confirmed"]) for c in task["causes"]] == [
        ("fed", "cause", 2, 1),
        ("rail", "failed, no cause found", 1, 0),
        ("rail", "inconclusive", 1, 0),
    ]
    (rail,) = (each["distribution"] for each in task["measurements"] if each["name"] == "vout")
    assert rail["mean"] == pytest.approx(statistics.mean([5, 4, 4, 5.1, 4.1, 5]))
    assert rail["outside"] == 3, "each as it came, before its retest or its remedy"


def test_cpk_is_that_of_the_true_values_and_says_who_is_missing(line):
    dice = random.Random(1)
    rails = [round(dice.gauss(5.02, 0.02), 6) for _ in range(40)]
    for number, vout in enumerate(rails):
        line.test(f"SN{number}", vout=vout, leak=dice.uniform(0.1, 0.2))
    for number in range(3):
        line.test(f"shorted {number}", leak=2.0)
    found = {each["name"]: each for each in line.figures()["tasks"][0]["measurements"]}
    cpk = (5.1 - statistics.mean(rails)) / (3 * statistics.stdev(rails))
    assert found["vout"]["distribution"]["cpk"] == pytest.approx(cpk)
    assert {
        name: (m["distribution"]["count"], m["stopped_before"]) for name, m in found.items()
    } == {
        "leak": (43, 0),
        "vout": (40, 3),
        "vin": (40, 3),
    }
    shown = " ".join(line.command("yield").split())
    assert "93.0 %, 40 of 43 subjects" in shown and f"{cpk:.2f}" in shown and "biased: 3" in shown

    line.command("yield", "-o", path := line.store.parent / "yield.html")
    with chromium() as browse, browse(path, width=360) as page:
        assert page.inner_text(".verdict") == "First-pass yield: 93.0 % (measured)"
        rail = page.locator("figure", has_text="rail: vout")
        assert f"Cpk {cpk:.2f}" in rail.inner_text() and "biased" in rail.inner_text()
        assert sum(map(int, rail.locator(".bin title").all_text_contents())) == 40
        assert page.locator(".pareto .bin").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_value_on_a_strict_limit_is_outside_and_an_awaited_one_is_left_out(line):
    task = TASK + "  starts: {check: vin > 1 V, eventually: 1 s}\n"
    line.test("A", task=task)
    line.test("B", task=task, leak=1.0)
    found = line.figures()["tasks"][0]["measurements"]
    assert [(m["claim"], m["distribution"]["outside"]) for m in found] == [
        ("no short", 1),
        ("rail", 0),
        ("rail", 0),
    ]


def test_a_value_between_stored_limits_is_the_measurement(line, tmp_path):
    (tmp_path / "limits.csv").write_text("part,vmin,vmax\nA,4.9 V,5.1 V\n")
    sheet = "{driver: store, file: limits.csv, where: {part: A}, observe: {vmin: U, vmax: U}}"
    rig = f"{RIG}  sheet: {sheet.replace('U', '{unit: V}')}"
    line.worlds["attested"] = VirtualWorld(rig, line.worlds["measured"].truth, folder=tmp_path)
    for subject, vout in {"A": 5.0, "B": 5.02, "C": 5.3}.items():
        line.test(subject, "attested", "\npatterns: []\ncheck: vmin <= vout <= vmax", vout=vout)
    (found,) = line.figures()["tasks"][0]["measurements"]
    assert (found["name"], found["low_limit"], found["high_limit"]) == ("vout", 4.9, 5.1)
    assert found["distribution"]["greatest"] == pytest.approx(5.3)
    assert found["distribution"]["outside"] == 1


def test_simulated_runs_and_other_tasks_are_counted_apart(line):
    line.test("A", on="simulated", vout=4.0)
    line.test("A", task=TASK.replace("It regulates", "'[red]<b>'"), vout=4.0)
    line.test("A")
    pools = [
        (t["goal"], t["standing"], t["passed"], t["subjects"]) for t in line.figures()["tasks"]
    ]
    assert pools == [
        ("It regulates", "measured", 1, 1),
        ("[red]<b>", "measured", 0, 1),
        ("It regulates", "simulated", 0, 1),
    ]
    assert "[red]<b>" in line.command("yield", "--task", "red")


def test_no_filter_makes_a_first_test_of_a_retest(line, monkeypatch):
    line.test("A", meta=("shift=1",), vout=4.0)
    line.test("B", meta=("shift=2",))
    line.test("A", meta=("shift=2",))
    assert line.counts() == (1, 2, 1)
    for words in (("--meta", "shift=2"), ("--since", "2027-01-01T00:02:00+0000"), ("--last", 2)):
        assert line.counts(*words) == (1, 1, 1)
    assert line.counts("--until", "2027-01-01T00:02:00+0000") == (0, 1, 0)
    assert "every run was a retest" in line.command("yield", "--last", 1)
    monkeypatch.setattr(tally, "USUAL_RUNS", 2)
    assert line.figures()["has_older"] and "The latest 2 runs" in line.command("yield")
    assert "no run" in line.command("yield", "--meta", "shift=3", status=2)


def test_runs_keep_their_true_order_when_the_clock_is_set_back(line):
    first, retest = line.test("A", meta=("shift=1",), vout=4.0), line.test("A", meta=("shift=2",))
    earlier = "started_at = '2026-06-01T00:00:00.000+00:00', id = '20260601-000000-0'"
    sql(line.store, f"UPDATE runs SET {earlier} WHERE id = ?", retest)
    assert line.counts() == (0, 1, 1)
    assert line.counts("--meta", "shift=1") == (0, 1, 0)
    assert line.counts("--meta", "shift=2") == (0, 0, 1)
    listed = json.loads(line.command("runs", "--json"))["runs"]
    assert [each["run"] for each in listed] == ["20260601-000000-0", first]
    line.command("report", "last", "-o", path := line.store.parent / "last.json")
    assert json.loads(path.read_text())["run"] == retest


def test_a_retracted_run_is_left_out_and_an_interrupted_failure_is_not(line):
    retracted = line.test("A", vout=4.0)
    cut_short = [line.test("B", vout=4.0), line.test("C")]
    for subject in "ABC":
        line.test(subject)
    line.command("regime", "retract", retracted, "--reason", "wrong fixture")
    unfinish = "UPDATE runs SET ended_at = NULL, verdict = NULL, report = NULL WHERE id IN (?, ?)"
    sql(line.store, unfinish, *cut_short)
    figures = line.figures()
    assert (figures["retracted"], figures["no_test"], line.counts()) == (1, 1, (2, 3, 1))


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_formats_are_counted(line, version):
    restore(version, line.store)
    ((verified,),) = sql(line.store, "SELECT count(*) FROM runs WHERE verdict = 'verified'")
    tasks = line.figures()["tasks"]
    assert sum(task["passed"] + task["repaired"] for task in tasks) == verified > 0
    assert any(task["measurements"] for task in tasks)


def test_a_histogram_holds_every_value_and_has_an_edge_at_each_limit():
    dice = random.Random(2)
    for _ in range(500):
        size = 10.0 ** dice.randint(-9, 9)
        values = [
            size * round(dice.gauss(0, 1), dice.choice([0, 6])) for _ in range(dice.randint(1, 9))
        ]
        limits = [dice.choice([None, size * side * dice.uniform(0.1, 3)]) for side in (-1, 1)]
        bins = distribution(values, *limits).histogram
        assert sum(bins.counts) + bins.below + bins.above == len(values)
        for limit in filter(None, limits):
            edge = (limit - bins.low) / (bins.high - bins.low) * len(bins.counts)
            assert edge == pytest.approx(round(edge)) and 0 < edge < len(bins.counts)


def test_the_intervals_cover_the_truth_about_as_often_as_they_say():
    dice, covered = random.Random(3), [0, 0]
    for _ in range(1000):
        found = distribution([dice.gauss(0, 1) for _ in range(50)], None, 3.0)
        low, high = share_interval(sum(dice.random() < 0.9 for _ in range(50)), 50)
        covered[0] += found.cpk_low <= 1 <= found.cpk_high
        covered[1] += low <= 0.9 <= high
    assert all(930 <= each <= 980 for each in covered)
    assert distribution([0.1] * 7, 0, 1).cpk is None
