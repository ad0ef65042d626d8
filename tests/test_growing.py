"""Trees that grow while solving, from what was fetched, what failed and what can be afforded."""

import re

import pytest
from conftest import COGNIZER, SIMULATED
from virtual_world import BENCH, CONFIG, POWERED, Result, VirtualWorld, regulator
from worlds import OBJECTIVE, circuit, fixed, rig

import cognizer_ros
from cognizer_ros.planning.experience import Experience

DATASHEETS = """
  datasheets:
    driver: store
    file: parts.csv
    where: {part: $part}
    observe:
      part: {file: board.yaml, where: {}, text: true}
      dropout: {unit: V}
      rated_current: {unit: A}
"""
PARTS = "part,dropout,rated_current\nLM7805,2 V,1.5 A\nLM2940,500 mV,1 A\nLM78L05,1.7 V,100 mA\n"


def test_each_fault_grows_its_own_tree_down_to_the_true_cause(lab):
    causes = {
        "lossy-lead": "resistance in the supply lead",
        "drifted-reference": "reference or feedback divider has drifted",
        "thermal-foldback": "overheating",
        "short": "a short on the board",
    }
    lab.up()
    trees = set()
    for fault, words in causes.items():
        lab.fit(fault)
        task = CONFIG / "objective-only.task.yaml"
        status, result = lab.run(*SIMULATED, task=task, own_nodes=False)
        (cause,) = result["causes"]
        assert status == 1 and words in cause["meaning"] and lab.is_safe()
        trees.add(tuple(claim["name"] for claim in result["claims"]))
    assert len(trees) == len(causes)


def test_the_stored_part_and_its_datasheet_select_and_parameterise_the_tree(tmp_path):
    world = None

    def grown(part, parts=PARTS):
        nonlocal world
        (tmp_path / "board.yaml").write_text(f"part: {part}")
        (tmp_path / "parts.csv").write_text(parts)
        world = world or VirtualWorld(BENCH + DATASHEETS, regulator(lead=3), folder=tmp_path)
        return world.grow(OBJECTIVE)

    first = grown("LM7805")
    assert first.statuses["enough headroom"] == "failed"
    assert first.claim("supply reaches the input")["parent"] == first.claim("enough headroom")["id"]
    fetched = [e for e in first["evidence"] if e["quantity"] == "dropout"]
    assert [(e["value"], e["standing"]) for e in fetched] == [(2, "attested")]
    assert grown("LM2940").statuses["enough headroom"] == "passed"
    assert grown("LM78L05").blamed == [("overload", "within its rating")]
    assert grown("LM7805", PARTS.replace("2 V", "0.9 V")).statuses["enough headroom"] == "passed"
    unlisted = grown("XC6206")
    assert "dropout" not in unlisted.backbones and unlisted.blamed[0][0] == "lead loss"


def test_a_fetched_part_number_selects_a_pattern():
    own = """patterns:
      needs its capacitor:
        when: {role: output, if: part == "LM2940"}
        uses: {part: {words: true}, esr: {unit: ohm}}
        needs: part
        units: {stable: esr >= 0.1 ohm}
    """
    text = rig("vout: unit: V; esr: unit: ohm; part: choices: [LM2940, LM7805]")
    for part, causes in (("LM2940", [("stable", False)]), ("LM7805", [])):
        world = VirtualWorld(text, fixed(vout=4, esr=0.01, part=part))
        assert world.grow("check: vout >= 4.9 V", own).causes == causes


def test_when_every_unit_passes_and_the_whole_fails_a_second_backbone_finds_the_cause():
    claims = "claims: {fed: vin >= 8 V, not limited: supply_mode == CV}\n"
    result = VirtualWorld(truth=circuit(reference=5.3)).grow(OBJECTIVE + claims)
    written = [result.claim(name) for name in ("fed", "not limited")]
    assert [(c["status"], c["discarded"]) for c in written] == [("passed", True)] * 2
    assert result["verdict"] == "refuted" and result.blamed[0][0] == "reference drift"


def test_a_child_passes_and_its_parent_still_fails():
    """The remedy mends the headroom, and a second fault remains."""
    task = f"""{POWERED}permit: {{supply_voltage: [9 V, 12 V], load_current: [0 A, 1 A]}}\nclaims:
      rail:
        given: {{load_current: 1 A}}
        check: vout within 2 % of 5 V
        assumes: {{headroom: {{check: vin >= 7.5 V, remedy: {{supply_voltage: 12 V}}}}}}
    """
    result = VirtualWorld(truth=regulator(lead=3, reference=5.3)).grow(task, repair=True)
    order = [(c["claim"], c["status"]) for c in result["checks"] if not c["whole"]]
    assert order[:4] == [
        ("rail", "failed"),
        ("headroom", "failed"),
        ("headroom", "passed"),
        ("rail", "failed"),
    ]
    assert result["verdict"] == "refuted" and ("headroom", False) in result.causes
    assert result.backbones[-1] == "reference drift"


ANALYSER = """
  analyser:
    driver: serial
    port: /dev/zero
    timeout: 30 s
    observe: {watts: {query: Q, unit: W, role: dc power%s}}
"""
METERS = """devices:
  meters:
    driver: serial
    port: /dev/null
    observe: {u: {query: U, unit: V, role: dc voltage}, i: {query: I, unit: A, role: %s}}
"""
POWER = "budget: 2 s\nclaims: {cool: {check: watts <= 3 W, assumes: {low voltage: u <= 6 V}}}"


@pytest.mark.parametrize("priced", [True, False])
@pytest.mark.parametrize("entails", [True, False])
def test_as_latency_rises_past_the_budget_the_item_goes_from_look_to_descend(priced, entails):
    for latency_s in (0.1, 0.9, 1.7, 2.5, 20):
        text = METERS % ("dc current" if entails else "other")
        text += ANALYSER % (f", price: {latency_s} s" if priced else "")
        world = VirtualWorld(text, fixed(watts=2.5, u=5, i=0.5), {"analyser.watts": latency_s})
        result = world.grow(POWER)
        claim = result.claim("cool")
        choices = [d for d in result["decisions"] if d["claims"] == ["cool"]]
        assert result["spent_s"] <= 2
        if latency_s < 2:
            assert (result["verdict"], claim["argued"]) == ("verified", False)
            assert choices[0]["route"] == "look" and "analyser.watts = 2.5 W" in claim["reason"]
            continue
        look, descend = choices[-1]["options"]
        assert (choices[-1]["route"], claim["argued"]) == ("descend", True)
        assert not look["available"] and look["price_s"] > descend["price_s"]
        if entails:
            assert result["verdict"] == "verified" and "entailed by 'DC power'" in claim["reason"]
            assert "entails it" in choices[-1]["reason"]
        else:
            assert result["verdict"] == "inconclusive" and "argument stood in" in claim["reason"]


def test_a_channel_that_stays_too_slow_gives_the_same_verdict_run_after_run():
    text, truth = METERS % "dc current" + ANALYSER % "", fixed(watts=2.5, u=5, i=0.5)
    world = VirtualWorld(text, truth, {"analyser.watts": 20}, experience=Experience())
    assert {world.grow(POWER)["verdict"] for _ in range(5)} == {"verified"}


def test_a_claim_that_waits_behind_an_overdue_read_descends_too():
    text = (
        METERS % "dc current"
        + ANALYSER % ", price: 0.5 s}, heat: {query: H, unit: degC, price: 0.1 s"
    )
    world = VirtualWorld(text, fixed(heat=30, watts=2.5, u=5, i=0.5), {"analyser.heat": 20})
    result = world.grow("budget: 2 s\nclaims: {cool: heat <= 50 degC, frugal: watts <= 3 W}")
    assert world.count("analyser.watts") == 0
    assert (result.statuses["cool"], result.statuses["frugal"]) == ("not_run", "passed")


def test_a_slow_measurement_that_comes_in_time_beats_the_argument():
    text = METERS % "dc current" + ANALYSER % ""
    world = VirtualWorld(text, fixed(watts=9, u=5, i=0.5), {"analyser.watts": 1.8})
    result = world.grow(POWER)
    assert result.statuses["holds for voltage times current"] == "passed"
    assert result["verdict"] == "refuted"


PIPELINE = rig(
    "grabbed: unit: ms; decoded: unit: ms, fed_by: grabbed; seen_at: unit: ms, fed_by: decoded"
)


@pytest.mark.parametrize(("decoded", "status"), [(15, "passed"), (80, "failed")])
def test_an_unknown_block_is_reframed_by_analogy_and_that_settles_nothing(decoded, status):
    text = PIPELINE + "unmeasured: {acted: {unit: ms, fed_by: seen_at}}"
    world = VirtualWorld(text, fixed(grabbed=10, decoded=decoded, seen_at=decoded + 5))
    result = world.grow("claims: {quick: acted <= 100 ms}")
    link = result.claim("grabbed to decoded is within its share")
    assert (link["status"], link["analogies"]) == (status, ["series losses"])
    assert link["backbone"] == "series losses (by analogy with electronics)"
    assert (result["verdict"], result["causes"]) == ("inconclusive", [])


def test_a_claim_can_say_what_it_is_like():
    world = VirtualWorld(PIPELINE, fixed(grabbed=10, decoded=120, seen_at=125))
    result = world.grow("claims: {quick: {check: seen_at <= 100 ms, like: series losses}}")
    assert [name for name, _ in result.causes] == ["grabbed to decoded is within its share"]


OWN = """patterns:
  ripple in the load:
    when: {role: output, objection: too high}
    uses: {drawn: {role: output, unit: A}}
    units: {light: {check: drawn <= 0.5 A, means: "[bold]too much[/bold]"}}
"""


def test_patterns_of_ones_own_reach_the_solver_through_each_interface(lab):
    lab.fit("drifted-reference")
    own, task = lab.write("own.patterns.yaml", OWN), CONFIG / "objective-only.task.yaml"
    checked = lab.spawn([COGNIZER, "check", own, task, "--rig", lab.bench.rig])
    assert "valid (1 pattern)" in checked.communicate()[0] and checked.returncode == 0
    result = cognizer_ros.solve(
        task, lab.bench.rig, accept="simulated", patterns=own, store=lab.store
    )
    assert Result(result).blamed == [("ripple in the load", "light")]
    lab.up()
    shown = lab.start(*SIMULATED, "--patterns", own, "--why", task=task, own_nodes=False)
    text = " ".join(shown.communicate()[0].split())
    assert "suspected cause [bold]too much[/bold]" in text and "most accurate channel" in text


def test_a_bad_pattern_file_is_refused_before_anything_is_touched(lab):
    own = lab.write("own.yaml", OWN.replace("0.5 A", "0.5 V"))
    status, result = lab.run("--patterns", own)
    assert (status, lab.heard) == (2, []) and "own.yaml:5" in result["error"]
    checked = lab.spawn([COGNIZER, "check", own])
    assert "own.yaml:5" in checked.communicate()[1] and checked.returncode == 2


def test_ceil_div_takes_exactly_five_checks(lab):
    status, result = lab.finish(lab.spawn([COGNIZER, "demo", "ceil-div", "--json"]))
    parent, child = (claim["name"] for claim in result["claims"])
    assert [(c["claim"], c["whole"], c["status"]) for c in result["checks"]] == [
        (parent, False, "failed"),
        (child, False, "passed"),
        (parent, True, "passed"),
        (parent, False, "passed"),
        (result["goal"], True, "passed"),
    ]
    (counterexample,) = {check["reason"].partition("(at ")[2] for check in result["checks"][:3]}
    n, d = map(int, re.findall(r"-?\d+", counterexample))
    assert d > 0 and n % d
    assert (status, result["standing"], len(result["repairs"])) == (0, "executed", 1)


def test_a_candidate_that_mends_only_its_counterexample_is_refuted(lab):
    folder = CONFIG / "ceil-div"
    text = (folder / "ceil-div.patterns.yaml").read_text()
    own = lab.write("own.yaml", text.replace("(n + d - 1) // d", "n // d + 1"))
    run = (folder / "ceil-div.rig.yaml", folder / "ceil-div.task.yaml", "--patterns", own)
    status, result = lab.finish(lab.run_rig(*run, "--repair"))
    statuses = [check["status"] for check in result["checks"]]
    assert (status, statuses[:4]) == (1, ["failed", "passed", "passed", "failed"])
    status, result = lab.finish(lab.run_rig(*run))
    assert (status, result["repairs"]) == (1, []) and "--repair" in result["claims"][1]["reason"]


def test_the_chip_stays_inconclusive_and_its_figures_are_kept(lab):
    status, result = lab.finish(lab.spawn([COGNIZER, "demo", "chip", "--json"]))
    assert (status, result["verdict"]) == (3, "inconclusive")
    assert [(e["value"], e["unit"], e["standing"]) for e in result["evidence"]] == [
        (8.192, "TOPS", "executed"),
        (16.384, "TOPS/W", "executed"),
    ]
    assert Result(result).claim("efficient enough")["assumes"] == ["it draws 0.5 W at most"]
    assert result["evidence"][1]["commanded"]["assumed_power"] == "0.5 W"
