"""Reading over ROS. A test that starts with an id is of that kind of fault seen in the field."""

import math
import sqlite3
import time
from contextlib import closing
from decimal import Decimal

import pytest
from conftest import eventually
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Quaternion, Twist
from nav_msgs.msg import Odometry
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from robot import LATCHED, link, stamp
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, Imu, JointState, LaserScan, NavSatFix, Range
from std_msgs.msg import Bool, Float32MultiArray, Float64, String
from std_srvs.srv import Trigger

from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.ros import extractors
from cognizer_ros.drivers.ros.names import parse_path
from cognizer_ros.store.ledger import FILE_NAME

VOLTAGE = "topic: battery, field: voltage, unit: V"
SPEED = "speed: {topic: cmd, field: linear.x, unit: m/s, range: [0 m/s, 1 m/s], safe: 0 m/s, rate: 20 Hz, max_time: 9 s}"
SILENT = {"timeout": "0.5 s"}
INF, NAN = math.inf, math.nan


def scan(ranges, start=-0.1, step=0.1, range_min=0.0):
    end = start + step * (len(ranges) - 1)
    limits = {"range_min": range_min, "range_max": 25.0}
    return LaserScan(angle_min=start, angle_max=end, angle_increment=step, ranges=ranges, **limits)


def field(message, path, unit="", **keys):
    return extractors.field(message, parse_path(path), Gauge(unit, keys.pop("choices", {}), **keys))


def imu(quaternion, first_covariance=0.0):
    orientation = Quaternion(**dict(zip("xyzw", map(float, quaternion), strict=True)))
    return Imu(orientation=orientation, orientation_covariance=[first_covariance] + [0.0] * 8)


def test_any_field_is_read_with_its_type_found_on_the_graph(robot):
    robot.publish("battery", BatteryState(voltage=11.6, charge=2.5))
    robot.publish("/far/pressed", Bool(data=True))
    robot.publish("mode", String(data="auto"))
    robot.publish("cells", Float32MultiArray(data=[3.1, 3.3]))
    device = robot.device(
        "volts: {topic: battery, field: voltage, unit: mV},"
        "charge: {topic: battery, field: charge, unit: mAh},"
        "pressed: {topic: /far/pressed, field: data, choices: {down: true, up: false}},"
        "mode: {topic: mode, field: data, text: true},"
        "cell: {topic: cells, field: 'data[1]', unit: mV},"
        "typo: {topic: battery, field: voltge}"
    )
    values = [device.read(q).value for q in ("volts", "charge", "pressed", "mode", "cell")]
    assert values == [11600, 2500, "down", "auto", Decimal("3.3")]
    seen = device.read("volts")
    assert (seen.standing, seen.note) == (Standing.MEASURED, "sensor_msgs/msg/BatteryState")
    assert deserialize_message(seen.raw, BatteryState).charge == 2.5
    assert "Did you mean 'voltage'?" in device.read("typo").reason


def test_r01_a_best_effort_publisher_is_heard_and_silence_says_who_publishes(robot):
    timer = robot.publish("scan", scan([2.0, 1.5, 3.0]), qos=qos_profile_sensor_data)
    assert robot.read("topic: scan, read: nearest").value == Decimal("1.5")
    timer.cancel()
    seen = robot.read("topic: scan, read: nearest", **SILENT)
    assert seen.value is None
    assert "no data" in seen.reason and "1 publisher (best effort)" in seen.reason


def test_silence_is_a_measured_rate_of_zero(robot):
    timer = robot.publish("scan", scan([1.0]), hz=20)
    device = robot.device(
        "rate: {topic: scan, read: rate}, count: {topic: scan, read: publishers},"
        "absent: {topic: nothing, read: rate}, nobody: {topic: nothing, read: publishers}",
        timeout="1 s",
    )
    assert 5 < device.read("rate").value < 40
    timer.cancel()
    time.sleep(0.1)
    assert [device.read(q).value for q in ("rate", "count", "absent", "nobody")] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("ticks", "hertz"),
    [
        ([(n / 10, n + 1) for n in range(10)], 10),
        ([(n / 10, n + 1) for n in (0, 3, 9)], 10),  # a best-effort link lost the others
        ([(n / 1000, n + 1) for n in range(3)], 4),  # a burst, and then nothing
    ],
)
def test_a_rate_counts_what_was_sent_over_the_whole_window(ticks, hertz):
    from cognizer_ros.drivers.ros.times import rate_of

    assert rate_of(ticks, 1.0, numbered=True) == pytest.approx(hertz)


def test_an_old_stamp_gives_its_age_and_no_value(robot):
    robot.publish("battery", BatteryState(voltage=12.0), at=lambda: time.time() - 60)
    assert 60 <= robot.read("topic: battery, read: age").value < 70
    assert robot.read(VOLTAGE, timeout="1 s").reason.startswith("stale")


def test_a_latched_message_is_no_reading(robot):
    robot.node.create_publisher(Float64, "level", LATCHED).publish(Float64(data=1.0))
    seen = robot.read("topic: level, field: data", **SILENT)
    assert seen.value is None and "latched" in seen.reason


def test_two_publishers_are_ambiguous_unless_any_will_do(robot):
    for volts in (12.0, 3.0):
        robot.publish("battery", BatteryState(voltage=volts))
    assert "ambiguous" in robot.read(VOLTAGE).reason
    assert "ambiguous" in robot.read("topic: battery, read: rate").reason
    assert robot.read(f"{VOLTAGE}, shared: true").value in (12, 3)


@pytest.mark.parametrize(
    ("at", "reason"),
    [(lambda: 0, "zero"), (lambda: 22, "another clock"), (lambda: time.time() + 60, "future")],
)
def test_r04_a_stamp_that_places_nothing_in_time_is_refused_unless_receipt_is_allowed(
    robot, at, reason
):
    robot.publish("battery", BatteryState(voltage=12.0), at=at)
    seen = robot.read(VOLTAGE)
    assert seen.value is None and reason in seen.reason and seen.raw
    seen = robot.read(f"{VOLTAGE}, stamps: receipt")
    assert seen.value == 12 and "timed by receipt" in seen.note


def test_r04_a_graph_with_a_clock_is_simulated_also_if_it_comes_late(robot):
    robot.publish("level", Float64(data=1.0))
    device = robot.device(f"level: {{topic: level, field: data}}, volts: {{{VOLTAGE}}}")
    assert device.read("level").standing is Standing.MEASURED
    began = time.monotonic() - 22
    robot.publish("/clock", lambda _: Clock(clock=stamp(time.monotonic() - began)))
    robot.publish("battery", BatteryState(voltage=12.0), at=lambda: time.monotonic() - began)
    eventually(lambda: device.read("level").standing is Standing.SIMULATED)
    assert eventually(lambda: device.read("volts").standing) is Standing.SIMULATED


def test_a_clock_that_a_node_listens_for_is_waited_for(robot):
    robot.publish("level", Float64(data=1.0))
    robot.subscribe(Clock, "/clock")
    anchor = robot.another_node("observer", context=1)
    eventually(lambda: anchor.count_subscribers("/clock"))
    ticking = lambda: robot.publish("/clock", lambda n: Clock(clock=stamp(n + 1)))  # noqa: E731
    starter = robot.node.create_timer(1.5, lambda: (starter.cancel(), ticking()))
    assert robot.read("topic: level, field: data").standing is Standing.SIMULATED


def test_recorders_and_viewers_are_not_counted_as_subscribers(robot):
    for name in ("rosbag2_recorder", "_ros2cli_4711", "rviz2", "foxglove_bridge"):
        robot.subscribe(Twist, "cmd", node=robot.another_node(name))
    device = robot.device("drives: {topic: cmd, read: subscribers}")
    seen = device.read("drives")
    assert seen.value == 0 and "only listening: _ros2cli_4711, foxglove_bridge" in seen.note
    robot.subscribe(Twist, "cmd", node=robot.another_node("ros_gz_bridge"))
    eventually(lambda: device.read("drives").value == 1)


def test_a_node_that_has_crashed_is_not_counted(robot):
    process = robot.drive_process()
    device = robot.device(
        "drives: {topic: cmd_vel, read: subscribers}, senders: {topic: heard, read: publishers}",
        timeout="3 s",
    )
    eventually(lambda: [device.read(q).value for q in ("drives", "senders")] == [1, 1])
    process.kill(), process.wait()
    assert all(device.read(q).value in (None, 0) for q in ("drives", "senders"))


def test_a_publisher_that_never_spins_is_counted_since_it_is_heard(robot):
    node = Node("loop", namespace=robot.lab.namespace, context=robot.contexts[0])
    robot.stack.callback(node.destroy_node)
    publisher = node.create_publisher(Float64, "level", 10)
    timer = robot.node.create_timer(0.02, lambda: publisher.publish(Float64()))
    assert robot.read("topic: level, read: publishers", timeout="4 s").value == 1
    timer.cancel(), robot.wait_until_idle()


def test_r05_stamps_that_go_backwards_are_named(robot):
    steps = iter(range(10**6))
    robot.publish("battery", BatteryState(), at=lambda: time.time() - 5 - next(steps))
    assert "backwards" in robot.read(VOLTAGE).reason


@pytest.mark.parametrize("alive", [True, False])
def test_r02_a_joint_that_repeats_itself_after_a_move_supports_no_verdict(robot, alive):
    commands = robot.subscribe(Twist, "cmd")

    def joints(_):
        moved = alive * sum(each.linear.x for each in commands)
        return JointState(name=["j1"], position=[1.2345678 + moved])

    robot.publish("joint_states", joints)
    rig = robot.rig("j1: {joint: j1, unit: rad}", SPEED)
    task = "claims: {stays: {do: {speed: 0.1 m/s, for: 0.3 s}, check: j1 == before(j1)}}"
    status, result = robot.solve(rig, task)
    assert (status, "possibly frozen" in result["reason"]) == ((1, False) if alive else (3, True))


def test_r02_a_source_that_rests_exactly_can_be_declared_steady(robot):
    robot.subscribe(Twist, "cmd")
    robot.publish("odom", Odometry())
    keys = "topic: odom, field: pose.pose.position.x, unit: m"
    device = robot.device(f"x: {{{keys}}}, trusted: {{{keys}, steady: true}}", SPEED)
    assert device.read("x").doubt == ""
    assert device.perform("speed", "0.1 m/s", 0.1).accepted
    assert "possibly frozen" in device.read("x").doubt
    assert (device.read("trusted").value, device.read("trusted").doubt) == (0, "")


def test_r10_the_nearest_valid_return_is_given_with_counts():
    found = extractors.nearest(scan([0.0, 2.0, INF, NAN]), None, Gauge("cm", {}))
    assert (found.value, found.note) == (200, "1 of 4 beams valid")


@pytest.mark.parametrize(
    ("message", "sector", "reason"),
    [
        (scan([-INF, 2.0]), None, "too close"),
        (scan([0.05, 2.0], range_min=0.1), None, "too close"),
        (scan([0.0, INF, NAN, 26.0]), None, "none of 4 beams"),
        (scan([]), None, "malformed"),
        (
            LaserScan(angle_max=3.0, angle_increment=0.01, range_max=9.0, ranges=[1.0] * 9),
            None,
            "malformed",
        ),
        (scan([1.0] * 3), (-1.0, 2.0), "does not cover"),
    ],
)
def test_r10_a_scan_that_cannot_show_the_way_clear_gives_no_value(message, sector, reason):
    with pytest.raises(RefusedError, match=reason):
        extractors.nearest(message, sector, Gauge("m", {}))


@pytest.mark.parametrize(("start", "step"), [(-math.pi, 1), (0.0, 1), (math.pi, -1)])
def test_a_sector_is_found_however_the_scan_is_laid_out(start, step):
    angles = [start + step * math.radians(n) for n in range(360)]
    message = scan([2 + math.cos(a) for a in angles], start, step * math.radians(1))
    ahead, behind = (math.radians(-20), math.radians(40)), (math.radians(160), math.radians(40))
    found = [float(extractors.nearest(message, s, Gauge("m", {})).value) for s in (ahead, behind)]
    assert found == pytest.approx([2 + math.cos(math.radians(20)), 1], abs=1e-3)


def test_r11_a_percentage_is_a_fraction_unless_a_scale_is_declared():
    assert field(BatteryState(percentage=0.9), "percentage", "%").value == 90
    assert (
        field(BatteryState(percentage=87.0), "percentage", "%", scale=Decimal("0.01")).value == 87
    )
    with pytest.raises(RefusedError, match="outside the 0 to 1"):
        field(BatteryState(percentage=87.0), "percentage", "%")


@pytest.mark.parametrize(
    ("message", "path", "reason"),
    [
        (BatteryState(current=NAN), "current", "not measured"),
        (BatteryState(percentage=NAN), "percentage", "not measured"),
        (Float64(data=INF), "data", "range"),
        (imu((0, 0, 0, 0), -1.0), "orientation.yaw", "unavailable"),
        (imu((0, 0, 0, 0)), "orientation.z", "length 0"),
        (imu((0, 0, 0, 1)), "angular_velocity_covariance[0]", "unknown"),
        (Range(min_range=0.1, max_range=4.0, range=4.5), "range", "outside"),
        (Range(max_range=4.0), "range", "no return"),
        (NavSatFix(latitude=1.0), "latitude", "no fix"),
        (JointState(name=["a"], position=[1.0]), "position[0]", "any order"),
        (scan([0.0]), "ranges[0]", "nearest"),
        (Float32MultiArray(data=[1.0]), "data[1]", "no element"),
        (Float32MultiArray(data=[1.0]), "data", "is a list"),
        (Twist(), "linear", "not one value"),
        (String(data="12"), "data", "not a number"),
    ],
)
def test_r11_r14_what_was_not_measured_gives_no_value(message, path, reason):
    with pytest.raises(RefusedError, match=reason):
        field(message, path)


def test_r14_an_orientation_that_is_exactly_identity_is_doubted():
    assert "never filled in" in field(imu((0, 0, 0, 1)), "orientation.yaw", "deg").doubt
    turned = field(
        imu((0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8))), "orientation.yaw", "deg"
    )
    assert (float(turned.value), turned.doubt) == (pytest.approx(45), "")


def test_r12_a_joint_is_found_by_name_among_the_messages_of_others(robot):
    arm = JointState(name=["j1", "j2", "j4", "j3"], position=[0, -1.57, 0, 1.57], effort=[NAN] * 4)
    robot.publish("joint_states", arm, hz=10)
    robot.publish("joint_states", JointState(name=["wheel"], position=[9.0]), hz=100, at=None)
    device = robot.device(
        "j3: {joint: j3, unit: rad}, effort: {joint: j3, field: effort},"
        "speed: {joint: j3, field: velocity}"
    )
    assert device.read("j3").value == Decimal("1.57")
    assert all("not measured" in device.read(q).reason for q in ("effort", "speed"))
    assert "no message names the joint 'j9'" in robot.read("joint: j9", timeout="1 s").reason


@pytest.mark.parametrize(
    ("names", "positions", "reason"), [("aa", [1, 2], "ambiguous"), ("ab", [1], "malformed")]
)
def test_r12_a_joint_state_that_contradicts_itself_gives_no_value(names, positions, reason):
    with pytest.raises(RefusedError, match=reason):
        extractors.joint(
            JointState(name=[*names], position=positions), "a", "position", Gauge("", {})
        )


def test_a_joint_that_two_nodes_publish_is_ambiguous(robot):
    for position in (0.0, 1.0):
        robot.publish("joint_states", JointState(name=["j1"], position=[position]), hz=100)
    assert "more than one node publishes 'j1'" in robot.read("joint: j1").reason


def test_a_diagnostic_gives_its_level_or_one_of_its_values(robot):
    values = [KeyValue(key="Temp", value="41.5"), KeyValue(key="Supply", value="11900 mV")]
    entries = [
        DiagnosticStatus(name="motors: left", level=DiagnosticStatus.WARN, values=values),
        DiagnosticStatus(name="gps", level=DiagnosticStatus.STALE, values=values),
    ]
    robot.publish("/diagnostics", DiagnosticArray(status=entries))
    device = robot.device(
        "level: {diagnostic: 'motors: left'}, heat: {diagnostic: 'motors: left', key: Temp, unit: degC},"
        "supply: {diagnostic: 'motors: left', key: Supply, unit: V}, old: {diagnostic: gps, key: Temp}"
    )
    values = [device.read(q).value for q in ("level", "heat", "supply")]
    assert values == ["warn", Decimal("41.5"), Decimal("11.9")]
    assert device.read("old").reason.startswith("stale")


def test_a_transform_is_composed_of_fresh_and_static_links(robot):
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    robot.node.create_publisher(tf, "/tf_static", LATCHED).publish(
        tf(transforms=[link("base", "laser", 0.5)])
    )
    stale = link("base", "arm", 1.0)
    robot.publish("/tf", lambda _: tf(transforms=[link("odom", "base", 1.0, math.pi / 2), stale]))
    robot.publish("/tf", lambda _: tf(transforms=[link("odom", "dock", -1.0)]))
    device = robot.device(
        "y: {transform: [dock, laser], field: y, unit: cm}, x: {transform: [dock, laser], field: x},"
        "yaw: {transform: [laser, odom], field: yaw, unit: deg},"
        "fixed: {transform: [base, laser], field: x}"
    )
    assert [float(device.read(q).value) for q in ("x", "y", "yaw")] == pytest.approx([2, 50, -90])
    assert "static" in device.read("fixed").reason
    assert "arm: stale" in robot.read("transform: [odom, arm], field: x", timeout="1 s").reason


def test_r17_nodes_are_asked_for_their_state_parameters_and_self_tests_again_and_again(robot):
    driver = robot.another_node("driver", LifecycleNode)
    driver.declare_parameter("gain", 2.5)
    driver.trigger_configure()
    robot.node.create_service(Trigger, "self_test", lambda *_: Trigger.Response(message="fan"))
    device = robot.device(
        "state: {lifecycle: driver}, gain: {node: driver, parameter: gain},"
        "unset: {node: driver, parameter: loss}, passes: {service: self_test}"
    )
    for _ in range(2):
        state, gain, passes = map(device.read, ("state", "gain", "passes"))
        assert (state.value, passes.value, passes.note) == ("inactive", "false", "fan")
        assert (gain.value, gain.standing) == (Decimal("2.5"), Standing.ATTESTED)
    assert "is not set" in device.read("unset").reason
    assert "nothing serves" in robot.read("service: missing", **SILENT).reason


def test_r17_a_service_that_calls_the_device_back_does_not_hang_it(robot):
    robot.publish("level", Float64(data=1.0))

    def self_test(request, response):
        response.success = device.read("level").value == 1
        return response

    robot.another_node("tester").create_service(Trigger, "self_test", self_test)
    device = robot.device("level: {topic: level, field: data}, passes: {service: self_test}")
    assert [device.read("passes").value for _ in range(2)] == ["true", "true"]


def test_one_bad_message_among_hundreds_refutes_a_claim_about_all_of_them(robot):
    slow = robot.publish("slow", Float64(data=1.0), hz=2)
    robot.publish("fast", lambda n: Float64(data=5.0 if n % 250 == 0 else 1.0), hz=250)
    rig = robot.rig("slow: {topic: slow, field: data}, fast: {topic: fast, field: data}")
    status, result = robot.solve(rig, "claims: {calm: {for: 20 s, check: slow < 2 and fast < 2}}")
    assert status == 1 and 5 in [each["value"] for each in result["evidence"]]
    with closing(sqlite3.connect(robot.lab.store / FILE_NAME)) as ledger:
        ((raw,),) = ledger.execute("SELECT DISTINCT raw FROM readings WHERE value = 5")
    assert deserialize_message(raw, Float64).data == 5
    slow.cancel()


def test_a_topic_is_let_go_when_nobody_asks(robot):
    robot.publish("level", Float64(data=1.0))
    device = robot.device("level: {topic: level, field: data}")
    subscribers = lambda: robot.node.count_subscribers("level")  # noqa: E731
    assert subscribers() == 0 and device.read("level").value == 1
    eventually(lambda: subscribers() == 0)
    assert device.read("level").value == 1
