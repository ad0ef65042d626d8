"""What the planner saves, on virtual time, and what it keeps from run to run."""

import sqlite3
from contextlib import closing
from statistics import mean

import optimum
import pytest
from conftest import TASK
from virtual_world import POWERED, REGULATOR, VirtualWorld
from worlds import fixed, rig

import cognizer_ros
from cognizer_ros.planning.experience import Experience
from cognizer_ros.runtime.requests import Intervene, Lease, ObserveMany, Operation
from cognizer_ros.store.ledger import FILE_NAME


def test_the_exact_solver_finds_the_least_comparisons_to_sort():
    assert [optimum.least_comparisons(n) for n in (3, 4, 5, 6)] == [16, 112, 832, 6896]


@pytest.mark.parametrize("family", optimum.FAMILIES)
def test_the_expected_cost_is_near_the_optimum_and_never_below_it(family):
    ratios = optimum.ratios(family, range(10))
    assert min(ratios) > 0.999999 and mean(ratios) < 1.05


def many(count, seconds, **keys):
    """A world of that many quantities on one device, and a claim that each is 1."""
    values = {f"q{n}": 1 for n in range(count)}
    world = VirtualWorld(
        rig("".join(f"{name}: ;" for name in values)),
        lambda world: values,
        {f"d.{name}": seconds for name in values},
        experience=Experience(),
        **keys,
    )
    world.calls = []

    def delay(call):
        if isinstance(call.request, ObserveMany):
            world.calls.append(call.request.quantities)
        return 0.001

    world.bench.delay = delay
    return world, values, "claims: {" + ", ".join(f"c{n}: q{n} == 1" for n in range(count)) + "}"


def test_quick_reads_share_a_call_and_slow_ones_keep_the_early_stop():
    world, _, task = many(600, 0.0001)
    assert world.run(task)["verdict"] == "verified"
    assert len(world.reads) == 600 and len(world.calls) < 15

    world, values, task = many(24, 0.3)
    values["q2"] = 0
    assert world.run(task)["verdict"] == "refuted" and len(world.reads) == 3


def test_each_reading_of_a_batch_has_its_decision_and_a_refusal_costs_only_its_own_claim():
    world, _, task = many(40, 0.0001, broken={"d.q7"})
    result = world.run(task)
    assert [name for name, status in result.statuses.items() if status != "passed"] == ["c7"]
    assert sorted(d["channel"] for d in result["decisions"]) == sorted(c for c, _ in world.reads)
    assert len(world.reads) == 40


def test_what_failed_before_is_asked_first_and_a_good_board_is_still_checked_in_full():
    world, values, task = many(24, 0.05)
    values["q20"] = 0
    world.run(task), world.events.clear()
    assert world.run(task)["verdict"] == "refuted" and len(world.reads) == 1
    values["q20"], _ = 1, world.events.clear()
    assert world.run(task)["verdict"] == "verified" and len(world.reads) == 24


def test_what_failed_in_one_state_is_suspected_in_another_but_only_until_it_has_been_seen():
    quantities = "".join(f"q{n}: ;" for n in range(8))
    values = {f"q{n}": 1 for n in range(8)}
    world = VirtualWorld(
        rig(quantities, "level: range: [0, 9], safe: 0, settle: 200 ms"),
        lambda world: values | {"q7": int(world.settings["level"] not in broken_at)},
        experience=Experience(),
    )

    def run(*levels):
        claims = (
            f"{q} at {n}: {{given: {{level: {n}}}, check: {q} == 1}}"
            for n in levels
            for q in values
        )
        world.events.clear()
        world.run(f"order: any\nclaims: {{{', '.join(claims)}}}")
        return [name for name, _ in world.reads]

    broken_at = {1, 2, 3}
    run(1)
    learned = world.experience
    assert run(2) == ["d.q7"]
    broken_at, world.experience = set(), learned
    reads = run(2, 3)
    assert (reads[:8], len(reads)) == ([f"d.q{n}" for n in (7, *range(7))], 16)


def test_prices_follow_drift_to_the_other_channel():
    world = VirtualWorld(experience=Experience())

    def channel_used():
        world.events.clear()
        assert world.run(POWERED + "check: vout >= 4 V")["verdict"] == "verified"
        return world.reads[0][0]

    world.run(POWERED + "check: vout within 5 mV of 5 V")
    assert channel_used() == "load.vout"
    world.latency["load.vout"] = 0.9
    assert [channel_used() for _ in range(3)][1:] == ["meter.vout"] * 2


def test_a_stored_price_that_rules_a_channel_out_is_tried_again():
    world, _, task = many(1, 3.0)
    world.run(task)
    world.latency["d.q0"] = 0.01
    verdicts = [world.run(f"budget: 1 s\n{task}")["verdict"] for _ in range(4)]
    assert verdicts[0] == "inconclusive" and verdicts[-1] == "verified"


def test_a_channel_that_is_wider_than_the_band_is_not_asked():
    world = VirtualWorld()
    result = world.run(POWERED + "check: vout within 20 mV of 5 V")
    assert [channel for channel, _ in world.reads] == ["meter.vout"]
    assert "load.vout is too coarse" in result["decisions"][-1]["reason"]


@pytest.mark.parametrize(
    ("check", "verdict"),
    [("slow == 1 or quick == 1", "verified"), ("not (slow == 2 or quick == 1)", "refuted")],
)
def test_a_reading_that_can_no_longer_matter_is_not_taken(check, verdict):
    world = VirtualWorld(rig("slow: price: 5 s; quick: price: 10 ms"), fixed(slow=1, quick=1))
    assert world.run(f"check: {check}")["verdict"] == verdict
    assert [channel for channel, _ in world.reads] == ["d.quick"]


def test_a_fair_test_is_still_required_of_a_check_that_one_reading_decides():
    world = VirtualWorld(rig("a: ; b: ; fair: price: 1 s"), fixed(a=1, b=1, fair=0))
    result = world.run("claims: {c: {check: a == 1 or b == 1, valid_if: fair == 1}}")
    assert result["verdict"] == "inconclusive"


def test_states_are_ordered_so_that_the_slow_control_moves_least():
    controls = "oven: range: [0, 9], safe: 0, settle: 5 s; volts: range: [0, 9], safe: 0"
    for levels in ([1, 2], [1, 2, 3]):
        world = VirtualWorld(rig("q: ", controls), fixed(q=1))
        sweep = f"{{volts: {levels}, oven: [1, 2]}}"
        world.run(f"order: any\nclaims: {{c: {{sweep: {sweep}, check: q == 1}}}}")
        assert [value for name, value in world.commands if name == "oven"] == [0, 1, 2, 0]


def test_no_claim_is_moved_across_a_control_that_holds():
    controls = "jaw: range: [0, 9], safe: hold, settle: 2 s; volts: range: [0, 9], safe: 0"
    world = VirtualWorld(rig("q: ", controls), lambda world: {"q": world.settings.get("jaw", 0)})
    claims = "shut: {given: {jaw: 1}, check: q == 1}, still: {given: {volts: 1}, check: q == 1}"
    assert world.run(f"order: any\nclaims: {{{claims}}}")["verdict"] == "verified"


def test_controls_settle_to_safe_side_by_side_and_none_leaves_before_all_have():
    world = VirtualWorld()
    world.run(REGULATOR)
    times = {}
    for kind, name, value, at in world.events:
        times.setdefault((name, value) if kind == "set" else None, at)
    assert 0.2 <= times["supply_voltage", 1] - times["load_current", 0] < 0.25

    supply, load = (world.bench.devices[name] for name in ("supply", "load"))
    for device in (supply, load):
        device.lease(Lease(Operation.ACQUIRE, "hasty"))
    began = world.clock.time
    load.intervene(
        Intervene(
            "load_current", world.rig.controls["load_current"].safe, "hasty", settle_later=True
        )
    )
    supply.intervene(Intervene("supply_output", "on", "hasty"))
    assert world.events[-1][3] - began >= 0.2 and world.clock.time - began >= 0.3


@pytest.mark.parametrize("own_nodes", [True, False])
def test_a_session_tests_board_after_board_and_follows_its_files(lab, own_nodes):
    if not own_nodes:
        lab.up()
    task = lab.write("task.yaml", TASK.read_text())
    with cognizer_ros.Session(
        (own_nodes and lab.bench.rig) or None, namespace=lab.namespace
    ) as session:

        def verdict():
            return session.solve(task, accept="simulated", store=lab.store)["verdict"]

        assert verdict() == "verified"
        lab.fit("lossy-lead")
        assert verdict() == "refuted" and lab.is_safe()
        task.write_text("claims: {c: nothing > 1}")
        with pytest.raises(cognizer_ros.CognizerError, match="unknown name"):
            verdict()
        lab.store.rename(lab.folder / "archived")
        task.write_text("check: iin < 1 A")
        assert verdict() == "verified"
    for store, runs in ((lab.folder / "archived", 2), (lab.store, 1)):
        with closing(sqlite3.connect(store / FILE_NAME)) as ledger:
            assert ledger.execute("SELECT count(*) FROM runs").fetchone() == (runs,)


def test_prices_and_failures_are_kept_in_the_store(lab):
    lab.fit("lossy-lead")
    task = lab.write("task.yaml", TASK.read_text() + "order: any\npatterns: []")

    def tries_half_load():
        lab.heard.clear()
        assert lab.run("--accept", "simulated", task=task)[0] == 1
        return ("load", "CURR 0.500") in lab.commands

    assert [tries_half_load() for _ in range(2)] == [True, False]
    with closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger:
        query = "SELECT json_extract(state, '$.seconds.\"meter.vout\"') FROM lessons WHERE kind = 'prices'"
        assert ledger.execute(query).fetchone()[0] > 0.05
