"""A watch of a topic or camera vouches for all the time between its samples, or gives no value."""

import math
import threading
import time
from contextlib import contextmanager

import pytest
from conftest import eventually
from geometry_msgs.msg import Twist
from robot import link, stamp
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState, Temperature
from std_msgs.msg import Float64

from cognizer_ros.drivers.live import inbox
from cognizer_ros.drivers.live.rhythm import Rhythm, Timestamp

LEVEL = "topic: level, field: data"
PATIENT = "period: 20 s"
"""For a test that sends each message itself, so that no delay on a busy machine is a gap."""
SPEED = "speed: {topic: cmd, field: linear.x, unit: m/s, range: [0 m/s, 1 m/s], safe: 0 m/s, rate: 20 Hz, max_time: 30 s}"


def grey(level):
    return Image(width=8, height=8, step=8, encoding="mono8", data=bytes([level]) * 64)


class Watched:
    """A watch that has had its first sample, of a topic whose further messages a test sends."""

    def __init__(self, robot, keys, first, **device_keys):
        self.robot, self.device = robot, robot.device(f"q: {{{keys}}}", **device_keys)
        self.publisher = robot.node.create_publisher(type(first), "level", 5000)
        self.timer = robot.node.create_timer(0.02, lambda: self.send(first))
        assert self.read().value is not None
        self.timer.cancel()
        robot.wait_until_idle()

    def send(self, *messages):
        for message in messages:
            if hasattr(message, "header"):
                message.header.stamp = stamp(time.time())
            self.publisher.publish(message)

    def read(self):
        return self.device.read("q", watch="w")

    def read_until(self, value):
        """Return the samples up to the one that holds `value`."""
        samples = [self.read()]
        while value not in values(samples[-1:]):
            assert "no data" not in samples[-1].reason
            samples.append(self.read())
        return samples

    @contextmanager
    def stalled(self):
        """Hold up the thread that takes the driver's messages."""
        entered, released = threading.Event(), threading.Event()
        self.robot.graph.node.executor.create_task(lambda: entered.set() or released.wait(60))
        assert entered.wait(30)
        try:
            yield
        finally:
            released.set()


def values(samples):
    return [each.value for seen in samples for each in (*seen.passed_over, seen)]


def reasons(samples):
    return " ".join(seen.reason for seen in samples)


def gaps(times, period_s=None):
    first, *rest = (Timestamp("it", at, at) for at in times)
    rhythm = Rhythm(first, period_s)
    return [round(gap, 2) for each in rest if (gap := rhythm.add(each))]


@pytest.mark.parametrize(
    ("times", "period_s", "found"),
    [
        ([0, 1, 2, 4, 5, 9, 10], None, [4]),
        ([0, 1.8, 1.83, 1.86], None, [1.8]),  # right after the first message
        ([0, 0.03, 1.83, 1.86, 3.0], None, [1.8, 1.14]),  # and a gap does not lengthen the period
        ([n / 10 + k / 1000 for n in range(9) for k in range(5)], None, []),  # batches
        ([0, 0.1, 0.2, 0.2, 0.2, 0.2, 0.9], None, [0.7]),  # a repeated stamp shows no time
        ([0, 0.01, 0.02, 2, 2.01, 3], 1, []),  # events
        ([0, 4], 1, [4]),
    ],
)
def test_a_gap_is_more_than_three_of_the_sources_own_periods(times, period_s, found):
    assert gaps(times, period_s) == found


def test_a_topic_that_is_silent_for_most_of_a_for_does_not_verify_it(robot):
    publisher = robot.node.create_publisher(Float64, "level", 10)
    heard_since = []

    def send():
        if publisher.get_subscription_count():
            heard_since.append(time.monotonic())
            if not 0.5 < heard_since[-1] - heard_since[0] < 2.3:
                publisher.publish(Float64(data=1.0))

    robot.node.create_timer(1 / 30, send)
    task = "claims: {calm: {for: 2 s, check: level < 2}}"
    status, result = robot.solve(robot.rig(f"level: {{{LEVEL}}}"), task)
    assert status == 3 and "sent nothing new" in result["reason"]


def test_silence_right_after_the_first_message_is_a_gap_and_the_watch_goes_on(robot):
    device = robot.device(f"q: {{{LEVEL}}}")
    publisher = robot.node.create_publisher(Float64, "level", 10)
    timer = robot.node.create_timer(0.3, lambda: publisher.publish(Float64(data=1.0)))
    assert device.read("q", watch="w").value == 1
    timer.cancel()
    time.sleep(3)
    robot.node.create_timer(0.02, lambda: publisher.publish(Float64(data=2.0)))
    assert "gap: " in device.read("q", watch="w").reason
    assert eventually(lambda: device.read("q", watch="w").unbroken)


def test_a_stall_of_the_reader_loses_nothing_and_is_no_gap(robot):
    watched = Watched(robot, f"{LEVEL}, {PATIENT}", Float64(data=1.0))
    with watched.stalled():
        watched.send(*(Float64(data=5.0 if n == 9 else 1.0) for n in range(1500)), Float64())
        time.sleep(0.5)
    samples = watched.read_until(0)
    assert 5 in values(samples) and all(seen.unbroken for seen in samples), reasons(samples)


def test_messages_that_overrun_the_queue_are_a_gap_and_the_rest_are_kept(robot):
    watched = Watched(robot, f"topic: level, read: mean, {PATIENT}", grey(100))
    with watched.stalled():
        watched.send(*[grey(100)] * 200, grey(0), grey(50))
        time.sleep(0.5)
    samples = watched.read_until(50)
    assert "did not arrive" in reasons(samples) and 0 in values(samples)


@pytest.mark.parametrize("backlog_bytes", [None, 500])
def test_frames_wait_while_another_instrument_is_read(robot, monkeypatch, backlog_bytes):
    watched = Watched(robot, f"topic: level, read: mean, {PATIENT}", grey(100))
    if backlog_bytes:
        monkeypatch.setattr(inbox, "_BACKLOG_BYTES", backlog_bytes)
    heard = robot.graph.topic("level").readers.open()
    watched.send(*[grey(0)] * 6, *[grey(100)] * 12, grey(50))
    eventually(lambda: any(each.message.data[0] == 50 for each in heard.take()))
    samples = watched.read_until(50)
    if backlog_bytes:
        assert samples[0].value is None and "gap: " in samples[0].reason
    else:
        assert 0 in values(samples) and all(seen.unbroken for seen in samples)


def test_a_message_with_no_value_is_reported_ahead_of_the_values_beside_it(robot):
    watched = Watched(robot, f"{LEVEL}, {PATIENT}", Float64(data=1.0))
    heard = robot.graph.topic("level").readers.open()
    watched.send(*(Float64(data=each) for each in (7.0, math.nan, 2.0)))
    eventually(lambda: any(each.message.data == 2 for each in heard.take()))
    refused, kept = watched.read(), watched.read()
    assert refused.value is None and "NaN" in refused.reason and refused.raw
    assert kept.value == 2 and 7 in values([kept]) and not kept.unbroken
    watched.send(Float64(data=3.0))
    assert (seen := watched.read()).value == 3 and seen.unbroken


def test_values_that_were_followed_by_silence_do_not_stand_for_the_time_since(robot):
    watched = Watched(robot, f"{LEVEL}, period: 20 ms", Float64(data=1.0), timeout="3 s")
    watched.send(Float64(data=7.0))
    time.sleep(1)
    assert watched.read().value is None and watched.read().value == 7


def test_a_watch_that_was_not_read_for_too_long_says_so_and_goes_on(robot, monkeypatch):
    robot.publish("level", Float64(data=1.0))
    device = robot.device(f"q: {{{LEVEL}, {PATIENT}}}")
    assert device.read("q", watch="w").value == 1
    with monkeypatch.context() as patch:
        patch.setattr(inbox, "_ABANDONED_S", 0.0)
        eventually(robot.graph.topic("level").readers.idle_s)
    assert "not read for too long" in device.read("q", watch="w").reason
    assert eventually(lambda: device.read("q", watch="w").value) == 1


def test_messages_about_other_joints_are_no_gap_and_do_not_fill_one(robot):
    elbow = robot.publish("joint_states", JointState(name=["elbow"], position=[1.0]))
    robot.publish("joint_states", JointState(name=["wheel"], position=[9.0]), hz=100)
    device = robot.device(f"q: {{joint: elbow, {PATIENT}}}, quick: {{joint: elbow}}")
    assert all(device.read("q", watch="w").value == 1 for _ in range(20))
    eventually(lambda: device.read("quick", watch="w", mark=True).value)
    elbow.cancel()
    eventually(lambda: "sent nothing new" in device.read("quick", watch="w").reason)


def test_a_link_that_falls_silent_is_a_gap_while_other_transforms_go_on(robot):
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    located = robot.publish("tf", lambda _: tf(transforms=[link("map", "odom", 1.0)]))
    robot.publish("tf", lambda _: tf(transforms=[link("odom", "base", 1.0)]))
    device = robot.device("q: {topic: tf, transform: [map, base], field: x}")
    eventually(lambda: device.read("q", watch="w", mark=True).value == 2)
    located.cancel()
    eventually(lambda: "the transform of odom sent nothing" in device.read("q", watch="w").reason)


def test_a_simulation_that_pauses_leaves_no_gap(robot):
    clock = robot.node.create_publisher(Clock, "/clock", 10)
    heat, now = robot.node.create_publisher(Temperature, "heat", 100), [100.0]

    def step():
        now[0] += 0.02
        clock.publish(Clock(clock=stamp(now[0])))
        message = Temperature(temperature=now[0])
        message.header.stamp = stamp(now[0])
        heat.publish(message)

    timer = robot.node.create_timer(0.02, step)
    device = robot.device("q: {topic: heat, field: temperature}")
    assert (
        eventually(lambda: device.read("q").value) and device.read("q", watch="w", mark=True).value
    )
    timer.cancel()
    threading.Timer(1, timer.reset).start()
    end = now[0] + 0.2
    while (seen := device.read("q", watch="w")).value is None or seen.value < end:
        assert seen.unbroken, seen.reason


def test_a_guard_is_refused_once_its_source_has_missed_three_periods(robot):
    timer = robot.publish("level", Float64(data=1.0))
    device = robot.device(f"q: {{{LEVEL}}}", timeout="60 s")
    eventually(lambda: device.read("q", watch="w", mark=True).value)
    timer.cancel()
    began_at = time.monotonic()
    eventually(lambda: "sent nothing new" in device.read("q", watch="w").reason)
    assert time.monotonic() - began_at < 10


def test_a_drive_stops_when_the_source_of_its_until_falls_silent(robot):
    commands = robot.subscribe(Twist, "cmd")
    publisher = robot.node.create_publisher(Float64, "level", 10)
    moving = lambda: sum(each.linear.x > 0 for each in list(commands))  # noqa: E731
    robot.node.create_timer(0.02, lambda: moving() < 4 and publisher.publish(Float64(data=0.0)))
    task = "budget: 90 s\nclaims: {on: {do: {speed: 0.1 m/s, for: 20 s, until: level > 1}, check: level < 1}}"
    status, result = robot.solve(robot.rig(f"level: {{{LEVEL}}}", SPEED, timeout="30 s"), task)
    assert status == 3, result
    assert result["safe"] and "sent nothing new" in result["reason"]
    assert moving() < 100 and commands[-1].linear.x == 0


@pytest.mark.parametrize(("freezes", "keys"), [(True, ""), (False, ""), (True, ", steady: true")])
def test_a_source_that_freezes_in_mid_motion_and_goes_on_stamping_gives_no_value(
    robot, freezes, keys
):
    commands = robot.subscribe(Twist, "cmd")

    def joints(_):
        steps = sum(each.linear.x > 0 for each in list(commands))
        return JointState(name=["j"], position=[float(min(steps, 20) if freezes else steps)])

    robot.publish("joint_states", joints)
    device = robot.device(f"q: {{joint: j, {PATIENT}{keys}}}", SPEED)
    assert device.read("q", watch="w", mark=True).value == 0
    assert device.set("speed", "0.1 m/s").accepted
    samples = []
    eventually(lambda: samples.append(device.read("q", watch="w")) or len(commands) > 80)
    assert device.set("speed", "0 m/s").accepted
    expected = freezes and not keys
    assert ("in mid-motion" in reasons(samples)) == expected
    assert ("in mid-motion" in device.read("q").reason) == expected


def test_a_guard_is_refused_if_its_source_arrives_late(robot):
    robot.publish("heat", Temperature(temperature=20.0), at=lambda: time.time() - 1)
    device = robot.device("q: {topic: heat, field: temperature}")
    assert "after its stamps" in eventually(lambda: device.read("q", watch="w", mark=True).reason)


def test_a_sample_of_a_late_source_waits_for_what_was_measured_after_the_request(robot):
    began_at = time.time()
    measured = lambda _: Temperature(temperature=time.time() - 0.5 - began_at)  # noqa: E731
    robot.publish("heat", measured, at=lambda: time.time() - 0.5)
    device = robot.device("q: {topic: heat, field: temperature, period: 100 ms, latency: 1 s}")
    eventually(lambda: device.read("q", watch="w", mark=True).value)

    def lag_s():
        asked_at, seen = time.time() - began_at, device.read("q", watch="w")
        return seen.unbroken and [asked_at - float(seen.value)]

    assert eventually(lag_s)[0] < 0.2
