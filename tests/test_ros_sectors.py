"""A sector is in the robot's frame, however its lidar is mounted."""

import math
from decimal import Decimal

import pytest
from conftest import COGNIZER, eventually
from geometry_msgs.msg import Quaternion
from robot import LATCHED, link
from sensor_msgs.msg import LaserScan

TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage
AHEAD = "topic: scan, read: nearest, sector: [-20 deg, 20 deg]"
LEFT = "topic: scan, read: nearest, sector: [70 deg, 110 deg]"
WALL = Decimal("0.2")


def scan(wall_deg, frame="laser"):
    """A wall is 0.2 m away in one direction of the lidar's own, and all else 3 m."""
    ranges = [0.2 if abs((n - wall_deg + 180) % 360 - 180) < 10 else 3.0 for n in range(360)]
    step = math.radians(1)
    message = LaserScan(angle_max=359 * step, angle_increment=step, range_max=9.0, ranges=ranges)
    message.header.frame_id = frame
    return message


def describe(robot, *links, topic="tf_static"):
    robot.node.create_publisher(TFMessage, topic, LATCHED).publish(TFMessage(transforms=links))


@pytest.mark.parametrize("topic", ["/tf_static", "tf_static"])
@pytest.mark.parametrize("base", ["base_link", "tb4/base_footprint"])
def test_a_lidar_mounted_sideways_sees_the_wall_ahead(robot, base, topic):
    describe(robot, link(base, "shell"), link("shell", "laser", 0.1, math.pi / 2), topic=topic)
    robot.publish("scan", scan(-90), hz=20)
    device = robot.device(f"ahead: {{{AHEAD}}}, own: {{{AHEAD}, frame: laser}}")
    seen = device.read("ahead")
    assert seen.value == WALL and f"sector in {base}" in seen.note
    assert device.read("own").value == 3


def test_a_lidar_mounted_upside_down_does_not_swap_left_and_right(robot):
    mount = link("base_link", "laser")
    mount.transform.rotation = Quaternion(x=1.0, w=0.0)
    describe(robot, mount)
    robot.publish("scan", scan(-90), hz=20)
    assert robot.read(LEFT).value == WALL


def test_frame_names_another_frame(robot):
    describe(robot, link("base_link", "laser"), link("base_link", "fork", yaw=math.pi))
    robot.publish("scan", scan(180), hz=20)
    assert robot.read(f"{AHEAD}, frame: /fork").value == WALL
    assert (
        "no transform leads from hook" in robot.read(f"{AHEAD}, frame: hook", timeout="4 s").reason
    )


def test_a_robot_with_no_transforms_is_read_in_the_scans_frame_and_the_note_says_so(robot):
    robot.publish("scan", scan(0), hz=20)
    seen = robot.read(AHEAD, timeout="2 s")
    assert seen.value == WALL and "own frame laser, since no transform" in seen.note


@pytest.mark.parametrize(
    ("mount", "reason"),
    [
        (link("base_link", "camera"), "direction is unknown"),
        (link("chassis", "laser"), "direction is unknown"),
        (link("base_link", "laser", pitch=math.pi / 2), "does not lie level"),
    ],
)
def test_a_scan_that_the_robots_transforms_do_not_place_gives_no_value(robot, mount, reason):
    describe(robot, mount)
    robot.publish("scan", scan(0), hz=20)
    seen = robot.read(AHEAD, timeout="4 s")
    assert seen.value is None and reason in seen.reason and "frame: laser" in seen.reason


def test_a_mount_on_tf_serves_until_it_turns(robot):
    yaw = [math.pi / 2]
    robot.publish("tf", lambda _: TFMessage(transforms=[link("base_link", "laser", yaw=yaw[0])]))
    robot.publish("scan", scan(-90), hz=20)
    device = robot.device(f"ahead: {{{AHEAD}}}")
    assert device.read("ahead").value == WALL
    yaw[0] = 0.0
    eventually(lambda: "turns against its parent" in device.read("ahead").reason)


def test_scan_drafts_a_sector_that_looks_ahead_of_the_robot(robot, lab):
    describe(robot, link("base_link", "laser", yaw=math.pi / 2), topic="/tf_static")
    robot.publish("scan", scan(-90), hz=20)
    assert lab.spawn([COGNIZER, "scan", "--namespace", lab.namespace, "--listen=1s"]).wait() == 0
    rig = (lab.folder / "robot.rig.yaml").read_text()
    (line,) = (each for each in rig.splitlines() if "scan_ahead" in each)
    assert "was 0.2 m" in line and "sector in base_link" in line
    assert robot.solve(rig, "check: scan_ahead >= 50 cm")[0] == 1
