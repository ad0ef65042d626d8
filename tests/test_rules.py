"""The rules of docs/rules.md, by number, on virtual time."""

from dataclasses import replace
from decimal import Decimal

import pytest
from virtual_world import BENCH, POWERED, REGULATOR, WORKSHOP, Offering, VirtualWorld, regulator

from cognizer_ros.core.admission import admit, assemble
from cognizer_ros.core.consultation import Completion
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.outcome import Argument
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy
from cognizer_ros.core.unit import Backbone
from cognizer_ros.core.world import World
from cognizer_ros.proposers.library import Library
from cognizer_ros.proposers.model import ModelProposer
from cognizer_ros.runtime.protocol import Cancel
from cognizer_ros.runtime.requests import Intervene, Lease, Observe, ObserveMany, Operation

LOADED = "given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}\n"
RAIL = LOADED + "claims: {rail: vout within 2 % of 5 V}"
WHOLE = LOADED + "goal: rail\ncheck: vout within 2 % of 5 V\n"
SLOW_VOUT = BENCH.replace("accuracy: 60 mV", "accuracy: 60 mV, price: 30 s").replace(
    "via: {probe: output}", "via: {probe: output}, price: 40 s"
)
INTERLOCKED = (
    WORKSHOP + 'interlocks: {no live pressing: not (supply_output == "on" and press == "down")}'
)


def lossy(**keys):
    return VirtualWorld(truth=regulator(lead=3.1), **keys)


def test_rule_01_nothing_is_decomposed_while_a_fact_is_unobserved():
    world = lossy(rig_text=WORKSHOP, broken={"fixture.strokes"})
    pattern = Offering("rail", needs=("part", "strokes", "datasheet"))
    world.run(RAIL, pattern)
    (anchor,) = pattern.asked
    assert anchor.unobserved == ()
    assert anchor.established["part"].value == "LM7805"
    assert anchor.open_facts == ("strokes", "datasheet")


def test_rule_01_the_objectives_facts_are_fetched_without_acting():
    world = VirtualWorld(WORKSHOP)
    assert world.run("needs: part\n" + RAIL)["verdict"] == "verified"
    channel, settings = world.reads[0]
    assert (channel, settings["supply_output"]) == ("fixture.part", "off")


def test_rule_02_what_a_proposer_says_is_only_an_obligation():
    world = VirtualWorld(SLOW_VOUT, broken={"meter.vin"})
    (unit,) = world.backbone("", "{fine: vin >= 7 V}").units
    assertion = Backbone("say-so", (replace(unit, confidence=1.0),), entails=True)
    result = world.run("budget: 5 s\n" + RAIL, Offering("rail", assertion))
    assert result["verdict"] == "inconclusive"
    assert result.statuses == {"rail": "not_run", "fine": "not_run"}
    assert result["evidence"] == []


@pytest.mark.parametrize(("reference", "would"), [(5.0, "would pass"), (5.5, "would fail")])
def test_rule_03_weak_evidence_is_a_finding_that_neither_verifies_nor_refutes(reference, would):
    world = VirtualWorld("standing: simulated\n" + BENCH, regulator(reference=reference))
    result = world.run(RAIL)
    assert (result["verdict"], result["standing"]) == ("inconclusive", "simulated")
    assert would in result.claim("rail")["reason"]
    assert result["evidence"][0]["value"] == reference
    assert world.run("standing: simulated\n" + RAIL)["verdict"] != "inconclusive"


def test_rule_03_a_channel_of_sufficient_standing_is_preferred_to_a_cheaper_one():
    world = VirtualWorld(BENCH.replace("baud: 115200", "standing: simulated"))
    result = world.run(RAIL)
    assert (result["verdict"], result["standing"]) == ("verified", "measured")
    assert world.count("load.vout") == 0


def test_rule_04_a_set_point_read_back_is_no_evidence_of_its_effect():
    rig = BENCH.replace("      iin:", '      vset: {query: "VOLT?", unit: V}\n      iin:')
    world = VirtualWorld(rig, lambda world: {"vset": world.settings["supply_voltage"]})
    result = world.run(POWERED + "claims: {powered: vset >= 8 V}")
    assert result["verdict"] == "inconclusive"
    assert "set-point" in result["reason"]
    assert result["evidence"][0]["commanded"]["supply_voltage"] == "9 V"


def test_rule_05_a_reading_belongs_to_its_settings_and_is_taken_once_they_have_settled():
    world = VirtualWorld()
    assert world.run(REGULATOR)["verdict"] == "verified"
    assert [s["load_current"] for name, s in world.reads if name == "load.vout"] == [0, 0.5, 1]
    for before, after in zip(world.events, world.events[1:], strict=False):
        if (before[0], after[0]) == ("set", "read"):
            assert after[3] - before[3] >= float(world.rig.controls[before[1]].settle_s)
    world.run(REGULATOR)
    assert world.count("load.vout") == 6


@pytest.mark.parametrize(("control", "vout_reads"), [("press", 2), ("tap", 1)])
def test_rule_05_a_do_ends_the_epoch_of_what_it_affects(control, vout_reads):
    world = VirtualWorld(WORKSHOP)
    result = world.run(
        POWERED
        + f"""order: any
claims:
  first: strokes == 0 and vout > 4 V
  pressed: {{do: {{{control}: down}}, check: strokes - before(strokes) == 1}}
  last: strokes == 1 and vout > 4 V"""
    )
    assert result["verdict"] == "verified"
    assert world.count("load.vout") == vout_reads


def test_rule_05_moving_a_control_that_holds_outdates_states_that_do_not_name_it():
    def counts_grips(world):
        return {"strokes": int(world.settings.get("gripper") == "closed"), "part": "LM7805"}

    task = """claims:
  loose: strokes == 0
  gripped: {given: {gripper: closed}, check: part == LM7805, after: loose}
  pressing counts: {do: {press: down}, check: strokes > before(strokes)}"""
    result = VirtualWorld(WORKSHOP, counts_grips).run(task)
    assert result.statuses == {"loose": "passed", "gripped": "passed", "pressing counts": "failed"}


def test_rule_05_before_is_read_in_the_epoch_that_reaching_the_state_starts():
    claim = "{given: {gripper: closed}, do: {press: down}, check: strokes - before(strokes) == 1}"
    assert VirtualWorld(WORKSHOP).run(f"claims: {{pressed: {claim}}}")["verdict"] == "verified"


def test_rule_06_a_unit_keeps_support_assumptions_and_analogies_apart():
    world = lossy()
    (unit,) = world.backbone("", "{feed: {check: vin > 1 V, assumes: {lit: iin > 0 A}}}").units
    pattern = Backbone("series", (replace(unit, analogies=("pressure along a pipe",)),))
    result = world.run(RAIL, Offering("rail", pattern))
    feed = result.claim("feed")
    support = [e["channel"] for e in result["evidence"] if e["id"] in feed["evidence"]]
    assert support == ["meter.vin"]
    assert (feed["assumes"], feed["analogies"]) == (["lit"], ["pressure along a pipe"])
    assert world.count("supply.iin") == 0


@pytest.mark.parametrize(
    ("reference", "error", "status", "meter_reads"),
    [
        (5.0, 0, "passed", 0),
        (5.08, 0, "passed", 1),  # the load straddles
        (5.11, 0, "failed", 1),
        (5.1, 0, "inconclusive", 1),  # so does the meter
        (5.5, 0, "failed", 1),  # confirmed
        (5.0, 0.5, "inconclusive", 1),  # the two are disjoint
    ],
)
def test_rule_07_readings_are_intervals(reference, error, status, meter_reads):
    world = VirtualWorld(truth=regulator(reference=reference), error={"load.vout": error})
    assert world.run(RAIL).statuses == {"rail": status}
    assert world.count("meter.vout") == meter_reads


def test_rule_07_disjoint_channels_make_the_claim_inconclusive_whatever_else_holds():
    world = VirtualWorld(error={"load.vout": 0.5})
    claims = "claims: {rail: vout < 5.1 V, either: {check: vout < 5.1 V or iin > 0 A}}"
    result = world.run(LOADED + claims, settle_all=True)
    assert result.statuses == {"rail": "inconclusive", "either": "inconclusive"}
    assert "channels disagree" in result["reason"]


def test_rule_07_a_failure_is_confirmed_on_the_best_channel_that_can_be_afforded():
    dear = BENCH.replace("via: {probe: output}", "via: {probe: output}, price: 99 s")
    assert lossy(rig_text=dear).run(RAIL)["verdict"] == "refuted"
    assert lossy(broken={"meter.vout"}).run(RAIL)["verdict"] == "inconclusive"


def test_rule_07_an_unfair_test_is_inconclusive_even_if_it_would_fail():
    world = lossy(error={"load.iout": -0.5})
    result = world.run(LOADED + "claims: {rail: {check: vout > 4.9 V, valid_if: iout > 0.9 A}}")
    assert result.statuses == {"rail": "inconclusive"}


def test_rule_08_admission_recomputes_the_whole_claim_from_evidence():
    rig = VirtualWorld().rig
    task = VirtualWorld().task(REGULATOR)
    inquiry = Inquiry(task, rig, Policy(), World(rig))
    rail = inquiry.objective[1]
    trials = [inquiry.trial(rail, point) for point in rail.points]

    def measure(trial, volts, standing=Standing.MEASURED, channel=0):
        amps = trial.point.settings[0].value
        for name, value, index in (("vout", Decimal(volts), channel), ("iout", amps, 0)):
            if not inquiry.world.readings(trial.subjects[name]) or index:
                way = rig.channels[name][index]
                inquiry.world.add(Reading(0, way, trial.subjects[name], value, standing))

    assert admit(rail, trials, inquiry).status == "not_run"
    assert admit(rail, [], inquiry).status == "not_run"
    assert not admit(rail, trials, inquiry, Argument("empty", True, rail.points, ())).passed
    assert not assemble([]).passed
    measure(trials[0], "5")
    measure(trials[1], "5")
    assert admit(rail, trials[:2], inquiry).status == "inconclusive"
    borrowed = replace(trials[2], subjects=trials[1].subjects)
    relabelled = replace(trials[1], point=trials[2].point)
    assert not admit(rail, [*trials[:2], borrowed], inquiry).passed
    assert not admit(rail, [*trials[:2], relabelled], inquiry).passed
    measure(trials[2], "5")
    assert admit(rail, trials, inquiry).passed
    measure(trials[2], "6", channel=1)
    assert admit(rail, trials, inquiry).status == "inconclusive"


def test_rule_08_a_later_reading_that_disputes_a_pass_withdraws_it():
    world = VirtualWorld(error={"load.vout": -0.3})
    claims = "goal: tight\ncheck: vout > 4.7 V\nclaims: {loose: vout < 4.9 V}"
    assert world.run(LOADED + claims).statuses == {"loose": "inconclusive", "tight": "inconclusive"}


def test_rule_09_a_channel_is_read_once_and_counterexamples_stay():
    world = lossy()
    result = world.run(REGULATOR + "  also: {check: vout > 1 V}\n", repair=True, settle_all=True)
    keys = [(e["channel"], str(e["commanded"]), e["epoch"]) for e in result["evidence"]]
    assert len(keys) == len(set(keys)) == len(world.reads)
    assert result["verdict"] == "verified"
    failures = [check for check in result["checks"] if check["status"] == "failed"]
    assert failures[0]["claim"] == "rail holds"
    assert 3.9 in [e["value"] for e in result["evidence"] if e["id"] in failures[0]["evidence"]]


def test_rule_09_a_remedy_that_changes_nothing_buys_no_second_try():
    world = lossy()
    result = world.run(REGULATOR.replace("12 V", "9 V"), repair=True)
    assert (result["verdict"], result["repairs"]) == ("refuted", [])


def test_rule_10_the_objective_is_the_check_and_the_written_claims():
    def verdict(check, claim):
        task = f"{LOADED}goal: The rail is 12 V\ncheck: {check}\nclaims: {{fed: {claim}}}"
        return VirtualWorld().run(task)["verdict"]

    assert verdict("vout > 4 V", "vin > 7 V") == "verified"
    assert verdict("vout > 6 V", "vin > 7 V") == "refuted"
    assert verdict("vout > 4 V", "vin > 10 V") == "refuted"


def test_rule_10_proposed_claims_never_define_the_objective():
    world = VirtualWorld(SLOW_VOUT)
    for proposed in ("{easy: vin > 1 V}", "{false: vin > 99 V}"):
        pattern = Offering("rail", world.backbone("pattern", proposed))
        assert world.run("budget: 5 s\n" + WHOLE, pattern)["verdict"] == "inconclusive"


def test_rule_11_backbones_are_proposed_at_every_node_from_its_objection():
    world = lossy()
    upper = Offering("rail", world.backbone("dropout", "{headroom: vin >= 7 V}"))
    lower = Offering("headroom", world.backbone("lead", "{light load: iin < 0.6 A}"))
    result = world.run(RAIL, upper, lower)
    assert result.causes == [("light load", False)]
    assert result.claim("light load")["backbone"] == "lead"
    assert lower.asked[0].established["vin"].value == Decimal("5.9")
    assert lower.asked[0].objection.failed


def test_rule_12_the_counterexample_is_the_childs_question_and_k_its_open_set():
    world = lossy()
    result = world.run(REGULATOR)
    assert result.causes == [("enough headroom", False)]
    diagnosis = [s for name, s in world.reads if name in ("meter.vin", "supply.supply_mode")]
    assert [settings["load_current"] for settings in diagnosis] == [1, 1]


def test_rule_12_if_all_of_k_holds_the_objection_stands_and_the_next_backbone_runs():
    world = VirtualWorld(truth=regulator(reference=5.3))
    assert world.run(REGULATOR).causes == []
    drift = Offering("rail holds", world.backbone("drift", "{not high: vout < 5.2 V}"))
    result = world.run(REGULATOR, drift)
    assert (result["verdict"], result.causes) == ("refuted", [("not high", False)])


def test_rule_12_no_child_repeats_an_ancestor_and_depth_is_capped():
    world = lossy()
    echo = Offering("rail", world.backbone("echo", "{again: vout  within 2% of 5V}"))
    assert "repeats 'rail'" in world.run(RAIL, echo).claim("again")["reason"]

    class Endless(Offering):
        def propose(self, anchor, rig):
            depth = anchor.question.depth
            return world.backbone("deeper", f"{{level {depth}: vout > {depth + 6} V}}")

    assert len(world.run(RAIL, Endless(""), depth=3)["claims"]) == 4


def test_rule_12_not_run_is_neither_admitted_nor_diagnosed():
    world = lossy(broken={"load.vout", "meter.vout"})
    result = world.run(REGULATOR, repair=True)
    assert result.statuses == {"no short": "passed", "rail holds": "not_run"}
    assert world.count("meter.vin") == 0


def test_rule_13_a_cause_is_confirmed_only_when_its_remedy_makes_the_parent_pass():
    assert lossy().run(REGULATOR, repair=True).causes == [("enough headroom", True)]

    def overheats_at_light_load(world):
        truth = regulator(lead=3.1)(world)
        return truth | {"vout": 4.0} if truth["vin"] > 11 else truth

    result = VirtualWorld(truth=overheats_at_light_load).run(REGULATOR, repair=True)
    headroom = [c["status"] for c in result["checks"] if c["claim"] == "enough headroom"]
    assert headroom[0] == "failed" and "passed" in headroom
    assert (result["verdict"], result.causes) == ("refuted", [("enough headroom", False)])


def test_rule_14_remedies_run_only_under_repair():
    world = lossy()
    result = world.run(REGULATOR)
    assert (result["verdict"], result["repairs"]) == ("refuted", [])
    assert ("supply_voltage", 12) not in world.commands


def test_rule_14_a_remedy_overrides_given_and_outdated_passes_are_checked_again():
    world = lossy()
    task = REGULATOR.replace("  rail holds:", "  modest input: vin < 10 V\n  rail holds:")
    assert world.run(task, repair=True).statuses["modest input"] == "failed"

    world = lossy()
    result = world.run(REGULATOR, repair=True)
    assert (result["verdict"], result["repaired"]) == ("verified", True)
    assert result["settings"]["supply_voltage"] == "12 V"
    assert [s["supply_voltage"] for name, s in world.reads if name == "supply.iin"] == [1, 1]


def test_rule_14_each_remedy_runs_once_and_never_overrides_a_sweep():
    world = VirtualWorld(truth=regulator(lead=9))
    assert len(world.run(REGULATOR, repair=True)["repairs"]) == 1
    lighter = REGULATOR.replace("remedy: {supply_voltage: 12 V}", "remedy: {load_current: 0 A}")
    assert lossy().run(lighter, repair=True)["verdict"] == "refuted"


def test_rule_15_a_failed_whole_answer_discards_the_decomposition_and_keeps_the_evidence():
    world = lossy()
    backbones = [world.backbone("second", "{headroom: vin >= 7 V}")]
    result = world.run(WHOLE + "claims: {fed: vin > 5 V}", Offering("rail", *backbones))
    assert result.statuses == {"fed": "passed", "rail": "failed", "headroom": "failed"}
    assert (result.claim("fed")["discarded"], result.causes) == (True, [("headroom", False)])
    assert world.count("meter.vin") == 1

    useless = [world.backbone(f"try {n}", f"{{fine {n}: vin > {n} V}}") for n in range(5)]
    result = world.run(WHOLE, Offering("rail", *useless), backbones=3)
    assert result.statuses == {"rail": "failed", "fine 0": "passed", "fine 1": "passed"}


@pytest.mark.parametrize("lost", [False, True], ids=["slow read", "lost call"])
def test_rule_17_every_call_has_a_deadline_and_making_safe_is_never_refused(lost):
    world = VirtualWorld(latency={"load.vout": 30})
    world.bench.delay = lambda call: None if lost and isinstance(call.request, ObserveMany) else 0
    result = world.run("budget: 2 s\n" + RAIL)
    assert (result["verdict"], result["safe"]) == ("inconclusive", True)
    assert 1.9 < result["spent_s"] <= 2
    assert world.is_safe() and ("supply_output", "on") in world.commands


def test_rule_17_prices_are_measured_round_trips_and_tokens_are_charged():
    world = VirtualWorld(latency={"load.vout": 0.5})
    world.bench.delay = lambda call: 0.1
    decisions = world.run(REGULATOR)["decisions"]
    looks = [d for d in decisions if (d["subject"], d["route"]) == ("vout", "look")]
    assert looks[-1]["options"][0]["price_s"] == pytest.approx(0.6)

    def spent(tokens):
        world = lossy()
        world.bench.complete = lambda prompt, deadline: Completion('{"units": []}', tokens)
        task = world.task(RAIL)
        model = ModelProposer(Library((), task, world.rig), task, ())
        return world.run(task, model, seconds_per_token=0.01)["spent_s"]

    assert spent(300) - spent(0) == pytest.approx(3)


def test_rule_18_each_choice_is_recorded_with_its_priced_options():
    act, look = VirtualWorld().run(RAIL)["decisions"]
    assert (act["route"], look["route"], look["channel"]) == ("act", "look", "load.vout")
    assert [option["route"] for option in act["options"]] == ["act", "descend"]
    assert [option["route"] for option in look["options"]] == ["look", "look", "descend"]
    assert act["options"][0]["price_s"] > look["options"][0]["price_s"] + 0.4


@pytest.mark.parametrize(("entails", "verdict"), [(True, "verified"), (False, "inconclusive")])
def test_rule_18_what_is_unaffordable_is_settled_only_by_entailment(entails, verdict):
    world = VirtualWorld(SLOW_VOUT)
    pattern = Offering("rail", world.backbone("law", "{fed: vin > 7 V}", entails=entails))
    result = world.run("budget: 5 s\n" + RAIL, pattern)
    assert (result["verdict"], result.claim("rail")["argued"]) == (verdict, True)
    assert world.count("load.vout") == 0
    if not entails:
        assert "argument stood in for measurement" in result["reason"]
        assert result.claim("rail")["cost_s"] > 30


def test_rule_18_argument_never_diagnoses_or_repairs_and_loses_to_measurement():
    result = lossy(rig_text=SLOW_VOUT).run(REGULATOR, repair=True)
    assert result.statuses["enough headroom"] == "failed"
    assert (result["verdict"], result["causes"], result["repairs"]) == ("inconclusive", [], [])

    world = VirtualWorld(truth=regulator(reference=6))
    law = Offering("rail", world.backbone("law", "{fed: vin > 7 V}", entails=True))
    assert world.run(RAIL, law)["verdict"] == "refuted"


def test_rule_19_controls_start_from_safe_are_set_in_order_and_made_safe_in_reverse():
    world = VirtualWorld(WORKSHOP)
    world.run(RAIL.replace("1 A}", "1 A, gripper: closed}", 1))
    safing = [("load_current", 0), ("supply_output", "off"), ("supply_voltage", 0)]
    safing.append(("supply_limit", 0.1))
    setting = [("supply_limit", 1.5), ("supply_voltage", 9), ("supply_output", "on")]
    assert world.commands == [
        *safing,
        ("tap", "up"),  # the gripper's instrument has these two as well
        ("press", "up"),
        ("probe", "none"),  # and this routes readings
        *setting,
        ("load_current", 1),
        ("gripper", "closed"),
        *safing,
    ]


def test_rule_19_each_claim_has_a_definite_state():
    world = VirtualWorld(truth=regulator(reference=6))
    result = world.run(
        POWERED
        + """claims:
  own: {given: {supply_voltage: 10 V, load_current: 1 A}, check: vout < 5 V,
        assumes: {inherits: iout < 9 A}}
  plain: iin < 9 A""",
        settle_all=True,
    )
    seen = {name: (s["supply_voltage"], s["load_current"]) for name, s in world.reads}
    assert (seen["load.iout"], seen["supply.iin"]) == ((10, 1), (9, 0))
    assert result.claim("plain")["commanded"]["load_current"] == "0 A"


def test_rule_19_a_proposer_cannot_move_a_control_that_the_task_does_not_name():
    world = lossy(rig_text=WORKSHOP)
    reckless = world.backbone("reckless", "{squeeze: {given: {press: down}, check: vin > 1 V}}")
    assert world.run(RAIL, Offering("rail", reckless)).statuses["squeeze"] == "not_run"
    assert "press" not in world.settings


@pytest.mark.parametrize("broken", [set(), {"supply.iin"}])
def test_rule_20_unless_the_gate_passes_nothing_else_is_set(broken):
    world = VirtualWorld(truth=regulator(leak=0.1), broken=broken)
    task = LOADED + (
        "check: vin > 1 V\nclaims:\n  rail: vout > 4 V\n"
        "  no short: {gate: true, given: {supply_voltage: 1 V, supply_output: on},"
        " check: iin < 20 mA, assumes: {pushy: {given: {supply_voltage: 5 V}, check: iin < 1 A}}}"
    )
    result = world.run(task, settle_all=True)
    assert result.statuses["rail"] == result.statuses["objective"] == "not_run"
    assert {value for _, value in world.commands} == {0, 0.1, 1, "on", "off", "none"}
    assert ("load_current", 1) not in world.commands


def test_rule_20_after_orders_single_claims():
    task = POWERED + "claims: {late: {check: iin < 1 A, after: early}, early: 'vin > {} V'}"
    world = VirtualWorld()
    world.run(task.replace("{}", "1"))
    assert [name for name, _ in world.reads] == ["meter.vin", "supply.iin"]
    result = world.run(task.replace("{}", "99"), settle_all=True)
    assert result.statuses == {"late": "not_run", "early": "failed"}


@pytest.mark.parametrize(
    ("repeatable", "verdict", "presses"), [(0, "refuted", 1), (1, "verified", 2)]
)
def test_rule_20_a_do_runs_at_most_once_unless_repeatable(repeatable, verdict, presses):
    world = lossy(rig_text=WORKSHOP)
    pressing = f"{{do: {{press: down, for: 1 s}}, repeatable: {repeatable}, check: strokes > 0}}"
    task = REGULATOR.replace("  rail holds:", f"  pressed: {pressing}\n  rail holds:")
    assert world.run(task, repair=True)["verdict"] == verdict
    assert world.commands.count(("press", "down")) == presses
    down, up = [at for kind, name, _, at in world.events if name == "press"][1:3]
    assert up - down == pytest.approx(1, abs=0.01)


def test_rule_20_a_lost_acknowledgement_makes_the_claim_inconclusive():
    world = VirtualWorld(WORKSHOP, broken={("press", "down")})
    result = world.run("claims: {pressed: {do: {press: down}, check: strokes > 0}, b: strokes > 0}")
    assert result.statuses == {"pressed": "inconclusive", "b": "not_run"}
    assert world.commands.count(("press", "down")) == 1
    assert world.is_safe()


def test_rule_20_claims_behind_a_do_that_did_not_run_are_not_checked():
    world = VirtualWorld(WORKSHOP)
    task = "claims: {pressed: {do: {press: down, for: 9 s}, check: strokes > 0}, b: strokes > 0}"
    assert world.run("budget: 5 s\n" + task).statuses == {"pressed": "not_run", "b": "not_run"}


def test_rule_21_the_device_enforces_lease_range_and_interlock_whoever_calls():
    world = VirtualWorld(INTERLOCKED)
    supply, fixture = world.bench.devices["supply"], world.bench.devices["fixture"]

    def accepts(device, control, value, holder="a"):
        return device.intervene(Intervene(control, value, holder)).accepted

    assert not accepts(supply, "supply_voltage", Decimal(5))
    assert all(device.lease(Lease(Operation.ACQUIRE, "a")).held for device in (supply, fixture))
    assert not supply.lease(Lease(Operation.ACQUIRE, "b")).held
    assert not accepts(supply, "supply_voltage", Decimal(5), holder="b")
    assert not accepts(supply, "supply_voltage", Decimal(16))
    assert not accepts(supply, "supply_output", "on")  # nobody knows where the press is
    assert world.commands == []
    assert accepts(fixture, "press", "up") and accepts(supply, "supply_output", "on")
    assert not accepts(fixture, "press", "down")


def test_rule_21_when_a_lease_ends_the_device_makes_safe_and_rejects_late_commands():
    world = VirtualWorld()
    supply = world.bench.devices["supply"]
    supply.lease(Lease(Operation.ACQUIRE, "a"))
    supply.intervene(Intervene("supply_output", "on", "a"))
    world.clock.sleep(2)
    assert not supply.lease(Lease(Operation.RENEW, "a")).held
    world.bench.station.watch()
    assert not supply.intervene(Intervene("supply_output", "on", "a")).accepted
    assert not supply.lease(Lease(Operation.ACQUIRE, "a")).held
    assert supply.observe(Observe("iin", "a")).value is None
    assert world.commands == [("supply_output", "on"), ("supply_output", "off")]


def test_rule_21_a_lease_lost_in_mid_run_gives_no_verdict():
    world = VirtualWorld(latency={"meter.vin": 5})
    world.bench.at(1, lambda: world.bench.station.revoke(["supply"]))
    result = world.run(POWERED + "claims: {dead: {check: vout < 1 V, after: fed}, fed: vin > 1 V}")
    assert (result["verdict"], result["safe"]) == ("inconclusive", True)


def test_rule_21_safing_that_is_not_confirmed_is_reported_and_blocks_the_next_run():
    world = VirtualWorld()
    world.bench.at(0.4, lambda: world.broken.add(("supply_output", "off")))
    result = world.run(RAIL)
    assert (result["verdict"], result["safe"]) == ("inconclusive", False)
    assert result["unsafe"] == ["supply_output: no acknowledgement"]
    assert world.settings["supply_voltage"] == 0
    blocked = world.run(RAIL)
    assert (blocked["verdict"], blocked["unsafe"]) == ("inconclusive", result["unsafe"])
    assert (
        "not confirmed safe since an earlier run" in blocked["reason"] and not blocked["evidence"]
    )
    world.broken.clear()
    assert world.run(RAIL)["verdict"] == "verified"


def test_rule_21_a_cancelled_run_ends_safe():
    world = VirtualWorld()
    world.bench.at(0.7, Cancel)
    result = world.run(REGULATOR)
    assert (result["verdict"], result["reason"]) == ("inconclusive", "cancelled")
    assert world.is_safe() and result["spent_s"] <= 0.7


def test_the_planner_goes_through_safe_when_the_short_way_breaks_an_interlock():
    rig = WORKSHOP + "interlocks: {cool: not (supply_voltage > 10 V and load_current > 0.6 A)}"
    task = """claims:
  heavy: {given: {supply_voltage: 9 V, supply_output: on, load_current: 1 A}, check: vout > 4 V}
  high: {given: {supply_voltage: 12 V, supply_output: on, load_current: 0.5 A}, check: vout > 4 V}
"""
    assert VirtualWorld(rig).run(task)["verdict"] == "verified"


def test_the_planner_moves_a_multiplexer_out_of_the_way_of_an_interlock():
    world = VirtualWorld(BENCH + "interlocks: {cold: not (supply_output == on and probe == input)}")
    task = """claims:
  cold: {given: {supply_output: off}, check: vin < 1 V}
  live: {given: {supply_voltage: 9 V, supply_output: on}, check: vout > 4 V, after: cold}
  both: {given: {supply_voltage: 9 V, supply_output: on}, check: vin > 4 V, after: cold}"""
    result = world.run(task)
    assert result.statuses == {"cold": "passed", "live": "passed", "both": "not_run"}
    assert "interlock 'cold'" in result["reason"]


def test_rule_21_a_lease_whose_grant_was_never_heard_is_found_by_renewing_it():
    world = VirtualWorld()

    def granted_unheard(call):
        if isinstance(call.request, Lease) and call.request.operation is Operation.ACQUIRE:
            world.bench.devices[call.device].lease(call.request)
            return None
        return 0.0

    world.bench.delay = granted_unheard
    assert world.run("check: iin < 1 A")["verdict"] == "verified"
