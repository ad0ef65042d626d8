"""`cognizer run` and `solve()`: separate processes, real rclpy nodes, real bytes on ptys."""

import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest
from conftest import COGNIZER, SIMULATED, TASK

import cognizer_ros


def statuses(result):
    return {claim["name"]: claim["status"] for claim in result["claims"]}


def test_a_healthy_board_is_verified_without_the_precise_meter(lab):
    lab.pass_for_real()
    status, result = lab.run()
    assert (status, result["verdict"], result["standing"]) == (0, "verified", "measured")
    assert result["claims"][1]["limits"] == [
        {"quantity": "vout", "low": 4.9, "high": 5.1, "unit": "V"}
    ]
    to_meter = [line for name, line in lab.heard if name == "meter" and line != "*IDN?"]
    assert to_meter == ["ROUT:OPEN:ALL"]  # a route that was left closed must not be powered
    assert lab.is_safe() and result["safe"]


def test_a_lossy_lead_is_refuted_with_its_cause(lab):
    lab.fit("lossy-lead")
    status, result = lab.run(*SIMULATED)
    assert (status, result["verdict"]) == (1, "refuted")
    assert [(c["claim"], c["confirmed"]) for c in result["causes"]] == [("enough headroom", False)]
    assert ("supply", "VOLT 12") not in lab.commands
    assert lab.is_safe()


def test_a_fault_that_no_assumption_explains_is_left_to_the_patterns(lab):
    lab.fit("drifted-reference")
    status, result = lab.run(*SIMULATED, "--repair")
    assert (status, result["repairs"]) == (1, []) and "drifted" in result["causes"][0]["meaning"]
    status, result = lab.run(
        *SIMULATED, task=lab.write("t.yaml", TASK.read_text() + "patterns: []")
    )
    assert (status, result["causes"]) == (1, [])


def test_a_repair_confirms_the_cause(lab):
    lab.fit("lossy-lead")
    status, result = lab.run(*SIMULATED, "--repair")
    assert (status, result["verdict"], result["repaired"]) == (0, "verified", True)
    assert [(c["claim"], c["confirmed"]) for c in result["causes"]] == [("enough headroom", True)]
    assert result["repairs"][0]["settings"] == {"supply_voltage": "12 V"}
    assert lab.is_safe()


def test_the_precise_meter_is_asked_only_where_the_load_straddles(lab):
    lab.fit(output_resistance=0.085)  # 4.915 V at 1 A
    status, result = lab.run(*SIMULATED)
    precise = [
        e["commanded"]["load_current"] for e in result["evidence"] if "meter" in e["channel"]
    ]
    assert status == 0
    assert "1 A" in precise and "0 A" not in precise


def test_an_unaffordable_reading_leaves_the_claim_open_with_its_price(lab):
    lab.fit(reference=5.07)
    rig = lab.bench.rig
    rig.write_text(rig.read_text().replace("{probe: output}", "{probe: output}, price: 90 s"))
    status, result = lab.run(*SIMULATED)
    rail = result["claims"][1]
    assert (status, rail["status"], rail["argued"]) == (3, "inconclusive", True)
    assert rail["cost_s"] > 90 and "argument stood in for measurement" in rail["reason"]
    assert ("meter", "ROUT:CLOS (@2)") not in lab.commands


def test_a_budget_too_small_to_act_touches_nothing(lab):
    status, result = lab.run(*SIMULATED, "--budget", "50ms")
    assert (status, result["evidence"], lab.commands) == (3, [], [])
    gate, rail = (claim["cost_s"] for claim in result["claims"][:2])
    assert 0.05 < gate < rail < result["cost_s"] < gate + rail


def test_simulated_evidence_is_refused_by_default(lab):
    assert "simulated" not in lab.bench.rig.read_text()
    status, result = lab.run()
    assert (status, result["verdict"], result["standing"]) == (3, "inconclusive", "simulated")
    assert [e["quantity"] for e in result["evidence"]] == ["iin"]


def test_behind_a_failed_gate_full_power_is_never_applied(lab):
    lab.fit("short")
    status, result = lab.run(*SIMULATED, "--all")
    assert (status, statuses(result)) == (1, {"no short": "failed", "rail holds": "not_run"})
    assert not {"VOLT 9", "CURR 1.5", "CURR 0.500"} & {line for _, line in lab.commands}
    assert lab.is_safe()


def test_bad_input_exits_2_before_any_device_is_touched(lab):
    task = lab.folder / "task.yaml"
    task.write_text(TASK.read_text().replace("of 5 V", "of 5 A"))
    status, result = lab.run(task=task)
    assert (status, lab.heard) == (2, [])
    assert result == {"error": lab.stderr.strip()}
    assert lab.stderr.startswith(f"{task}:13: claim 'rail holds': compares vout (V) with 5 A.")


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("missing", "does not exist"),
        ("swapped", "not 'PS-3005'. Are two cables swapped?"),
        ("mute", "did not answer *IDN?"),
    ],
)
def test_an_unusable_instrument_gives_a_reason_and_no_verdict(lab, trouble, reason):
    supply, load, _ = lab.bench.instruments.values()
    if trouble == "missing":
        supply.unplug()
    elif trouble == "swapped":
        supply.respond, load.respond = load.respond, supply.respond
    else:
        supply.respond = lambda line: None
    status, result = lab.run(*SIMULATED)
    assert (status, list(result), lab.commands) == (2, ["error"], [])
    assert "bench.rig.yaml:6: supply:" in lab.stderr and reason in lab.stderr


def test_garbage_from_the_quick_channel_falls_back_to_the_meter_and_is_kept(lab):
    garble = ("load", "MEAS:VOLT?")
    lab.tamper = lambda name, line, reply: b"4.\xff9\n" if (name, line) == garble else reply
    status, result = lab.run(*SIMULATED)
    assert status == 0
    assert {e["channel"] for e in result["evidence"] if e["quantity"] == "vout"} == {"meter.vout"}
    with closing(sqlite3.connect(lab.store / "ledger.sqlite")) as ledger:
        query = "SELECT DISTINCT value, raw FROM readings WHERE refusal LIKE 'garbled%'"
        assert ledger.execute(query).fetchall() == [(None, b"4.\xff9\n")]


def test_solve_returns_what_json_prints(lab):
    def shape(value):
        if isinstance(value, dict):
            return {
                k: shape(v) for k, v in value.items() if k not in ("run", "reason", "decisions")
            }
        return (
            [*map(shape, value)] if isinstance(value, list) else isinstance(value, float) or value
        )

    lab.fit("short")
    returned = cognizer_ros.solve(TASK, lab.bench.rig, accept="simulated", store=lab.folder / "own")
    assert returned["verdict"] == "refuted"
    assert shape(returned) == shape(lab.run(*SIMULATED)[1])
    with pytest.raises(cognizer_ros.InputError, match="budget"):
        cognizer_ros.solve(TASK, lab.bench.rig, budget=-1)


PLUGIN = """
from decimal import Decimal
from cognizer_ros.drivers.base import Identity, Sample
from cognizer_ros.files.device_schema import DeviceSection

class FileSection(DeviceSection):
    path: str

    def make_driver(self, description):
        return FileDriver(self.path)

class FileDriver:
    def __init__(self, path):
        self.path = path

    def open(self, deadline):
        return Identity(self.path)

    def read(self, quantity, deadline):
        raw = open(self.path, "rb").read()
        return Sample(Decimal(raw.decode()), raw)
"""


def test_a_driver_plugs_in_through_an_entry_point(lab):
    files = {
        "plugin.py": PLUGIN,
        "plugin-1.dist-info/METADATA": "Name: plugin\nVersion: 1",
        "plugin-1.dist-info/entry_points.txt": "[cognizer_ros.drivers]\nfile = plugin:FileSection",
        "sensor": "21.5",
        "task.yaml": "check: room < 20 degC",
    }
    for name, text in files.items():
        (lab.folder / name).parent.mkdir(exist_ok=True)
        (lab.folder / name).write_text(text)
    lab.bench.rig.write_text(
        "devices: {f: {driver: file, path: sensor, observe: {room: {unit: degC}}}}"
    )
    path = os.pathsep.join(filter(None, [str(lab.folder), os.getenv("PYTHONPATH")]))
    status, result = lab.run(task="task.yaml", env=os.environ | {"PYTHONPATH": path})
    assert (status, result["evidence"][0]["value"]) == (1, 21.5)


def test_check_validates_and_touches_nothing(lab):
    def check(*files):
        return subprocess.run([COGNIZER, "check", *files], capture_output=True, text=True)

    typo = lab.folder / "typo.yaml"
    typo.write_text(TASK.read_text().replace("vin >=", "vim >="))
    assert check(TASK, "--rig", lab.bench.rig).returncode == 0
    assert "pass --rig" in check(typo).stdout
    refused = check(typo, lab.bench.rig)
    assert (refused.returncode, lab.heard) == (2, [])
    assert "typo.yaml:18:" in refused.stderr and "Did you mean 'vin'?" in refused.stderr


def test_the_demo_tells_the_whole_story(lab):
    demo = lab.spawn([COGNIZER, "demo"])
    out, _ = demo.communicate()
    assert demo.returncode == 0
    position = out.index("verified after repair (simulated)")
    for step in ("✗ rail holds", "✗ enough headroom", "remedy: supply_voltage = 12 V"):
        position = out.index(step, position)
    assert "✓ rail holds, checked again" in out[position:]


def test_a_terminal_shows_the_tree_live_and_users_text_stays_text(lab):
    task = lab.folder / "task.yaml"
    task.write_text(TASK.read_text().replace("no short:", '"[red]no short[/]":'))
    far, near = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    process = lab.start(*SIMULATED, task=task, stdout=near, stderr=near, env=env)
    os.close(near)
    screen = b""
    with suppress(OSError):
        while data := os.read(far, 65536):
            screen += data
    os.close(far)
    live, _, final = screen.decode().partition("verified (simulated)")
    assert process.wait() == 0
    assert "s left of 20 s" in live and "rail holds" in live
    assert "[red]no short[/]" in final
