"""Acting over ROS: topics, services and actions."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cognizer_ros.action import Perform
from cognizer_ros.msg import Value
from cognizer_ros.srv import Lease
from commands import children
from conftest import answer, eventually
from geometry_msgs.msg import Point, PoseStamped, Twist, TwistStamped
from nav_msgs.srv import GetPlan
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float64, Float64MultiArray, UInt8
from std_srvs.srv import SetBool, Trigger
from stores import audited

from cognizer_ros.nodes.spinning import on_worker


def drive(name="speed", field="linear.x", more="max_time: 20 s"):
    limits = "unit: cm/s, range: [-20 cm/s, 20 cm/s], safe: 0 cm/s"
    return f"{name}: {{topic: cmd_vel, field: {field}, {limits}, rate: 50 Hz, {more}}}"


LEVEL = "level: {topic: level, field: data, period: 500 ms}"
LIFT = "lift: {action: lift, field: duration_s, unit: s, range: [0 s, 99 s], max_time: 60 s}"


def speeds(heard):
    return [getattr(each, "twist", each).linear.x for each in list(heard)]


class Lift:
    """An action server whose goals take `duration_s`. Any action type would do."""

    def __init__(self, robot):
        self.node, self.endings, self.started = robot.another_node("lift"), [], threading.Event()
        self.workers = robot.stack.enter_context(ThreadPoolExecutor(2))
        self.closing = threading.Event()
        robot.stack.callback(self.closing.set)
        ActionServer(
            self.node,
            Perform,
            "lift",
            self.execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=lambda goal: GoalResponse(1 + (goal.duration_s != 13)),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    async def execute(self, goal):
        def work():
            self.started.set()
            for _ in range(round(goal.request.duration_s * 100)):
                if goal.is_cancel_requested or self.closing.wait(0.01):
                    return "canceled" if goal.is_cancel_requested else "abort"
            return "succeed" if goal.request.duration_s else "abort"

        self.endings.append(ending := await on_worker(self.node, self.workers, work))
        getattr(goal, ending)()
        return Perform.Result()


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data])
@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_r15_a_velocity_is_streamed_as_the_subscriber_wants_it_and_then_stopped(robot, kind, qos):
    heard = robot.subscribe(kind, "cmd_vel", qos)
    device = robot.device(act=drive())
    assert device.perform("speed", "10 cm/s", 15, lambda: len(heard) > 5).accepted
    eventually(lambda: speeds(heard)[-1] == 0)
    assert speeds(heard)[:5] == [0.1] * 5
    assert kind is Twist or heard[0].header.stamp.sec > 0


def test_r15_a_command_that_nobody_would_take_fails(robot):
    device = robot.device(
        act=drive(more="max_time: 3 s, type: geometry_msgs/Twist"), timeout="0.5 s"
    )
    assert "/cmd_vel has no subscriber" in device.set("speed", "10 cm/s").reason
    heard = robot.subscribe(TwistStamped, "cmd_vel")
    eventually(
        lambda: "wants geometry_msgs/msg/TwistStamped" in device.set("speed", "1 cm/s").reason
    )
    assert (heard, device.release().unsafe) == ([], ())


def test_r15_no_subscriber_is_never_read_as_no_effect(robot):
    robot.publish("level", Float64(data=1.0))
    task = "claims: {stays: {do: {speed: 0.1 m/s, for: 1 s}, check: level == before(level)}}"
    status, result = robot.solve(robot.rig(LEVEL, drive(), timeout="2 s"), task)
    assert (status, result["safe"]) == (3, True) and "has no subscriber" in result["reason"]


def test_a_subscriber_that_leaves_in_mid_motion_fails_it_and_the_stop_is_not_confirmed(robot):
    heard = robot.subscribe(Twist, "cmd_vel")
    device = robot.device(act=drive(), timeout="1 s")

    def unplug():
        if heard:
            robot.node.destroy_subscription(robot.subscription)

    assert "has gone" in device.perform("speed", "10 cm/s", 8, unplug).reason
    assert "has no subscriber" in device.release().unsafe[0]


@pytest.mark.parametrize("name", ["rosbag2_recorder", "black_box"])
def test_a_recorder_is_no_subscriber_of_a_command(robot, name):
    recorder = robot.another_node(name)
    recorder.create_publisher(UInt8, "events/write_split", 1) if name == "black_box" else None
    recorded = robot.subscribe(Twist, "cmd_vel", node=recorder)
    robot.publish("level", Float64(data=1.0))
    task = "claims: {moves: {do: {speed: 0.1 m/s, for: 1 s}, check: level > before(level)}}"
    status, result = robot.solve(robot.rig(LEVEL, drive(), timeout="4 s"), task)
    assert (status, result["safe"], any(speeds(recorded))) == (3, True, False)
    assert f"no subscriber that could act on it, only {name}" in result["reason"]


@pytest.mark.parametrize("other", ["rosbag2_recorder", "second_drive"])
def test_a_drive_that_leaves_in_mid_motion_is_not_stood_in_for(robot, other):
    seen = robot.subscribe(Twist, "cmd_vel", node=robot.another_node(other))
    heard = robot.subscribe(Twist, "cmd_vel")
    robot.publish("level", Float64(data=1.0))
    task = "claims: {stays: {do: {speed: 0.1 m/s, for: 15 s}, check: level == 1}}"
    run = robot.start(robot.rig(LEVEL, drive(), timeout="4 s"), f"budget: 60 s\n{task}")
    eventually(lambda: any(speeds(heard)))
    robot.node.destroy_subscription(robot.subscription)
    status, result = robot.lab.finish(run)
    assert (status, result["safe"]) == (4, False) and speeds(seen)[-1] == 0


def test_a_recorder_may_leave_and_a_drive_that_comes_back_takes_the_stop(robot):
    recorder = robot.another_node("rosbag2_recorder")
    robot.subscribe(Twist, "cmd_vel", node=recorder)
    recording, heard = robot.subscription, robot.subscribe(Twist, "cmd_vel")
    device = robot.device(act=drive(), timeout="2 s")
    assert device.set("speed", "10 cm/s").accepted
    recorder.destroy_subscription(recording)
    before = len(heard)
    assert device.perform("speed", "10 cm/s", 9, lambda: len(heard) > before + 25).accepted
    assert device.set("speed", "10 cm/s").accepted
    robot.node.destroy_subscription(robot.subscription)
    eventually(lambda: not robot.graph.node.count_subscribers("cmd_vel"))
    assert device.release().unsafe
    heard = robot.subscribe(Twist, "cmd_vel")
    device.watch_until(lambda: not device.station.unsafe(["base"]))
    eventually(lambda: speeds(heard)[-1:] == [0])


@pytest.mark.parametrize("qos", ["reliable", "best effort"])
def test_the_stop_of_a_drive_that_has_crashed_is_not_confirmed(robot, qos):
    process, heard = robot.drive_process(qos), robot.subscribe(Twist, "heard")
    device = robot.device(act=drive(), timeout="3 s")
    eventually(lambda: device.set("speed", "10 cm/s").accepted)
    eventually(lambda: any(speeds(heard)))
    process.kill(), process.wait()
    assert device.release().unsafe


@pytest.mark.parametrize(
    "where", ["topic: go, field: x", "service: go, field: start.header.frame_id"]
)
@pytest.mark.parametrize("safe", ["safe: hold", "safe: 0, max_time: 9 s"])
def test_a_goal_that_nothing_can_stop_is_never_sent(robot, where, safe):
    act = f"go: {{{where}, range: [0, 5], {safe}}}"
    device = robot.device(act=act)  # before the graph shows the type
    heard = robot.subscribe(Point, "go")
    robot.node.create_service(GetPlan, "go", lambda asked, answer: heard.append(asked) or answer)
    assert "with 'action', which can be cancelled" in device.set("go", "3").reason
    assert device.release().unsafe == ()
    assert "can be cancelled" in device.device.open()
    assert heard == []


def test_a_pose_on_a_topic_is_refused_before_the_run(robot):
    heard = robot.subscribe(PoseStamped, "goal_pose")
    rig = robot.rig(
        LEVEL, "x: {topic: goal_pose, field: pose.position.x, range: [0, 5], safe: hold}"
    )
    run = robot.start(rig, "claims: {there: {do: {x: 3}, check: level > 0}}")
    assert "which can be cancelled" in "".join(run.communicate())
    assert (run.returncode, heard) == (2, [])


def test_controls_on_one_topic_make_one_message(robot):
    heard = robot.subscribe(Twist, "cmd_vel")
    device = robot.device(act=f"{drive()}, {drive('side', 'twist.linear.y')}")
    assert device.set("speed", "10 cm/s").accepted and device.set("side", "-5 cm/s").accepted
    eventually(lambda: (0.1, -0.05) in [(each.linear.x, each.linear.y) for each in list(heard)])
    device.release()
    eventually(lambda: heard[-1] == Twist())
    sent = [(each.linear.x, each.linear.y) for each in heard]
    assert {*sent[sent.index((0.1, -0.05)) :]} == {(0.1, -0.05), (0, 0)}  # one stop for both


def test_other_messages_take_fixed_fields_and_refuse_what_does_not_fit(robot):
    joints, levels = robot.subscribe(Float64MultiArray, "joints"), robot.subscribe(UInt8, "lamp")
    device = robot.device(
        act="elbow: {topic: joints, field: 'data[1]', with: {'data[0]': 0.5}, range: [0, 9], safe: hold},"
        "lamp: {topic: lamp, field: data, range: [0, 300], safe: 0, max_time: 9 s}"
    )
    assert device.set("elbow", "2").accepted and device.set("lamp", "200").accepted
    assert all("cannot be set" in device.set("lamp", text).reason for text in ("300", "1.5"))
    device.release()
    eventually(lambda: [each.data for each in levels] == [200, 0, 0])  # each refusal stops it
    assert [list(each.data) for each in joints] == [[0.5, 2.0]]


def test_max_time_stops_a_motion_whoever_left_it_running(robot):
    heard = robot.subscribe(Twist, "cmd_vel")
    device = robot.device(act=drive(more="max_time: 1 s"))
    assert "cannot be kept" in device.perform("speed", "10 cm/s", 2).reason
    assert device.set("speed", "10 cm/s").accepted
    device.watch_until(lambda: speeds(heard)[-1:] == [0])
    assert "max_time of 1 s" in device.set("speed", "10 cm/s").reason


def test_a_service_is_called_and_its_refusal_is_a_failure(robot):
    calls = []

    def serve(kind, name, success=True):
        def respond(request, response):
            calls.append(getattr(request, "data", name))
            return kind.Response(success=success, message="jammed")

        robot.node.create_service(kind, name, respond)

    (
        serve(SetBool, "lamp"),
        serve(Trigger, "start"),
        serve(Trigger, "stop"),
        serve(Trigger, "home", False),
    )
    device = robot.device(
        act="lamp: {service: lamp, field: data, choices: {on: true, off: false}, safe: off},"
        "motor: {services: {on: start, off: stop}, safe: off}, home: {service: home}"
    )
    assert device.set("lamp", "on").accepted and device.set("motor", "on").accepted
    assert "refused: jammed" in device.set("home", "call").reason
    assert device.release().unsafe == ()
    assert calls == [True, "start", "home", "stop", False]


def test_a_goal_is_waited_for_and_fails_if_it_is_rejected_or_aborted(robot):
    lift, device = Lift(robot), robot.device(act=LIFT)
    assert device.set("lift", "0.2 s").accepted and lift.endings == ["succeed"]
    assert "rejected" in device.set("lift", "13 s").reason
    assert "aborted" in device.set("lift", "0 s").reason
    assert device.perform("lift", "50 s", 0.2).accepted and lift.endings[-1] == "canceled"
    assert device.release().unsafe == ()


@pytest.mark.parametrize("ending", ["until", "budget", "Ctrl-C", "solver killed", "worker killed"])
def test_a_goal_is_cancelled_and_a_stream_stopped_on_any_ending(robot, ending):
    lift, heard = Lift(robot), robot.subscribe(Twist, "cmd_vel")
    robot.publish(
        "level", lambda _: Float64(data=float(ending == "until" and lift.started.is_set()))
    )
    do = (
        "{speed: 0.1 m/s, lift: 50 s" + ", for: 20 s, until: level > 0" * (ending != "budget") + "}"
    )
    task = f"budget: {7 if ending == 'budget' else 60} s\nclaims: {{up: {{do: {do}, check: level > 0}}}}"
    run = robot.start(robot.rig(LEVEL, f"{drive()}, {LIFT}"), task)
    assert lift.started.wait(60)
    if ending == "worker killed":
        os.kill(children(children(run.pid)[0])[0], signal.SIGKILL)
    elif ending in ("Ctrl-C", "solver killed"):
        run.send_signal(signal.SIGINT if ending == "Ctrl-C" else signal.SIGKILL)
    eventually(lambda: lift.endings == ["canceled"] and speeds(heard)[-1] == 0, within_s=15)
    if ending != "solver killed":
        status, result = robot.lab.finish(run)
        assert (status, result["safe"]) == (0 if ending == "until" else 3, True)
        assert audited(robot.lab.store, result["run"]).holds


def test_an_until_that_goes_blind_ends_the_action(robot):
    heard = robot.subscribe(Twist, "cmd_vel")
    robot.publish("level", lambda _: Float64(data=float("nan") if any(speeds(heard)) else 0.0))
    task = "claims: {on: {do: {speed: 0.1 m/s, until: level > 1}, check: level < 1}}"
    status, result = robot.solve(robot.rig(LEVEL, drive()), task)
    assert status == 3 and "stopped after" in result["reason"] and "NaN" in result["reason"]
    assert speeds(heard)[-1] == 0


def test_any_ros_program_can_perform_a_motion_under_a_lease_and_cancel_it(robot):
    heard, lab = robot.subscribe(Twist, "cmd_vel"), robot.lab
    lab.up(rig=lab.write("rig.yaml", robot.rig(act=drive())))
    client = ActionClient(robot.node, Perform, "base/perform")
    lease = robot.node.create_client(Lease, "base/lease")
    assert client.wait_for_server(30) and lease.wait_for_service(30)
    goal = Perform.Goal(holder="me", control="speed", value=Value(number=10.0), duration_s=9.0)

    refused = answer(answer(client.send_goal_async(goal)).get_result_async()).result
    assert "holds no lease" in refused.reason and not heard
    request = Lease.Request(operation="acquire", holder="me", duration_s=10.0)
    assert answer(lease.call_async(request)).held
    handle = answer(client.send_goal_async(goal))
    eventually(lambda: 0.1 in speeds(heard))
    handle.cancel_goal_async()
    assert answer(handle.get_result_async()).result.accepted
    eventually(lambda: speeds(heard)[-1] == 0)
