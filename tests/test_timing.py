"""Claims about time, `until`, `max_time` and params, on virtual time."""

import random

import pytest
from virtual_world import VirtualWorld

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.document import Document
from cognizer_ros.files.task_file import read_task

OVEN = """
devices:
  oven:
    driver: serial
    port: /dev/null
    identify: {query: "*IDN?", expect: OVEN}
    observe:
      heat: {query: "T?"}
      dose: {query: "D?"}
    act:
      heater: {choices: {on: ON, off: OFF}, safe: off}
      fan: {choices: {on: FAN 1, off: FAN 0}, safe: off}
      vent: {choices: {on: VENT 1, off: VENT 0}, safe: off, settle: 10 ms}
      flash: {choices: {on: FLASH 1, off: FLASH 0}, safe: off, max_time: 2 s}
  door:
    driver: serial
    port: /dev/zero
    observe: {gap: {query: "G?"}}
"""


def oven(heat=lambda heated_s: heated_s, **keys):
    """`heat` is a function of how long the heater has been on. `dose` is how long in all."""

    def truth(world):
        now, on_at, dose = world.clock.time, None, 0.0
        for _, control, value, at in (e for e in world.events if e[0] == "set"):
            if control in ("heater", "flash") and (on_at is None) == (value == "on"):
                dose, on_at = (dose, at) if value == "on" else (dose + at - on_at, None)
        heated_s = 0.0 if on_at is None else now - on_at
        return {"heat": heat(heated_s), "dose": dose + heated_s, "gap": 0}

    return VirtualWorld(OVEN, truth, **keys)


def heated(claim):
    return f"given: {{heater: on}}\nclaims: {{c: {{{claim}}}}}"


@pytest.mark.parametrize(
    ("claim", "verdict", "spent_s"),
    [
        ("hold: 3 s, check: heat >= 3", "verified", 3),
        ("hold: 2 s, check: heat >= 3", "refuted", 2),
        ("for: 3 s, check: heat < 4", "verified", 3),
        ("for: 9 s, check: heat < 4", "refuted", 4),
        ("eventually: 9 s, check: heat > 4", "verified", 4),
        ("eventually: 3 s, check: heat > 4", "refuted", 3),
        ("hold: 2 s, eventually: 3 s, check: heat > 4", "verified", 4),
        ("eventually: 5 s, for: 2 s, check: 4 < heat < 7", "verified", 6),
        ("eventually: 5 s, for: 4 s, check: 4 < heat < 7", "refuted", 7),
        ("for: 3 s, check: heat < 9, valid_if: heat < 1", "inconclusive", 3),
    ],
)
def test_a_timed_claim_ends_as_soon_as_it_is_decided(claim, verdict, spent_s):
    result = oven().run(heated(claim))
    assert (result["verdict"], result["spent_s"]) == (verdict, pytest.approx(spent_s, abs=0.1))


def test_a_held_claim_does_not_take_the_reading_of_one_that_did_not_wait():
    result = oven().run(
        "given: {heater: on}\nclaims: {a: heat < 1, b: {hold: 2 s, check: heat < 1}}"
    )
    assert result.statuses == {"a": "passed", "b": "failed"}


@pytest.mark.parametrize(("order", "spent_s", "heatings"), [("any", 4, 1), ("written", 7, 2)])
def test_watches_of_one_visit_overlap_and_others_wait_their_turn(order, spent_s, heatings):
    world = oven()
    result = world.run(
        f"order: {order}\n"
        "claims: {a: {given: {heater: on}, for: 3 s, check: dose == heat or heat >= 0},"
        " b: {given: {fan: on}, for: 1 s, check: heat == 0}, c: {given: {heater: on}, for: 3 s,"
        " check: gap < 1}, d: {given: {heater: on}, check: gap < 1}}"
    )
    assert (result["verdict"], result["spent_s"]) == ("verified", pytest.approx(spent_s, abs=0.3))
    assert world.commands.count(("heater", "on")) == heatings


def test_an_assumption_is_checked_after_the_same_hold_and_a_watch_is_never_repeated():
    world = oven()
    result = world.run(
        "given: {heater: on}\nclaims: {early: dose < 1,"
        " c: {hold: 40 s, for: 1 s, check: heat < 9, assumes: {brief: dose < 9}}}"
    )
    assert (result.causes, world.count("oven.heat")) == ([("brief", False)], 1)


@pytest.mark.parametrize(
    "claim", ["for: 9 s, check: heat >= 0", "eventually: 9 s, check: heat > 8"]
)
def test_a_watch_that_the_budget_cannot_finish_settles_nothing(claim):
    result = oven().run("budget: 5 s\n" + heated(claim))
    assert result["verdict"] == "inconclusive" and result["spent_s"] <= 5 and result["cost_s"] >= 9


def test_a_sample_without_a_value_is_no_pass():
    result = oven(broken={"oven.heat"}).run(heated("for: 1 s, check: heat >= 0"))
    assert result["verdict"] == "inconclusive" and "garbled" in result["reason"]


def test_no_timed_verdict_contradicts_the_signal():
    """The signal changes on a grid that is coarser than the samples, so none can be missed."""
    rng, verdicts = random.Random(3), []
    for _ in range(150):
        levels = [int(rng.random() < 0.7) for _ in range(30)]
        hold, within, lasting = (rng.choice([0, 0, 0.25, 0.55, 0.85]) for _ in range(3))
        if not (within or lasting):
            continue
        keys = zip(("hold", "eventually", "for"), (hold, within, lasting), strict=True)
        claim = "".join(f"{key}: {seconds} s, " for key, seconds in keys if seconds)
        world = oven(lambda t, levels=levels: levels[int(t * 10)], latency={"oven.heat": 0.004})
        verdicts.append(verdict := world.run(heated(claim + "check: heat > 0"))["verdict"])

        def holds(slack_s, levels=levels, hold=hold, within=within, lasting=lasting):
            latest = max(0, within + slack_s) if within else 0
            starts = (hold + 0.005 + step / 200 for step in range(int(latest * 200) + 1))
            length = max(0, lasting - slack_s) if lasting else 0
            return any(all(levels[int(s * 10) : int((s + length) * 10) + 1]) for s in starts)

        assert {"verified": holds(0.02), "refuted": not holds(-0.02)}.get(verdict, True), claim
    assert min(map(verdicts.count, ("verified", "refuted"))) > 5 * verdicts.count("inconclusive")


@pytest.mark.parametrize(
    ("until", "dose"), [("heat > 2", 2), ("dose - before(dose) > 1", 1), ("heat > 9", 5)]
)
def test_until_ends_an_action_early_and_for_ends_it_at_the_latest(until, dose):
    result = oven().run(
        f"claims: {{c: {{do: {{heater: on, for: 5 s, until: {until}}},"
        f" check: dose within 0.1 of {dose} and heat == 0}}}}"
    )
    assert result["verdict"] == "verified"
    assert ("stopped after" in result.claim("c")["reason"]) == (dose < 5)


@pytest.mark.parametrize(("until", "broken"), [("gap < 1", set()), ("gap > 1", {"door.gap"})])
def test_nothing_is_done_if_until_holds_already_or_cannot_be_read(until, broken):
    world = oven(broken=broken)
    result = world.run(
        f"claims: {{c: {{do: {{heater: on, for: 5 s, until: {until}}}, check: dose < 1}}}}"
    )
    assert result["verdict"] == "inconclusive" and "nothing was done" in result["reason"]
    assert ("heater", "on") not in world.commands


def test_a_motion_may_last_its_whole_max_time_and_no_longer():
    task = "claims: {c: {do: {flash: on, for: 2 s}, check: dose within 0.05 of 2}}"
    assert oven().run(task)["verdict"] == "verified"
    task = "claims: {c: {do: {flash: on, until: heat > 1}, check: dose within 0.05 of 1}}"
    assert oven().run(task)["verdict"] == "verified"
    world = oven()
    result = world.run("claims: {c: {given: {flash: on}, hold: 5 s, check: heat >= 0}}")
    assert result["verdict"] == "inconclusive" and "max_time of 2 s" in result["reason"]
    assert world.is_safe() and world.truth(world)["dose"] < 2.3


def test_an_assumption_compares_with_what_was_read_ahead_of_its_parents_do():
    result = oven().run(
        "claims: {c: {do: {heater: on, for: 1 s}, check: gap > 0, assumes:"
        " {ran: dose - before(dose) > 0.9, long: dose - before(dose) > 2}}}"
    )
    assert (result.statuses["ran"], result.causes) == ("passed", [("long", False)])


@pytest.mark.parametrize(("order", "looked_at"), [("any", {"cold", "warm"}), ("written", {"cold"})])
def test_behind_an_open_gate_a_claim_is_looked_at_but_nothing_is_set_or_done(order, looked_at):
    """In the written order, `warm` speaks of an oven that `lit` has heated."""
    world = oven(broken={"door.gap"})
    result = world.run(
        f"order: {order}\n"
        "claims: {shut: {gate: true, check: gap < 1}, cold: heat > 1, lit: {given: {heater: on}, check: heat > 0},"
        " warm: {check: heat > 5, remedy: {heater: on}, assumes: {blown: {given: {fan: on}, check: heat > 0}}},"
        " baked: {do: {heater: on}, check: dose > 0}, later: dose < 9}",
        repair=True,
        settle_all=True,
    )
    assert result["verdict"] == "refuted"
    assert {name for name, status in result.statuses.items() if status != "not_run"} == looked_at
    assert {value for _, value in world.commands} == {"off"}


def test_params_stand_for_values_in_checks_settings_and_times():
    world = oven()
    text = (
        "params: {limit: -1, s: 1 s, mode: off}\ngiven: {heater: mode}\n"
        "claims: {c: {hold: s, for: 1 s, check: heat/limit >= 1 and heater == mode}}"
    )
    task = read_task(Document("task.yaml", text), world.rig, ["limit=3", "s = 3 s", "mode=on"])
    result = world.run(task)
    assert result["verdict"] == "verified"
    assert result["params"] == {"limit": "3", "s": "3 s", "mode": "on"}
    assert result.claim("c")["check"] == 'heat/(3) >= 1 and heater == "on"'


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("params: {most: 1}\ncheck: heat < most", ["mots=2"], "Did you mean 'most'"),
        ("params: {most: 1}\ncheck: heat < most", ["most"], "Write it like"),
        ("params: {most: 1}\ncheck: heat < most", ["most=1 or heat > 0"], "not a number"),
        ("params: {most: 1}\ncheck: heat < most", ["most=1 V"], "wrong unit"),
        ("params: {most: }\ncheck: heat < most", ["most=1 or heat > 0"], "is a word"),
        ("params: {most: }\ncheck: heat < most", ['most=a" or "b'], "holds a quote"),
        ("params: {most: }\ncheck: heat < most", [], ":1: param 'most': has no value"),
        ("params: {heat: 1}\ncheck: heat < 2", [], "means something else"),
        (heated("for: 0 s, check: heat < 1"), [], "no time at all"),
        (heated("for: 2 h, check: heat < 1"), [], "1 h at most"),
        (heated("do: {fan: on, until: heat > 1}, check: heat < 1"), [], "may never come"),
        (heated("do: {fan: on, for: 1 s, until: fan == on}, check: heat < 1"), [], "no control"),
        (heated("do: {flash: on, vent: on, until: heat > 1}, check: heat < 1"), [], "unwatched"),
        (heated("do: {flash: on, for: 3 s}, check: heat < 1"), [], "max_time of 2 s"),
        (heated("check: heat < 1, assumes: {a: before(heat) < 1}"), [], "ahead of a 'do'"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(text, settings, message):
    with pytest.raises(InputError, match=message):
        read_task(Document("task.yaml", text), oven().rig, settings)
