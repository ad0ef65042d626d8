"""The `cognizer` fixture, in a suite of a user's."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bags import message, write_bag
from conftest import TASK

from cognizer_ros import Session
from cognizer_ros.testing import Verdicts

SUITE = """
import sys

OPTIONS = {"bag": "drive", "store": "my store"}

def test_nothing_is_loaded_unasked():
    assert not {"rclpy", "pydantic", "numpy", "rich", "cognizer_ros.api"} & {*sys.modules}

def test_verified(cognizer):
    assert cognizer.assert_verified("t.yaml", "r.yaml", params={"most": 9}, **OPTIONS)["safe"]

def test_refuted(cognizer):
    cognizer.assert_refuted("t.yaml", "r.yaml", claim="slow", cause="gentle", **OPTIONS)

def test_not_verified(cognizer):
    cognizer.assert_verified("t.yaml", "r.yaml", **OPTIONS)

def test_another_claim(cognizer):
    cognizer.assert_refuted("t.yaml", "r.yaml", claim="fast", **OPTIONS)

def test_another_cause(cognizer):
    cognizer.assert_refuted("t.yaml", "r.yaml", cause="slow", **OPTIONS)

def test_inconclusive_is_not_verified(cognizer):
    cognizer.assert_verified("t.yaml", "r.yaml", params={"most": 9}, accept="measured", **OPTIONS)

def test_inconclusive_is_not_refuted(cognizer):
    cognizer.assert_refuted("t.yaml", "r.yaml", accept="measured", **OPTIONS)

def test_bad_input(cognizer):
    cognizer.assert_refuted("none.yaml", "r.yaml", **OPTIONS)
"""


def test_only_the_verdict_that_was_asserted_passes(tmp_path):
    write_bag(tmp_path / "drive", "mcap", [(0, "/v", message("std_msgs/Float64", {"data": 5}))])
    (tmp_path / "r.yaml").write_text(
        "devices: {base: {driver: ros, observe: {v: {topic: v, field: data}}}}"
    )
    (tmp_path / "t.yaml").write_text(
        "params: {most: 1}\nclaims: {slow: {check: v < most, assumes: {gentle: v < 2}}}"
    )
    (tmp_path / "test_robot.py").write_text(SUITE)
    command = [
        Path(sys.executable).with_name("pytest"),
        "-p",
        "cognizer_ros.pytest_plugin",
        "--junit-xml=out.xml",
    ]
    command += ["-p", "no:launch_testing", "-p", "no:launch_ros"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    cases = {
        case.get("name"): case for case in ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    }
    passed = [name for name, case in cases.items() if case.find("failure") is None]
    assert (len(cases), passed) == (
        9,
        ["test_nothing_is_loaded_unasked", "test_verified", "test_refuted"],
    ), done.stdout
    told = cases["test_not_verified"].find("failure").text
    run = cases["test_not_verified"].find("properties/property").get("value")
    assert "expected verified, but the run was refuted" in told and "base.v = 5 breaks" in told
    assert f"cognizer report {run} --store 'my store'" in told and "testing.py" not in told


def test_a_bench_that_was_not_confirmed_safe_fails_whatever_was_asserted(lab):
    def die(name, line, reply):
        if name == "load" and line == "CURR 1.000":
            lab.bench.instruments["supply"].unplug()
        return reply

    options = {"accept": "simulated", "store": lab.store}
    with Session(lab.bench.rig) as bench:
        Verdicts().assert_verified(lab.write("t.yaml", "check: iin < 5 mA"), bench, **options)
        lab.tamper = die
        with pytest.raises(AssertionError, match="expected the safe state to be confirmed"):
            Verdicts().assert_refuted(TASK, bench, **options)
