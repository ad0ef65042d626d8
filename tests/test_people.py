"""People and the production line: through a terminal, a pipe, a ROS action and Python."""

import json
import os
import select
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from cognizer_ros.action import Ask
from conftest import COGNIZER, SIMULATED, eventually
from rclpy.action import ActionServer
from rclpy.node import Node

import cognizer_ros
from cognizer_ros.nodes.spinning import spinning
from cognizer_ros.store.ledger import FILE_NAME

RIG = """
devices:
  operator:
    driver: person
    observe:
      led: {ask: Is the LED green?, choices: [yes, no]}
      gap: {ask: How wide is the gap?, unit: mm, accuracy: 0.1 mm, range: [0 mm, 50 mm]}
"""


def files(lab, check="led == yes", rig=RIG):
    return lab.write("people.yaml", rig), lab.write("task.yaml", f"patterns: []\ncheck: {check}")


def piped(lab, typed, *arguments):
    process = lab.spawn(
        [COGNIZER, "run", *arguments, "--json", "--store", lab.store], stdin=subprocess.PIPE
    )
    out, lab.stderr = process.communicate(typed)
    return process.returncode, [*map(json.loads, out.splitlines())]


def test_an_answer_is_attested_priced_and_asked_again_until_it_makes_sense(lab):
    rig, task = files(lab, "gap within 1 mm of 12 mm")
    status, (result,) = piped(lab, "\n12,5\n12 V\n125\n1.25 cm\n", task, "--rig", rig)
    (seen,) = result["evidence"]
    assert (status, seen["value"], seen["high"], seen["standing"]) == (0, 12.5, 12.6, "attested")
    assert lab.stderr.count("How wide is the gap? [mm]") == 4 and "decimal point" in lab.stderr
    assert result["decisions"][0]["options"][0]["price_s"] >= 5


@pytest.mark.parametrize(("typed", "status", "claim"), [("N\n", 1, "failed"), ("", 3, "not_run")])
def test_a_no_refutes_and_silence_does_not(lab, typed, status, claim):
    rig, task = files(lab)
    found, (result,) = piped(lab, typed, task, "--rig", rig)
    assert (found, result["claims"][0]["status"]) == (status, claim)


def test_a_question_is_withdrawn_when_its_time_is_up(lab):
    rig, task = files(lab, rig=RIG.replace("person", "person\n    timeout: 3 s"))
    withdrawn = []
    result = cognizer_ros.solve(
        task, rig, store=lab.store, ask=lambda _, is_over: withdrawn.append(eventually(is_over))
    )
    assert (result["claims"][0]["status"], "nobody answered" in result["reason"]) == (
        "not_run",
        True,
    )
    eventually(lambda: withdrawn)


def test_what_was_typed_ahead_at_a_terminal_answers_nothing(lab):
    rig, task = files(lab)
    keys, terminal = os.openpty()
    os.write(keys, b"yes\n")
    process = lab.spawn([COGNIZER, "run", task, "--rig", rig], stdin=terminal, stderr=terminal)
    shown = b""
    while b"green? [yes/no]" not in shown:
        assert select.select([keys], [], [], 60)[0]
        shown += os.read(keys, 4096)
    os.write(keys, b"no\n")
    while process.poll() is None:
        if select.select([keys], [], [], 0.05)[0]:
            os.read(keys, 4096)
    assert process.returncode == 1 and "operator.led = no" in process.stdout.read()


def test_a_screen_of_ones_own_serves_the_action_and_so_does_attend(lab, contexts):
    rig, task = files(lab)
    lab.up(rig=rig)
    asked = []

    def answer(goal):
        asked.append((goal.request.text, goal.request.choices))
        goal.succeed()
        return Ask.Result(answer="no")

    def verdict():
        result = session.solve(task, store=lab.store)
        return result["verdict"] != "inconclusive" and result["verdict"]

    with cognizer_ros.Session(namespace=lab.namespace) as session:
        assert "nobody attends" in session.solve(task, store=lab.store)["reason"]
        node = Node("screen", namespace=lab.namespace, context=contexts[0])
        ActionServer(node, Ask, "ask", answer)
        with spinning(node):
            assert eventually(verdict) == "refuted"
        assert asked == [("Is the LED green?", ["yes", "no"])]
        attendant = lab.spawn(
            [COGNIZER, "attend", "--namespace", lab.namespace], stdin=subprocess.PIPE
        )
        print("y", file=attendant.stdin, flush=True)
        assert eventually(verdict) == "verified"


def test_a_remedy_reaches_the_terminal_of_a_run_on_running_nodes(lab):
    lab.fit("lossy-lead")
    lab.up()
    given = (
        "given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}"
    )
    task = lab.write(
        "task.yaml",
        f"{given}\nclaims: {{fed: {{check: vin > 7 V, remedy: {{ask: Swap the lead.}}}}}}",
    )
    process = lab.start(
        "--json", "--repair", *SIMULATED, task=task, own_nodes=False, stdin=subprocess.PIPE
    )
    assert process.stderr.read(len("Swap the lead.")) == "Swap the lead." and lab.is_safe()
    lab.fit()
    out, _ = process.communicate("done\n")
    assert (process.returncode, json.loads(out)["repaired"]) == (0, True)


def test_a_loop_tests_each_serial_number_on_the_same_nodes_and_keeps_its_record(lab):
    rig, task = files(lab)
    hostile = "=SN'2\"; DROP TABLE runs; [b]"
    task.write_text("claims: {lit: {gate: true, check: led == yes}}\nrecord: gap")
    typed = f"SN1\r\nyes\n12\n\n{hostile}\nno\nbad\x1bserial\n"
    status, results = piped(lab, typed, task, "--rig", rig, "--loop", "--meta", "lot=42 a=b")
    assert [(r["subject"], r.get("verdict")) for r in results[:2]] == [
        ("SN1", "verified"),
        (hostile, "refuted"),
    ]
    assert "control character" in results[2]["error"]
    assert (status, "1 refuted, 1 not tested, 1 verified" in lab.stderr) == (1, True)
    with closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger:
        runs = ledger.execute(
            "SELECT subject, meta, devices FROM runs ORDER BY started_at"
        ).fetchall()
        kept = ledger.execute(
            "SELECT subject, name, value, unit FROM recorded JOIN runs ON run = id"
        )
        assert kept.fetchall() == [("SN1", "gap", 12, "mm")]
    assert [run[:2] for run in runs] == [(name, '{"lot": "42 a=b"}') for name in ("SN1", hostile)]
    assert len({json.loads(run[2])[0]["instance"] for run in runs}) == 1


def test_a_loop_outlasts_an_unplugged_instrument_and_ends_at_ctrl_c(lab):
    task = lab.write("task.yaml", "check: iin < 1 A")
    process = lab.start("--json", "--loop", *SIMULATED, task=task, stdin=subprocess.PIPE)

    def board(name):
        print(name, file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    assert board("A")["verdict"] == "verified"
    (supply := lab.bench.instruments["supply"]).unplug()
    assert "does not exist" in board("B")["error"]
    lab.bench.instruments["supply"] = type(supply)(supply.port, supply.respond)
    assert board("C")["verdict"] == "verified"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 2


def test_a_loop_takes_no_further_board_once_the_bench_may_be_unsafe(lab):
    supply = lab.bench.instruments["supply"]
    lab.tamper = lambda name, line, reply: (
        supply.unplug() or reply if line == "MEAS:VOLT?" else reply
    )
    task = lab.write(
        "task.yaml", "given: {supply_voltage: 9 V, supply_output: on}\ncheck: vout > 1 V"
    )
    status, results = piped(lab, "A\nB\n", task, "--rig", lab.bench.rig, "--loop", *SIMULATED)
    assert (status, [result["subject"] for result in results]) == (4, ["A"])


@pytest.mark.parametrize("mishap", ["restart", "replug"])
def test_an_instrument_that_lost_its_settings_unseen_verifies_nothing(lab, mishap):
    """Only the load is read, and it reads well. The supply comes back before it is made safe."""
    lab.bench.rig.write_text(
        lab.bench.rig.read_text().replace("  supply:\n", "  supply:\n    banner: booted\n")
    )

    def during_the_reading(name, line, reply):
        if line == "MEAS:VOLT?":
            if mishap == "restart":
                supply.say(b"booted\n")
            else:
                supply.unplug()
                lab.bench.instruments["supply"] = type(supply)(supply.port, supply.respond)
        return reply

    supply, lab.tamper = lab.bench.instruments["supply"], during_the_reading
    task = lab.write(
        "task.yaml", "given: {supply_voltage: 9 V, supply_output: on}\ncheck: vout > 1 V"
    )
    status, result = lab.run(*SIMULATED, task=task)
    assert (status, result["safe"], "control of supply was lost" in result["reason"]) == (
        3,
        True,
        True,
    )
    assert lab.is_safe()
