"""`cognizer report`: each format, read back by something that did not write it."""

import csv
import io
import json
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from browsing import chromium
from click.testing import CliRunner
from conftest import COGNIZER, eventually
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rich.console import Console
from stores import restore, sql
from virtual_world import POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator

from cognizer_ros.cli.main import main
from cognizer_ros.core.report import Report
from cognizer_ros.core.revive import revive
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.reports.terminal import render
from cognizer_ros.store.ledger import Ledger

FORMATS = ("html", "junit", "csv", "json", "mcap")
MARKUP = """</title></noscript><img src=x onerror=alert(1)>"'&amp; ]]> {{7*7}} [red]"""


class Desk:
    def __init__(self, folder):
        self.folder, self.store = folder, folder / "store"

    def keep(self, task, world=None, **options):
        with closing(Ledger(self.store)) as ledger:
            return (world or VirtualWorld()).attempt(ledger, task, **options)

    def command(self, *words):
        return CliRunner().invoke(main, [*map(str, words), "--store", str(self.store)])

    def file(self, kind, run="last"):
        done = self.command(
            "report", run, "--format", kind, "-o", path := self.folder / f"r.{kind}"
        )
        assert done.exit_code == 0, done.output
        return path

    def rows(self, kind=None):
        with self.file("csv").open(newline="", encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if kind in (None, row["kind"])]

    def cases(self):
        cases = ElementTree.parse(self.file("junit")).iter("testcase")
        return {case.get("name"): case[0].tag.replace("system-out", "ok") for case in cases}

    def topics(self):
        found = {}
        with self.file("mcap").open("rb") as file:
            reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
            for _, channel, _, message in reader.iter_decoded_messages():
                found.setdefault(channel.topic, []).append(message)
        return found


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="module")
def browse():
    with chromium() as opened:
        yield opened


def repaired(desk):
    return desk.keep(REGULATOR, VirtualWorld(truth=regulator(lead=3.0)), repair=True)


def test_a_page_gives_verdict_and_cause_first_and_draws_readings_where_they_lie(desk, browse):
    result = repaired(desk)
    with browse(desk.file("html")) as page:
        assert page.inner_text(".verdict").lower() == "verified after repair (measured)"
        cause = page.locator(".finding").first
        assert "Confirmed cause: “enough headroom”" in cause.inner_text()
        assert cause.bounding_box()["y"] < page.locator("#claims").bounding_box()["y"] < 900

        def dot_and_band(gauge):
            return (gauge.locator(part).last.bounding_box() for part in ("circle", ".band"))

        dot, band = dot_and_band(cause.locator(".gauge").first)
        assert dot["x"] + dot["width"] < band["x"]
        dot, band = dot_and_band(page.locator("#c2 .gauge").first)
        assert band["x"] < dot["x"] < band["x"] + band["width"]

        assert page.locator("#curves .series:not(.outdated) circle").count() == 3
        assert page.locator("#curves .outdated .failed circle").count() == 1
        assert page.locator(".lanes > b").all_inner_texts() == ["load", "meter", "supply"]
        assert page.locator(".choices mark").count() == len(result["decisions"])
        page.locator("#c2 summary").first.click()
        support, assumed, _ = page.locator("#c2 > details dd").all_inner_texts()
        assert support.count("load.vout") == 3 and "enough headroom" in assumed
        page.locator("#c2 .vkq a").first.click()
        assert "load." in page.inner_text("tr:target") and page.is_visible("tr:target")
        assert page.pdf().startswith(b"%PDF")
    with browse(desk.file("html"), width=360) as page:
        page.click("button")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_discarded_backbones_stay_in_the_tree(desk, browse):
    result = desk.keep(REGULATOR, VirtualWorld(truth=regulator(reference=5.4)))
    discarded = [claim for claim in result["claims"] if claim["discarded"]]
    with browse(desk.file("html")) as page:
        page.click("button")
        shown = page.locator(".discarded > .claim > details .what > b").all_inner_texts()
        assert shown == [claim["name"] for claim in discarded] and len(shown) > 2


def test_among_many_claims_the_worst_come_first_and_each_can_be_found(desk, browse):
    claims = {f"claim {n}": f"vout <= {4 if n == 277 else 6 + n} V" for n in range(400)}
    desk.keep(f"{POWERED}patterns: []\nclaims: {json.dumps(claims)}", settle_all=True)
    with browse(path := desk.file("html")) as page:
        assert page.locator(".what > b").all_inner_texts()[:2] == ["claim 277", "claim 0"]
        assert page.locator(".claim").count() == 20, "the rest is not even parsed"
        page.evaluate("location.hash = 'c300'")
        page.wait_for_selector("#c300 .vkq")
        page.fill("input", "CLAIM 399")
        assert page.locator("#found .what > b").all_inner_texts() == ["claim 393", "claim 399"]
        page.fill("input", "")
        page.select_option("select", "passed")
        assert page.inner_text("output") == "the first 100 of 399 found"
    with browse(path, java_script_enabled=False) as page:
        assert page.locator(".claim").count() == 400


def test_a_watch_is_a_curve_over_time_that_keeps_its_one_excursion(desk, browse):
    def truth(world):
        return regulator()(world) | {"iin": 0.9 if world.count("supply.iin") == 1000 else 0.1}

    task = (
        f"{POWERED}budget: 1 h\npatterns: []\nclaims: {{calm: {{check: iin < 0.5 A, for: 30 min}}}}"
    )
    result = desk.keep(task, VirtualWorld(truth=truth))
    assert len(result["evidence"]) >= 1000
    with browse(desk.file("html")) as page:
        assert "time (s)" in page.text_content("#curves")
        assert page.locator("#curves circle").count() == 1
        assert page.text_content("#curves g.failed").startswith("0.9 A")


def test_a_sweep_that_returns_to_a_value_has_a_dot_for_each_visit_in_order(desk, browse):
    claim = "{sweep: {supply_voltage: [7 V, 12 V, 7 V]}, check: vout > 4 V}"
    desk.keep(f"{POWERED}claims: {{up and down: {claim}}}")
    with browse(desk.file("html")) as page:
        places = page.locator("#curves circle").evaluate_all(
            "all => all.map(c => c.cx.baseVal.value)"
        )
        assert len(places) == 3 and places == sorted({*places})
        labels = page.locator("#curves text").all_text_contents()
        assert [label for label in labels if label.endswith(" V")] == ["7 V", "12 V", "7 V"]
    (task,) = json.loads(desk.command("yield", "--json").stdout)["tasks"]
    assert sorted(each["repeat"] for each in task["measurements"]) == [0, 0, 1]


def test_a_dot_is_red_only_where_its_claim_was_broken(desk, browse):
    def truth(world):
        return regulator()(world) | {"iin": min(1, world.count("supply.iin") / 10), "strokes": 0}

    claims = "{rises: {check: iin >= 0.5 A, eventually: 5 s}, on the limit: strokes > 0}"
    task = f"{POWERED}patterns: []\nclaims: {claims}"
    desk.keep(task, VirtualWorld(WORKSHOP, truth), settle_all=True)
    with browse(desk.file("html")) as page:
        tones = "dots => dots.map(dot => dot.getAttribute('class'))"
        assert page.locator("#tree .gauge g").evaluate_all(tones) == ["passed", "failed"]
        assert page.locator("#curves g.not_run").count() == 5


def test_a_value_on_the_strict_one_of_two_limits_is_a_failure_in_every_format(desk, browse):
    desk.keep("patterns: []\nclaims: {count: 0 < strokes <= 5}", VirtualWorld(WORKSHOP))
    with browse(desk.file("html")) as page:
        assert page.locator("#tree .gauge g").get_attribute("class") == "failed"
    (row,) = desk.rows("claim")
    columns = ("outcome", "margin", "low_strict", "high_strict")
    assert [row[name] for name in columns] == ["failed", "0.0", "1", "0"]
    assert "strokes = 0, must be above 0 and at most 5, margin 0" in desk.file("junit").read_text()
    (sent,) = desk.topics()["/cognizer/report"][0].claims[0].comparisons
    assert (sent.status, sent.low_strict, sent.high_strict) == ("failed", True, False)


def test_a_permit_that_would_tell_more_is_shown_as_a_line_of_a_task(desk, browse):
    result = desk.keep(f"{POWERED}patterns: []\ncheck: vout > 6 V")
    result["permits_wanted"] = {"load_current": "[0 A, 0.8 A]", "supply_output": "[on]"}
    sql(desk.store, "UPDATE runs SET report = ?", json.dumps(result))
    line = "permit: {load_current: [0 A, 0.8 A], supply_output: [on]}"
    Console(file=(screen := io.StringIO()), width=200).print(render(revive(Report, result)))
    assert f"{line} would tell more" in screen.getvalue()
    with browse(desk.file("html")) as page:
        assert page.inner_text("#permits code") == line
    permits = VirtualWorld().task(f"{line}\ncheck: vout > 6 V").permits
    assert [permit.control for permit in permits] == [*result["permits_wanted"]]


def test_the_timeline_shows_a_read_that_took_the_budget_and_gave_nothing(desk, browse):
    world = VirtualWorld(latency={"meter.vin": 0.9}, broken={"meter.vin"})
    desk.keep(f"{POWERED}patterns: []\ncheck: vin > 7 V", world)
    with browse(desk.file("html")) as page:
        assert "garbled" in page.inner_text(".finding")
        costliest = page.locator(".costs tbody tr").first.locator("td").all_inner_texts()
        assert costliest[:3] == ["meter: read vin", "1", "0.90 s"]


def test_what_a_check_works_out_is_given_with_its_limits(desk):
    desk.keep(
        POWERED
        + """
params: {least: 50 %}
let: {share: {value: vout / vin, unit: "%"}}
claims:
  named: {sweep: {load_current: [0 A, 1 A]}, check: min(share) >= least}
  follows: {given: {load_current: 1 A}, check: iout within 10 % of load_current}
  two: 2 V < vin - vout <= 4500 mV and iin < 1 A
  either: vout > 9 V or vout < 6 V
""",
        params=("least=40 %",),
    )
    columns = ("claim", "name", "value", "unit", "low_limit", "high_limit")
    found = [[row[column] for column in columns] for row in desk.rows("claim")]
    assert [[c, n, round(float(v), 1), *rest] for c, n, v, *rest in found] == [
        ["named", "min(share)", 55.6, "%", "40.0", ""],
        ["named", "share", 55.6, "%", "40.0", ""],
        ["named", "share", 55.9, "%", "40.0", ""],
        ["follows", "iout", 1.0, "A", "0.9", "1.1"],
        ["two", "vin - vout", 4.0, "V", "2.0", "4.5"],
        ["two", "iin", 0.0, "A", "", "1.0"],
        ["either", "vout", 5.0, "V", "", ""],
    ]


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        ({}, {"no short": "ok", "rail holds": "ok"}),
        ({"truth": regulator(leak=1.0)}, {"no short": "failure", "rail holds": "skipped"}),
        (
            {"broken": {"supply.iin"}},
            {"no short": "skipped", "rail holds": "skipped", "verdict": "error"},
        ),
    ],
)
def test_junit_is_green_only_for_a_verified_run(desk, world, expected):
    result = desk.keep(REGULATOR, VirtualWorld(**world))
    assert desk.cases() == expected
    assert json.loads(desk.file("json").read_text()) == result
    suite = ElementTree.parse(desk.file("junit")).find("testsuite")
    assert (suite.get("failures") == suite.get("errors") == "0") == (
        result["verdict"] == "verified"
    )


def test_a_bench_that_was_not_left_safe_is_the_first_thing_said(desk, browse):
    def truth(world):
        world.broken.add(("supply_output", "off"))
        return regulator()(world)

    assert desk.keep(f"{POWERED}check: vout > 4 V", VirtualWorld(truth=truth))["unsafe"]
    assert desk.cases()["safe state"] == "error" and desk.rows("not confirmed safe")
    with browse(desk.file("html")) as page:
        assert "supply_output" in page.inner_text("body > .alarm:first-child")


def test_users_text_stays_text(desk, browse):
    def truth(world):
        if world.events[-1][1] == "meter.vin":
            raise RefusedError(f"\x1b[2J\x00\ufffe\u202e{MARKUP}", b"\x1b" + MARKUP.encode())
        return regulator()(world)

    claims = {f"={MARKUP}": "vin > 1 V", "@SUM(A1);=1+1": "vout - 9 V < 0 V"}
    claims |= {f"{n}{MARKUP}": "vout > 1 V" for n in range(45)}
    task = f"{POWERED}patterns: []\ngoal: {json.dumps(MARKUP)}\nclaims: {json.dumps(claims)}"
    labels = {"subject": f"+{MARKUP}", "meta": (f"-lot=-{MARKUP}",)}
    result = desk.keep(task, VirtualWorld(truth=truth), settle_all=True, **labels)

    with browse(desk.file("html")) as page:
        assert page.inner_text("h1") == MARKUP and MARKUP in page.title()
        assert page.inner_text(".facts").count(MARKUP) == 2
        page.fill("input", "onerror")
        assert page.inner_text("output") == "46 found"
        assert f"\\x1b{MARKUP}" in page.inner_text("#readings")
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert {*desk.cases()} == {*claims, "verdict"}
    rows = desk.rows()
    texts = [cell for row in rows for name, cell in row.items() if name not in ("low", "high")]
    assert {cell for cell in texts if cell.startswith(("=", "+", "-", "@"))} == {"-4.0"}
    assert rows[0]["subject"] == f"'+{MARKUP}"
    Console(file=(screen := io.StringIO()), width=300).print(render(revive(Report, result)))
    assert MARKUP in screen.getvalue()
    for text in (screen.getvalue(), *(desk.file(kind).read_text() for kind in FORMATS[:4])):
        assert not {*"\x1b\x00\ufffe\u202e"} & {*text}
    assert desk.topics()["/cognizer/report"][0].subject == f"+{MARKUP}"


def test_an_independent_reader_opens_the_mcap(desk):
    result, topics = repaired(desk), desk.topics()
    (report,) = topics["/cognizer/report"]
    assert (report.verdict, report.causes[0].claim) == ("verified", "enough headroom")
    assert report.repairs[0].settings[0].value.number == 12
    assert [each.id for each in topics["/cognizer/evidence"]] == [
        e["id"] for e in result["evidence"]
    ]
    of_meter = [each["value"] for each in result["evidence"] if each["channel"] == "meter.vin"]
    assert [each.data for each in topics["/cognizer/readings/meter/vin"]] == of_meter
    assert topics["/diagnostics"][0].status[0].message == "verified after repair (measured)"


def test_a_rovers_frames_and_messages_are_in_the_page_and_the_mcap(desk, browse):
    subprocess.run([COGNIZER, "demo", "rover", "--store", desk.store], capture_output=True)
    with browse(desk.file("html")) as page:
        assert page.evaluate("document.querySelector('#frames img').naturalWidth") == 160
    topics = desk.topics()
    (frame,) = topics["/cognizer/frames/base/brightness/compressed"]
    assert cv2.imdecode(np.frombuffer(frame.data, np.uint8), 1).shape == (120, 160, 3)
    (battery,) = topics["/cognizer/sources/base/battery_voltage"]
    assert battery.voltage == pytest.approx(
        topics["/cognizer/readings/base/battery_voltage"][0].data
    )


def test_large_and_depth_frames_are_reduced_and_a_broken_one_is_passed_over(desk, browse):
    repaired(desk)
    depth = cv2.imencode(".tiff", np.full((1080, 1920), np.nan, np.float32))[1].tobytes()
    sql(desk.store, "UPDATE readings SET raw = ? WHERE id = 1", depth)
    sql(desk.store, "UPDATE readings SET raw = ? WHERE id = 2", b"\x89PNG and no more")
    with browse(desk.file("html")) as page:
        assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [960]


def test_a_killed_run_says_what_it_had_done_and_gives_no_verdict(lab, browse):
    desk, stalled = Desk(lab.folder), lab.stall_under_load()
    process = lab.start("--accept", "simulated")
    assert stalled.wait(30)
    assert json.loads(desk.file("json").read_text())["status"] == "running"
    process.kill()
    process.wait()
    stored = json.loads(desk.file("json").read_text())
    assert (stored["verdict"], stored["status"], stored["safe"]) == (None, "interrupted", False)
    assert desk.cases() == {
        "no short": "ok",
        "rail holds": "skipped",
        "verdict": "error",
        "safe state": "error",
    }
    assert {row["verdict"] for row in desk.rows()} == {"no verdict (interrupted)"}
    assert "/cognizer/report" not in (topics := desk.topics()) and topics["/cognizer/evidence"]
    with browse(desk.file("html")) as page:
        assert page.inner_text(".verdict").lower() == "no verdict (interrupted)"
        assert "supply_output: last set to on" in page.inner_text(".alarm")
        assert page.locator("#c1 .gauge").count() == 1 and page.locator(".lane .set").count()
    eventually(lab.is_safe)


def test_a_fact_that_was_kept_shows_its_age_and_its_source(desk):
    world = VirtualWorld(WORKSHOP.replace("LM2940]", "LM2940], keeps: 30 days"))
    first = desk.keep("check: part == LM7805", world, subject="A")["run"]
    sql(desk.store, "UPDATE facts SET read_at = read_at - 3 * 86400")
    desk.keep("check: part == LM7805", world, subject="A")
    assert f"3 days old, from run {first}" in desk.file("html").read_text()
    assert f"3 days old, from run {first}" in desk.rows("reading")[0]["reason"]


def test_every_format_flags_a_retracted_run(desk):
    run = desk.keep(REGULATOR)["run"]
    assert desk.command("regime", "retract", run, "--reason", "meter drifted").exit_code == 0
    assert desk.cases()["verdict"] == "error"
    assert "/cognizer/report" not in desk.topics()
    for kind in FORMATS:
        assert (
            b"retracted" in (written := desk.file(kind).read_bytes())
            and b"meter drifted" in written
        )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_run_of_an_earlier_format_gives_every_report(desk, version):
    restore(version, desk.store)
    for run, verdict in sql(desk.store, "SELECT id, verdict FROM runs"):
        for kind in FORMATS:
            assert (verdict or "interrupted").encode() in desk.file(kind, run).read_bytes()
    assert sql(desk.store, "PRAGMA user_version") == [(version,)]


def test_a_report_that_fails_leaves_the_file_as_it_was(desk):
    desk.keep(REGULATOR)
    assert (
        "belongs to the ledger"
        in desk.command("report", "last", "-o", desk.store / "ledger.sqlite").output
    )
    assert "No such file" in desk.command("report", "last", "-o", desk.folder / "no/r.html").output
    before = (path := desk.file("html")).read_bytes()
    sql(desk.store, "UPDATE runs SET devices = '['")
    for run, cause in (("nothing", "holds no run"), ("last", "is damaged")):
        done = desk.command("report", run, "-o", path)
        assert done.exit_code == 2 and cause in done.output
    assert path.read_bytes() == before and {*desk.folder.iterdir()} == {path, desk.store}


def test_the_format_follows_the_files_ending_and_standard_output_is_the_default(desk):
    run = desk.keep(REGULATOR)["run"]
    desk.command("report", run[:12], "-o", path := desk.folder / "results.XML")
    printed = subprocess.check_output(
        [COGNIZER, "report", run, "--format", "junit", "--store", desk.store]
    )
    assert printed == path.read_bytes() and printed.startswith(b"<?xml")
