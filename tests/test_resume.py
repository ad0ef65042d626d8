"""`--resume`, after a death at every step."""

import signal
import time
from itertools import count

import pytest
from conftest import eventually
from stores import audited, on_record
from virtual_world import POWERED, REGULATOR, WORKSHOP, Result, VirtualWorld, regulator

from cognizer_ros.core.errors import InputError

PRESSING = (
    POWERED
    + """order: any
claims:
  no short: {gate: true, given: {supply_voltage: 1 V, supply_output: on}, check: iin < 20 mA}
  unpressed: strokes == 0
  first: {do: {press: down}, repeatable: true, check: strokes == before(strokes) + 1}
  steady: {for: 30 ms, check: strokes == 1}
  second: {do: {tap: down}, check: strokes == before(strokes) + 1}
  rail: {sweep: {load_current: [0 A, 1 A]}, check: vout within 20 mV of 5 V}
"""
)


def restarted(world):
    """The same hardware under new nodes. What was on its way to a device is lost."""
    again = VirtualWorld(world.rig_text, world.truth)
    again.events = world.events
    return again


def resume(world, ledger, text, **options):
    run = on_record(restarted(world), ledger, text, **{"resume": "last"} | options)
    result = audited(ledger.path.parent, run)
    assert result.holds, result.problems
    return Result(result.report)


def killed_once(world, ledger, text, has_happened, **options):
    """Dies at the first step after which `has_happened`."""
    hear = world.bench._hear

    def hear_until(event):
        if has_happened():
            raise KeyboardInterrupt
        hear(event)

    world.bench._hear = hear_until
    with pytest.raises(KeyboardInterrupt):
        on_record(world, ledger, text, **options)
    with ledger.reading() as database:
        (run,) = database.execute("SELECT id FROM runs ORDER BY rowid DESC").fetchone()
    ledger.leave(run)
    return run


def under_load(world):
    return lambda: ("load_current", 1) in world.commands


@pytest.mark.filterwarnings("ignore:coroutine .pursue. was never awaited")
def test_whenever_it_dies_no_do_is_repeated_and_no_verdict_is_wrong(ledger):
    verdicts = []
    for steps in count(1, 2):
        world, subject = VirtualWorld(WORKSHOP), f"SN{steps}"
        run = on_record(world, ledger, PRESSING, steps=steps, subject=subject)
        if audited(ledger.path.parent, run).report:
            break
        if steps % 3 == 0:  # and dies again
            again = on_record(
                restarted(world), ledger, PRESSING, steps=steps // 2, subject=subject, resume=run
            )
            if audited(ledger.path.parent, again).report:
                continue
        result = resume(world, ledger, PRESSING, subject=subject)
        pressed = [world.commands.count((control, "down")) for control in ("press", "tap")]
        assert pressed == [1, 1] if result["verdict"] == "verified" else max(pressed) <= 1
        assert result["verdict"] == "verified" or "interrupted" in result["reason"], result[
            "reason"
        ]
        verdicts.append(result["verdict"])
    assert verdicts[0] == verdicts[-1] == "verified" and {*verdicts} == {"verified", "inconclusive"}


def test_what_can_be_read_again_is_and_the_rest_shows_where_it_came_from(ledger):
    world = VirtualWorld(WORKSHOP)
    run = killed_once(world, ledger, PRESSING, under_load(world))
    world.truth = regulator(reference=4.5)
    result = resume(world, ledger, PRESSING)
    assert (result["verdict"], result["resumes"]) == ("refuted", run)
    assert "load_current = 0 A" in result.claim("rail")["reason"]
    sources = {(seen["quantity"], seen["source_run"]) for seen in result["evidence"]}
    assert sources >= {("strokes", run), ("vout", "")} and ("vout", run) not in sources


def test_a_gate_must_pass_again_before_anything_is_powered(ledger):
    world = VirtualWorld(WORKSHOP)
    killed_once(world, ledger, PRESSING, under_load(world))
    world.truth, before = regulator(leak=1), len(world.commands)
    assert resume(world, ledger, PRESSING)["verdict"] == "inconclusive"
    assert ("supply_voltage", 9) not in world.commands[before:]
    world.truth = regulator()
    assert resume(world, ledger, PRESSING)["verdict"] == "verified"
    assert world.commands.count(("press", "down")) == 1


def test_samples_of_the_interrupted_run_do_not_answer_for_new_ones(ledger):
    task = PRESSING.replace("rail: {", "rail: {for: 30 ms, ")
    world = VirtualWorld(WORKSHOP)
    killed_once(world, ledger, task, under_load(world))
    world.truth = regulator(reference=3)
    assert resume(world, ledger, task)["verdict"] == "refuted"

    task = PRESSING.replace("gate: true,", "gate: true, for: 30 ms,")
    world = VirtualWorld(WORKSHOP)
    killed_once(world, ledger, task, under_load(world))
    world.truth, before = regulator(leak=1), len(world.commands)
    assert "no longer passes" in resume(world, ledger, task)["reason"]
    assert ("supply_voltage", 9) not in world.commands[before:]


@pytest.mark.parametrize(
    ("truth", "verdict", "reason"),
    [
        (regulator(), "inconclusive", "made safe in between"),
        (regulator(reference=3), "refuted", "vout = 3 V"),
        (lambda world: regulator(reference=3)(world) | {"strokes": 1}, "inconclusive", "no longer"),
    ],
    ids=["good", "bad", "the action was undone"],
)
def test_a_power_cycle_that_was_not_written_proves_no_pass(ledger, truth, verdict, reason):
    task, world = PRESSING.replace("order: any", ""), VirtualWorld(WORKSHOP)
    killed_once(world, ledger, task, under_load(world))
    world.truth = truth
    result = resume(world, ledger, task)
    assert result["verdict"] == verdict and reason in result["reason"]


def test_the_written_order_is_resumed_in_full_behind_an_action_in_the_safe_state(ledger):
    task = """claims:
  pressed: {do: {press: down}, check: strokes == before(strokes) + 1}
  rail: {given: {supply_voltage: 9 V, supply_output: on, load_current: 1 A}, check: vout > 4 V}"""
    world = VirtualWorld(WORKSHOP)
    killed_once(world, ledger, task, under_load(world))
    assert resume(world, ledger, task)["verdict"] == "verified"
    assert world.commands.count(("press", "down")) == 1


def test_a_failure_is_not_tested_away_and_its_diagnosis_goes_on(ledger):
    world = VirtualWorld(truth=regulator(lead=3))
    killed_once(world, ledger, REGULATOR, lambda: world.count("supply.supply_mode"))
    assert resume(world, ledger, REGULATOR).causes == [("enough headroom", False)]
    world = VirtualWorld(truth=regulator(lead=3))
    killed_once(world, ledger, REGULATOR, lambda: world.count("supply.supply_mode"))
    world.truth = regulator()
    assert resume(world, ledger, REGULATOR)["verdict"] == "refuted"


def test_a_reading_that_keeps_is_not_taken_again(ledger, monkeypatch):
    world = VirtualWorld(WORKSHOP.replace("LM2940]", "LM2940], keeps: 1 h"))
    task = (
        POWERED
        + "claims: {a: part == LM7805, b: {after: a, given: {load_current: 1 A}, check: vout > 4 V}}"
    )
    run = killed_once(world, ledger, task, under_load(world))
    now = time.time()
    monkeypatch.setattr("time.time", lambda: now + 60)
    assert resume(world, ledger, task)["evidence"][0]["source_run"] == run
    assert world.count("fixture.part") == 1


def test_what_cannot_be_continued_is_refused_with_the_reason(ledger):
    world = VirtualWorld(WORKSHOP)
    run = killed_once(world, ledger, PRESSING, under_load(world), subject="A")

    def refusal(text=PRESSING, rig=WORKSHOP, **options):
        with pytest.raises(InputError) as caught:
            on_record(VirtualWorld(rig), ledger, text, **{"resume": run, "subject": "A"} | options)
        return str(caught.value)

    assert "task has changed" in refusal(PRESSING.replace("20 mV", "2 V"))
    assert "its subject was A" in refusal(subject="B")
    assert "no run of this task" in refusal(subject="B", resume="last")
    assert "meter is not the device" in refusal(
        rig=WORKSHOP.replace("accuracy: 1 mV", "accuracy: 1 uV")
    )
    done = resume(world, ledger, PRESSING, subject="A")["run"]
    assert f"{done} has continued it" in refusal()
    assert "it is verified" in refusal(resume=done)

    world = VirtualWorld(WORKSHOP)
    run = killed_once(world, ledger, PRESSING, under_load(world), subject="A")
    other = on_record(VirtualWorld(WORKSHOP), ledger, REGULATOR, subject="A")
    assert f"{other} has worked on the same bench" in refusal()


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGINT])
def test_the_command_continues_a_run_that_was_killed(lab, death):
    task = lab.write(
        "task.yaml",
        POWERED
        + """order: any\nclaims:
          pulse: {do: {load_current: 0.25 A, for: 10 ms}, check: vout > 4 V}
          loaded: {given: {load_current: 1 A}, check: vout > 4 V}""",
    )
    stalled = lab.stall_under_load()
    process = lab.start("--accept", "simulated", task=task)
    eventually(stalled.is_set)
    process.send_signal(death)
    process.communicate()
    eventually(lab.is_safe)
    lab.tamper = lambda name, line, reply: reply
    status, result = lab.run("--accept", "simulated", "--resume", task=task)
    assert (status, lab.commands.count(("load", "CURR 0.250"))) == (0, 1) and result["resumes"]
    assert audited(lab.store, result["run"]).holds


def test_a_failure_behind_a_path_that_cannot_be_retraced_is_no_verdict(ledger):
    kick = "  kick: {given: {supply_voltage: 12 V}, check: vout > 4 V}\n  first:"
    task, world = (
        PRESSING.replace("order: any", "").replace("  first:", kick),
        VirtualWorld(WORKSHOP),
    )
    killed_once(world, ledger, task, under_load(world))
    world.truth, before = regulator(reference=3), len(world.commands)
    result = resume(world, ledger, task)
    assert result["verdict"] == "inconclusive" and "made safe in between" in result["reason"]
    assert ("supply_voltage", 9) not in world.commands[before:]


def test_a_failure_that_is_taken_over_is_diagnosed_behind_the_later_claims(ledger):
    task = """given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on}
patterns: []
claims:
  rail:
    check: vout > 6 V
    assumes: {more helps: {given: {supply_voltage: 12 V}, check: vout > 6 V}}
  loaded: {given: {load_current: 1 A}, check: vout > 4 V}"""
    world = VirtualWorld(WORKSHOP)
    killed_once(world, ledger, task, under_load(world), settle_all=True)
    assert resume(world, ledger, task, settle_all=True).causes == [("more helps", False)]
