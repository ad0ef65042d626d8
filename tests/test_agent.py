"""The checking agent, with a scripted model and the real sandbox."""

import json
import sqlite3
from contextlib import closing

import pytest
from conftest import KEY
from far_ends import FOREVER
from scripted_model import Hang

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.models.choice import Model
from cognizer_ros.store.ledger import FILE_NAME

RIG = "devices: {reviewer: {driver: agent, candidate: ceil.py, observe: {tests: {requirement: ceil_div rounds up and rejects d <= 0}}}}"
WRONG = "from math import ceil\ndef ceil_div(n, d):\n    if d <= 0: raise ValueError\n    return n // d\n"
RIGHT = WRONG.replace("n // d", "-(-n // d)")
CASES = """import json, math
cases = [dict(function="ceil_div", arguments=[n, 2], returns=math.ceil(n / 2)) for n in NUMBERS]
print(json.dumps([*cases, dict(function="ceil_div", arguments=[1, 0], raises="ValueError")]))"""
THOROUGH, EVEN_ONLY = CASES.replace("NUMBERS", "range(9)"), CASES.replace("NUMBERS", "[2, 4]")
MENDING = f"open('ceil.py', 'w').write({RIGHT!r})\n{THOROUGH}"


def turns(*scripts, verdict, confidence=0.5):
    replies = [("test", script) for script in scripts] + [(verdict, "")]
    return [
        {"action": action, "script": script, "confidence": confidence} for action, script in replies
    ]


@pytest.mark.parametrize(
    ("code", "verdict", "status"), [(WRONG, "failed", 1), (RIGHT, "passed", 0)]
)
def test_its_own_tests_settle_a_claim_whatever_its_confidence(lab, model, code, verdict, status):
    lab.write("ceil.py", code)
    model.script["check"] = turns("oops(", THOROUGH, verdict=verdict, confidence=0.01)
    task = lab.write("task.yaml", "standing: executed\ncheck: tests == passed")
    found, result = lab.finish(lab.run_rig(lab.write("rig.yaml", RIG), task, *model.options))
    (seen,) = result["evidence"]
    note = (
        "ceil_div(1, 2) returns 0, and 1 was expected"
        if status
        else "all 10 of the agent's own cases"
    )
    assert (found, seen["standing"], seen["note"]) == (status, "executed", note)
    assert "SyntaxError" in model.requests[1][1]["messages"][1]["content"] and seen["at_s"] >= 0.3
    with closing(sqlite3.connect(lab.store / FILE_NAME)) as ledger:
        ((raw,),) = ledger.execute("SELECT raw FROM readings")
    assert json.loads(json.loads(raw)["replies"][-1])["confidence"] == 0.01


def agent(lab, model, code=WRONG):
    lab.write("ceil.py", code)
    driver = read_rig(Document(str(lab.folder / "rig.yaml"), RIG)).drivers["reviewer"]
    driver.complete = Model("scripted", f"{model.url}/v1").connect()
    driver.open(FOREVER)
    return driver


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        (turns(verdict="passed", confidence=1), "ran no test"),
        (turns("print('[{\"returns\": 4}]\\nall 99 passed')", verdict="passed"), "ran no test"),
        (
            turns(
                'print(\'[{"function": "ceil", "arguments": [3.5], "returns": 4}]\')',
                verdict="passed",
            ),
            "ran no test",
        ),
        (turns(THOROUGH, verdict="passed"), "but ceil_div"),
        (turns(THOROUGH, EVEN_ONLY, verdict="passed"), "but ceil_div"),
        (turns(EVEN_ONLY, verdict="failed"), "every test passed"),
        (turns(MENDING, verdict="passed"), "void, since ceil.py changed"),
        (turns(MENDING + "\nexit(1)", EVEN_ONLY, verdict="passed"), "void"),
        (turns(EVEN_ONLY, verdict="test"), "had not concluded"),
        (["passed"], "unusable"),
    ],
)
def test_a_verdict_that_its_transcript_does_not_bear_out_gives_no_value(
    lab, model, replies, reason
):
    model.script["check"] = [*replies]
    with pytest.raises(RefusedError, match=reason) as refused:
        agent(lab, model).read("tests", FOREVER)
    assert refused.value.tokens and (lab.folder / "ceil.py").read_text() == WRONG


def test_its_script_sees_no_key_and_a_silent_model_is_hung_up_on(lab, model):
    model.script["check"] = [*turns("import os; print(os.environ)", verdict="")[:1], Hang]
    with pytest.raises(RefusedError, match="time allowed") as refused:
        agent(lab, model).read("tests", FOREVER.within(4))
    assert b"LANG" in refused.value.raw and KEY.encode() not in refused.value.raw
    assert model.hung_up.wait(30)


def test_without_a_model_it_is_refused(lab):
    lab.write("ceil.py", RIGHT)
    task = lab.write("task.yaml", "check: tests == passed")
    status, result = lab.finish(lab.run_rig(lab.write("rig.yaml", RIG), task))
    assert (status, "needs a model" in result["error"]) == (2, True)
