"""The worked example, with ngspice as the circuit and faults put into its netlist."""

import os
import shutil
from contextlib import closing

import pytest
from virtual_world import CONFIG

import cognizer_ros
from cognizer_ros.sim.buck_bench import BuckBench

pytestmark = pytest.mark.skipif(
    not (shutil.which("ngspice") or os.environ.get("CI")), reason="ngspice is not on PATH"
)


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    """One bench and one session, on which board after board is tested."""
    store, asked_while_live = tmp_path_factory.mktemp("store"), []

    def operator(question, is_withdrawn):
        if "done" in question.choices:
            asked_while_live.append(bench.is_powered or bench.is_loaded)
        return bench.operator(question, is_withdrawn)

    def test(*faults, **options):
        bench.fit(faults)
        task, soak = CONFIG / "buck.task.yaml", {"soak": "3 s"}
        result = session.solve(task, accept="simulated", params=soak, store=store, **options)
        assert result["safe"] and not (bench.is_powered or bench.is_loaded or any(asked_while_live))
        assert not ohms_under_power
        return result

    with closing(BuckBench(seed=1)) as bench:
        ohms_under_power, meter = [], bench.instruments["meter"]
        respond = meter.respond

        def watched(text):
            if bench.function == "RES" and bench.is_powered:
                ohms_under_power.append(text)
            return respond(text)

        meter.respond = watched
        with cognizer_ros.Session(bench.rig, ask=operator) as session:
            yield test


def test_a_good_board_is_verified_and_its_figures_agree_with_the_circuit(line):
    result = line(subject="B-1")
    assert (result["verdict"], result["subject"]) == ("verified", "B-1"), result["reason"]
    recorded = {
        (each["name"], each["commanded"]["load_current"]): each for each in result["recorded"]
    }
    # By hand from the netlist: the divider less the trace, and the ripple current through the ESR.
    assert recorded["vout", "2 A"]["value"] == pytest.approx(1.23 * 4.07 - 0.02, abs=0.015)
    assert recorded["ripple", "2 A"]["value"] == pytest.approx(0.0085, rel=0.05)
    assert 85 < recorded["efficiency", "2 A"]["low"] < recorded["efficiency", "1 A"]["high"] < 92


@pytest.mark.parametrize(
    ("fault", "claim", "causes"),
    [
        ("shorted-input", "no short", ["input not shorted"]),
        ("shorted-output", "no short", ["output not shorted"]),
        ("open-lead", "starts up", ["power reaches the board"]),
        ("wrong-divider", "starts up", ["right divider"]),
        ("poor-rejection", "line regulation", ["loop holds its reference"]),
        ("cracked-trace", "load regulation", ["sound output trace"]),
        ("lossy-inductor", "efficiency", ["sound inductor"]),
        ("dry-capacitor", "ripple", []),
        ("no-heatsink", "thermal soak", ["heat gets away"]),
        ("dead-led", "power light", []),
    ],
)
def test_each_fault_is_refuted_with_its_cause(line, fault, claim, causes):
    result = line(fault)
    failed = [c["name"] for c in result["claims"] if c["status"] == "failed" and not c["parent"]]
    assert (result["verdict"], failed) == ("refuted", [claim]), result["reason"]
    assert [cause["claim"] for cause in result["causes"]] == causes
    if claim == "no short":
        assert {each["commanded"]["supply_output"] for each in result["evidence"]} == {"off"}


def test_an_operator_reseats_the_lead_with_the_power_off(line):
    result = line("open-lead", repair=True)
    assert (result["verdict"], result["causes"][0]["confirmed"]) == ("verified", True)
    assert result["repairs"][0]["settings"] == {"ask": "Reseat the input lead."}
