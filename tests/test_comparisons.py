"""The comparisons in a report: what was measured, against which limits, and with what result."""

import json
from contextlib import closing

import pytest
from stores import audited, on_record, restore, sql
from virtual_world import POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator

from cognizer_ros.core.plain import plain
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger

JIG = """
devices:
  jig:
    driver: serial
    port: /dev/null
    identify: {query: "*IDN?", expect: JIG}
    observe:
      n: {query: "N?"}
      rail: {query: "R?", unit: V, accuracy: 1 mV}
      ref: {query: "F?", unit: mV}
      mode: {query: "M?", choices: [a, b]}
  sheet:
    driver: store
    file: limits.csv
    where: {part: A}
    observe: {vmin: {unit: V}, vmax: {unit: V}}
"""
TRUTH = {"n": 0, "rail": 5.0, "ref": 2500, "mode": "a"}


@pytest.fixture
def jig(tmp_path):
    (tmp_path / "limits.csv").write_text("part,vmin,vmax\nA,4.9 V,5.2 V\n")
    return VirtualWorld(JIG, lambda _: TRUTH, folder=tmp_path)


def shown(comparisons):
    """Each as its name, its value, its limits in interval notation, its margin and its status."""

    def limits(c):
        low, high = ("" if at is None else f"{at:g}" for at in (c["low_limit"], c["high_limit"]))
        return f"{'[('[c['low_strict']]}{low},{high}{'])'[c['high_strict']]}"

    return [
        (c["name"], round((c["low"] + c["high"]) / 2, 6), limits(c), c["margin"], c["status"])
        for c in comparisons
    ]


def compared(world, claim, head="", **policy):
    result = world.run(f"{head}\nclaims: {{c: {claim}}}", **policy)
    return result.claim("c")["comparisons"]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("0 < n <= 5", [("n", 0, "(0,5]", 0, "failed")]),
        ("0 <= n < 5", [("n", 0, "[0,5)", 0, "passed")]),
        ("n >= 0 and n > 0", [("n", 0, "(0,]", 0, "failed")]),
        ("n == 0", [("n", 0, "[0,0]", 0, "passed")]),
        ("n != 0", [("n", 0, "[,]", None, "failed")]),
        ("not n > 1", [("n", 0, "[,]", None, "passed")]),
        ("rail <= 5 V", [("rail", 5, "[,5]", 0, "inconclusive")]),
        ("vmin <= rail <= vmax", [("rail", 5, "[4.9,5.2]", 0.1, "passed")]),
        ("vmax <= rail", [("rail", 5, "[5.2,]", -0.2, "failed")]),
        ("vmin within 0.5 V of rail", [("rail - 0.5 V", 4.5, "[,4.9]", 0.4, "passed"), ...]),
        ("ref < rail < 3 * ref", [("rail", 5, "(2.5,7.5)", 2.5, "passed")]),
        ("ref > 2 V", [("ref", 2500, "(2000,]", 500, "passed")]),
        ("-(ref - 1 V) * 2 < 0 V", [("-(ref - 1 V) * 2", -3000, "[,0)", 3000, "passed")]),
        ("mode == a and n < 1", [("n", 0, "[,1)", 1, "passed")]),
    ],
)
def test_a_comparison_is_of_the_measured_side_and_has_the_result_of_its_check(jig, check, expected):
    found = shown(compared(jig, json.dumps(check)))
    assert len(found) == len(expected) and found[0] == expected[0]


def test_limits_that_are_read_are_marked_and_cited(jig):
    result = jig.run("check: vmin <= rail <= vmax")
    (comparison,) = result["claims"][0]["comparisons"]
    assert not comparison["fixed_limits"] and len(comparison["evidence"]) == 3


def test_a_value_that_does_not_count_is_neither_passed_nor_failed(jig):
    unfair = compared(jig, "{check: rail > 6 V, valid_if: n > 0}")
    too_weak = compared(jig, "{check: vmin > 6 V, standing: measured}")
    assert [each["status"] for each in unfair + too_weak] == ["not_run"] * 2


def test_a_failure_that_was_not_confirmed_is_not_shown_as_one():
    found = compared(VirtualWorld(broken={"meter.vout"}), "vout > 6 V", POWERED)
    assert [each["status"] for each in found] == ["inconclusive"]


def test_a_comparison_does_not_draw_on_what_was_read_afterwards():
    claims = "{first: vout > 1 V, second: {check: vout > vin - 4.02 V, after: first}}"
    result = VirtualWorld().run(f"{POWERED}claims: {claims}")
    coarse, *_, fine = (each for each in result["evidence"] if each["quantity"] == "vout")
    first_check = result["checks"][0]
    (comparison,) = first_check["comparisons"] or result.claim("first")["comparisons"]
    assert (comparison["evidence"], comparison["low"]) == ([coarse["id"]], coarse["low"])
    assert fine["low"] > coarse["low"]


def test_a_total_that_fails_before_its_last_point_is_given_as_far_as_it_got():
    claim = "{sweep: {load_current: [0 A, 0.5 A, 1 A]}, check: max(iout) < 0.3 A}"
    total, *parts = compared(VirtualWorld(), claim, POWERED)
    assert (total["name"], total["scope"], total["status"]) == ("max(iout)", "total", "failed")
    assert total["high"] == max(part["high"] for part in parts) and not total["commanded"]
    assert {(p["name"], p["scope"], p["high_limit"]) for p in parts} == {("iout", "part", 0.3)}
    assert all((part["status"] == "failed") == (part["low"] > 0.3) for part in parts)


def test_a_long_watch_keeps_its_extremes_and_the_sample_that_decided():
    def truth(world):
        return regulator()(world) | {"iin": {700: 0.4, 1500: 0.9}.get(world.count("supply.iin"), 0)}

    claim = "{check: iin < 0.5 A, for: 30 min}"
    found = compared(VirtualWorld(truth=truth), claim, f"{POWERED}budget: 1 h")
    assert len(found) <= 302 and {each["scope"] for each in found} == {"sample"}
    assert [(v, status) for _, v, _, _, status in shown(found) if v] == [
        (0.4, "passed"),
        (0.9, "failed"),
    ]


def test_the_check_that_failed_before_a_remedy_keeps_its_comparisons():
    result = VirtualWorld(truth=regulator(lead=3.0)).run(REGULATOR, repair=True)
    failure, *_, last = (each for each in result["checks"] if each["claim"] == "rail holds")
    assert "failed" in {each["status"] for each in failure["comparisons"]}
    assert not last["comparisons"], "its claim has them"
    assert {each["status"] for each in result.claim("rail holds")["comparisons"]} == {"passed"}


VARIED = (
    POWERED
    + """
let: {share: {value: vout / vin, unit: "%"}}
claims:
  total: {sweep: {load_current: [0 A, 1 A]}, check: min(share) >= 40 %}
  watched: {check: iin < 1 A and vout > 4 V, for: 1 s}
  pressed: {do: {press: down}, check: strokes - before(strokes) == 1}
  unfair: {check: vout > 1 V, valid_if: iin > 1 A}
"""
)


@pytest.mark.parametrize("has_derivation", [True, False])
@pytest.mark.parametrize(("task", "lead"), [(REGULATOR, 3.0), (VARIED, 0.05)])
def test_a_run_stored_without_comparisons_gets_the_same_ones(tmp_path, task, lead, has_derivation):
    with closing(Ledger(tmp_path)) as ledger:
        world = VirtualWorld(WORKSHOP, regulator(lead=lead))
        run = on_record(world, ledger, task, repair=True, settle_all=True)
    report = json.loads(sql(tmp_path, "SELECT report FROM runs")[0][0])
    expected = [each.pop("comparisons") for each in report["claims"] + report["checks"]]
    sql(tmp_path, "UPDATE runs SET report = ?", json.dumps(report))
    if not has_derivation:
        sql(tmp_path, "DELETE FROM derivation")
    with Archive(tmp_path) as archive:
        again = Dossier(archive, run).report
    for each, original in zip(again.claims + again.checks, expected, strict=True):
        assert sorted(plain(each.comparisons), key=str) == sorted(original, key=str)
    assert sum(map(len, expected)) > 5


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_settled_number_of_an_earlier_release_has_its_comparison(tmp_path, version):
    store, seen = restore(version, tmp_path / "store"), 0
    with Archive(store) as archive:
        for (run,) in sql(store, "SELECT id FROM runs"):
            report = Dossier(archive, run).report
            numbers = {each.id for each in report.evidence if each.low is not None}
            for claim in report.claims:
                if claim.status.is_settled and claim.evidence and numbers >= {*claim.evidence}:
                    assert min(claim.comparisons, key=lambda c: c.closeness).status is claim.status
                    seen += 1
    assert seen


@pytest.mark.parametrize(
    ("value", "expected"),
    [("rail*rail*rail*rail", 625), ("1 / (rail*rail*rail*rail*rail)", 5**-5), ("2 OPS * 1 s", 2)],
)
def test_an_amount_of_any_dimension_can_be_recorded_and_compared(jig, value, expected):
    result = jig.run(f"let: {{x: {value}}}\nrecord: x\ncheck: x * rail > x * 1 V")
    assert result["recorded"][0]["value"] == pytest.approx(expected)
    assert result["claims"][0]["comparisons"][0]["status"] == "passed"


def test_the_audit_recomputes_comparisons(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        run = on_record(VirtualWorld(), ledger, REGULATOR)
    assert audited(tmp_path, run).holds
    path = "$.claims[0].comparisons[0].margin"
    sql(tmp_path, "UPDATE runs SET report = json_set(report, ?, 9.0)", path)
    assert any("comparisons is" in problem for problem in audited(tmp_path, run).problems)
