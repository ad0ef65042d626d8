"""The mock rover, used as a robot would be: scanned, checked, shared and watched."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from conftest import COGNIZER, SIMULATED, eventually
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist
from sensor_msgs.msg import BatteryState, JointState, LaserScan
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from virtual_world import CONFIG

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task

RIG, PREFLIGHT = CONFIG / "rover.rig.yaml", CONFIG / "preflight.task.yaml"


def finished(process):
    out, errors = process.communicate()
    return process.returncode, out + errors


def test_the_demo_names_a_dead_lidar(lab):
    status, result = lab.finish(
        lab.spawn([COGNIZER, "demo", "rover", "--fault=dead-lidar", "--json"])
    )
    assert status == 1 and result["reason"].startswith("lidar alive: base.scan_rate = 0 Hz")
    assert [cause["claim"] for cause in result["causes"]] == ["its publisher sends something"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("fixed-box", "nothing close ahead"), ("ice", "body follows the wheels")]
)
def test_patterns_say_why_it_will_not_move_where_the_task_assumes_nothing(lab, fault, cause):
    lab.mock("rover", fault)
    do = "do: {speed: 0.15 m/s, for: 2 s, until: abs(push_force) > 15 N}, repeatable: true"
    task = lab.write(
        "t.yaml", f"claims: {{moves: {{{do}, check: behind - before(behind) >= 20 cm}}}}"
    )
    status, result = lab.finish(lab.run_rig(RIG, task, *SIMULATED))
    assert (status, [each["claim"] for each in result["causes"]]) == (1, [cause]), result["reason"]


def test_two_robots_in_two_namespaces_see_only_their_own_devices(lab, robot):
    other = f"{lab.namespace}_2"
    lab.mock("rover"), lab.mock("rover", "flat-battery", namespace=other)
    lab.up(rig=RIG), lab.up(rig=RIG, namespace=other)
    reports = robot.subscribe(DiagnosticArray, "/diagnostics")
    commands = robot.subscribe(Twist, f"/{other}/cmd_vel")
    runs = [
        lab.spawn([COGNIZER, "run", PREFLIGHT, "--namespace", name, "--json", *SIMULATED])
        for name in (lab.namespace, other)
    ]
    (status, _), (other_status, result) = map(lab.finish, runs)
    assert (status, other_status, result["reason"][:8]) == (0, 1, "charged:")
    assert not any(twist.linear.x for twist in commands)

    def latest():
        entries = (entry for report in list(reports) for entry in report.status)
        return {entry.name: (entry.level, entry.message.partition(":")[0]) for entry in entries}

    expected = {
        f"cognizer: /{lab.namespace}/solver": (DiagnosticStatus.OK, "verified"),
        f"cognizer: /{other}/solver": (DiagnosticStatus.ERROR, "refuted"),
    }
    eventually(lambda: latest() == expected)


def test_a_simulation_does_not_start_where_a_robot_takes_commands(lab, robot):
    robot.subscribe(Twist, "cmd_vel")
    status, said = finished(lab.spawn([COGNIZER, "mock", "rover", "--namespace", lab.namespace]))
    assert status == 2 and "a robot already obeys" in said


def test_a_behaviour_tree_goes_on_only_after_verified(lab):
    pytest.importorskip("py_trees")
    lab.mock("rover"), lab.up(rig=RIG)
    tree = [sys.executable, Path(__file__).parents[1] / "examples/leave_dock.py", PREFLIGHT]
    status, said = finished(lab.spawn([*tree, "--namespace", lab.namespace]))
    assert status == 1 and "inconclusive" in said and "leave the dock [-]" in said, said
    status, said = finished(lab.spawn([*tree, "--namespace", lab.namespace, *SIMULATED]))
    assert status == 0 and "leave the dock [o]" in said, said


def scan(lab, *options):
    return finished(
        lab.spawn([COGNIZER, "scan", "--namespace", lab.namespace, "--listen=1.5s", *options])
    )


def test_scan_gives_a_first_verdict_in_two_commands_and_its_controls_work_once_enabled(lab):
    lab.mock("rover")
    status, said = scan(lab)
    assert status == 0, said
    rig = (lab.folder / "robot.rig.yaml").read_text()
    assert not read_rig(Document("rig", rig)).rig.controls
    status, result = lab.finish(lab.spawn([COGNIZER, *said.splitlines()[-1].split()[1:], "--json"]))
    assert (status, result.get("standing")) == (0, "simulated"), result.get("reason", result)
    assert {"scan is alive", "camera/image_raw is not dark"} <= {
        c["name"] for c in result["claims"]
    }

    assert scan(lab)[0] == 2 and (lab.folder / "robot.rig.yaml").read_text() == rig
    enabled = lab.write("enabled.yaml", rig.replace("# act:", "act:").replace("    #   ", "      "))
    task = "claims: {turns: {do: {turn: 0.3 rad/s, for: 1 s}, check: imu_turn == 0 rad/s and odom_yaw > 10 deg}}"
    status, result = lab.finish(lab.run_rig(enabled, lab.write("task.yaml", task), *SIMULATED))
    assert status == 0, result["reason"]


def test_scan_only_listens_and_writes_down_what_is_wrong(lab, robot):
    odd = 'arm: "left", #2}\nbudget: 0 s'
    commands, calls = robot.subscribe(Twist, "cmd_vel"), []
    robot.node.create_service(Trigger, "home", lambda _, response: calls.append(1) or response)
    robot.node.create_publisher(LaserScan, "scan", 10)
    robot.publish("battery", BatteryState(voltage=12.0, percentage=87.0))
    robot.publish("and", Float64(data=1.0))
    robot.publish("joint_states", JointState(name=["null"], position=[1.0]))
    robot.publish("diagnostics", DiagnosticArray(status=[DiagnosticStatus(name=odd)]))
    status, said = scan(lab, "--out", "new/folder")
    assert status == 0, said
    rig, task = (
        Document.load(lab.folder / f"new/folder/{n}.yaml") for n in ("robot.rig", "health.task")
    )
    written = read_rig(rig).rig
    assert {"battery_voltage", "and_2", "null_position"} <= {*written.channels}
    assert "# battery_charge" in rig.text and "scale: 0.01" in rig.text and "# home:" in rig.text
    claims = {claim.name: claim.check.text for claim in read_task(task, written).claims}
    assert (
        claims["scan is alive"] == "scan_rate > 0 Hz" and " ".join(odd.split()) + " is ok" in claims
    )
    assert (commands, calls, robot.node.count_publishers("cmd_vel")) == ([], [], 0)


@pytest.mark.parametrize(
    ("section", "keys", "message"),
    [
        ("observe", "{topic: scan}", "does not say what to read"),
        ("observe", "{topic: scan, read: nearst}", "Did you mean 'nearest'"),
        ("observe", "{read: rate}", "needs 'topic'"),
        ("observe", "{topic: scan, read: rate, unit: m}", "a number in Hz"),
        ("observe", "{topic: scan, read: rate, sector: [0 deg, 9 deg]}", "'sector' means nothing"),
        ("observe", "{topic: scan, read: nearest, sector: [20 deg, -20 deg]}", "counter-clockwise"),
        ("observe", "{topic: scan, read: nearest, sector: [-20, 20]}", "needs a unit"),
        ("observe", "{topic: my scan, read: rate}", "not a ROS name"),
        ("observe", "{topic: a, field: 'x; y'}", "not a field"),
        ("observe", "{topic: a, feild: x}", "Did you mean 'field'"),
        ("observe", "{topic: a, field: x, stamps: never}", "'header' or 'receipt'"),
        ("observe", "{joint: a, field: torque}", "no 'torque'"),
        ("observe", "{topic: a, read: mean, region: [9, 0, 5, 5]}", "left, top, right, bottom"),
        ("observe", "{topic: a, read: colour, colour: mauve}", "unknown colour"),
        ("observe", "{topic: a, read: marker, marker: 1, field: z}", "needs 'size'"),
        (
            "observe",
            "{topic: a, read: marker, marker: 1, dictionary: x}",
            "not a marker dictionary",
        ),
        ("act", "{topic: a, field: x, range: [0, 1], safe: 0, rate: 5 Hz}", "no 'max_time'"),
        (
            "act",
            "{topic: a, field: x, unit: m/s, range: [0 m/s, 1 m/s], safe: hold}",
            "left running",
        ),
        ("act", "{topic: a, range: [0, 1], safe: 0, max_time: 1 s}", "Add 'field'"),
        ("act", "{topic: a, service: b, field: x, safe: 0}", "one of 'topic'"),
        ("observe", "{topic: scan, read: nearest, frame: laser}", "Add 'sector'"),
        ("act", "{topic: a, field: pose.position.x, range: [0, 1], safe: hold}", "be cancelled"),
        ("act", "{service: a, with: {goal.pose.position.x: 1}}", "be cancelled"),
        (
            "act",
            "{topic: a, field: 'points[0].positions[0]', range: [0, 1], safe: hold}",
            "be cancelled",
        ),
        (
            "act",
            "{topic: a, type: geometry_msgs/Pose2D, field: x, range: [0, 1], safe: hold}",
            "be cancelled",
        ),
        ("act", "{action: a}", "no 'max_time'"),
        ("act", "{action: a, safe: hold, max_time: 1 s}", "always the safe value"),
    ],
)
def test_a_mistake_in_a_ros_rig_is_named_with_its_line(section, keys, message):
    text = f"devices:\n  base:\n    driver: ros\n    {section}:\n      q: {keys}\n"
    with pytest.raises(InputError, match=f"^rig.yaml:5: .*{message}"):
        read_rig(Document("rig.yaml", text))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("action: go, field: x", "action: go, field: y", "a y that nobody wrote"),
        ("service: go, field: x, safe: 0", "service: go, field: y, safe: 0", "nobody wrote"),
        ("topic: a, field: linear.x, safe: 0", "topic: a, field: twist.linear.x, safe: 0", "both set linear.x"),
        ("topic: a, field: x, with: {id: 1}, safe: 0", "topic: a, field: y, with: {id: 2}, safe: 0", "both set id"),
        ("action: go, field: x, with: {y: 0}", "action: go, field: y, with: {x: 0}", None),
        ("action: go, field: pose.pose.position.x", "topic: initialpose, field: pose.pose.position.x, safe: 0", None),
    ],
)  # fmt: skip
def test_controls_that_would_mix_their_values_in_one_message_are_refused(first, second, message):
    act = ", ".join(
        f"{name}: {{{keys}, range: [0, 1], max_time: 1 s}}"
        for name, keys in (("p", first), ("q", second))
    )
    document = Document("rig.yaml", f"devices: {{base: {{driver: ros, act: {{{act}}}}}}}")
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert len(read_rig(document).rig.controls) == 2


def test_a_healthy_rover_verifies_a_for_of_its_topics_and_camera(lab):
    lab.mock("rover")
    check = "brightness >= 20 and clearance > 50 cm and abs(push_force) < 1 N and abs(tilt) < 1 deg"
    task = lab.write("t.yaml", f"claims: {{parked: {{for: 2 s, check: {check}}}}}")
    rig = Document.load(RIG).data
    for name in ("brightness", "clearance", "push_force", "tilt"):  # a busy machine is no gap
        rig["devices"]["base"]["observe"][name]["period"] = "500 ms"
    status, result = lab.finish(lab.run_rig(lab.write("r.yaml", json.dumps(rig)), task, *SIMULATED))
    assert status == 0, result["reason"]


def test_reading_back_a_commanded_topic_is_no_evidence():
    document = Document.load(RIG)
    document.data["devices"]["base"]["observe"]["asked"] = {"topic": "cmd_vel", "field": "linear.x"}
    channels = read_rig(document).rig.channels
    assert [name for name, (channel,) in channels.items() if channel.setpoint] == ["asked"]
