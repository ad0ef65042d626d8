"""Nodes that stay up, used as any ROS 2 program would use them."""

import os
import signal

from action_msgs.msg import GoalStatus
from cognizer_ros.action import Solve
from cognizer_ros.msg import Value
from cognizer_ros.srv import Describe, Intervene, Lease, Observe
from commands import children
from conftest import SIMULATED, answer, eventually, is_running
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_action_status_default
from rclpy.task import Future

from cognizer_ros.nodes.topology import processes
from cognizer_ros.sim.pty_instrument import PtyInstrument


def test_running_nodes_serve_one_board_after_another_and_stop_cleanly(lab):
    up = lab.up()
    assert lab.run(*SIMULATED, own_nodes=False)[0] == 0
    lab.fit("lossy-lead")
    status, result = lab.run(*SIMULATED, own_nodes=False)
    assert (status, result["causes"][0]["claim"]) == (1, "enough headroom")
    assert (lab.store / "ledger.sqlite").exists()

    typo = lab.folder / "typo.yaml"
    typo.write_text("check: vuot > 1 V")
    assert lab.run(task=typo, own_nodes=False)[0] == 2
    assert "typo.yaml:1:" in lab.stderr and "Did you mean 'vout'?" in lab.stderr

    started = children(up.pid)
    up.send_signal(signal.SIGINT)
    assert up.wait() == 0
    assert len(started) == 2 and not any(map(is_running, started))


def test_an_instrument_swapped_between_runs_is_noticed_before_any_write(lab):
    lab.up()
    lab.tamper = lambda name, line, reply: reply and reply.replace(b"PS-3005", b"PS-6020")
    assert (lab.run(*SIMULATED, own_nodes=False)[0], lab.commands) == (2, [])
    assert "not 'PS-3005'" in lab.stderr
    lab.tamper = lambda name, line, reply: reply
    assert lab.run(*SIMULATED, own_nodes=False)[0] == 0


def test_nodes_that_started_before_their_instrument_recover_when_it_is_plugged_in(lab):
    meter = lab.bench.instruments["meter"]
    meter.unplug()
    commands = processes(lab.bench.rig, lab.namespace)
    lab.spawn(commands.devices)
    lab.spawn(commands.solver)
    assert lab.run(*SIMULATED, own_nodes=False)[0] == 2
    assert "meter does not exist" in lab.stderr
    lab.bench.instruments["meter"] = PtyInstrument(meter.port, meter.respond)
    eventually(lambda: lab.run(*SIMULATED, own_nodes=False)[0] == 0)


def test_with_no_solver_running_the_error_says_how_to_start_one(lab):
    assert lab.run(own_nodes=False)[0] == 2
    assert "cognizer up" in lab.stderr


def test_the_action_gives_feedback_and_can_be_cancelled(lab, call):
    stalled = lab.stall_under_load()
    lab.up()
    feedback = []
    goal = call.send_goal(lambda message: feedback.append(message.feedback))
    assert stalled.wait(60)
    assert "busy" in answer(call.send_goal().get_result_async()).result.error
    assert not call(Lease, "supply/lease", operation="acquire", holder="other").held
    answer(goal.cancel_goal_async())
    ending = answer(goal.get_result_async())
    report = ending.result.report
    assert (ending.status, report.verdict) == (GoalStatus.STATUS_CANCELED, "inconclusive")
    assert report.safe and lab.is_safe()
    assert ("no short", "passed") in [(c.name, c.status) for f in feedback for c in f.claims]
    assert 0 < feedback[-1].spent_s < feedback[-1].budget_s == 20


def test_a_client_whose_solver_is_killed_says_so_and_the_bench_ends_safe(lab):
    stalled = lab.stall_under_load()
    up = lab.up()
    run = lab.start("--json", *SIMULATED, own_nodes=False)
    assert stalled.wait(60)
    os.kill(children(up.pid)[1], signal.SIGKILL)
    assert lab.finish(run)[0] == 4
    assert "the solver stopped answering" in lab.stderr
    assert lab.is_safe()


def test_a_client_that_never_hears_that_its_goal_was_accepted_can_still_cancel_it(lab, call):
    node, goals, cancelled = call.node, [], []

    async def never_answer(request, response):
        goals.append(bytes(request.goal_id.uuid))
        await Future()

    def cancel(request, response):
        cancelled.append(bytes(request.goal_info.goal_id.uuid))
        return response

    def result(request, response):
        if bytes(request.goal_id.uuid) in cancelled:
            response.status, response.result.error = GoalStatus.STATUS_CANCELED, "it was cancelled"
        return response

    parts, name, group = Solve.Impl, "solver/solve/_action", ReentrantCallbackGroup()
    node.create_service(
        parts.SendGoalService, f"{name}/send_goal", never_answer, callback_group=group
    )
    node.create_service(parts.CancelGoalService, f"{name}/cancel_goal", cancel)
    node.create_service(parts.GetResultService, f"{name}/get_result", result)
    node.create_publisher(parts.FeedbackMessage, f"{name}/feedback", 10)
    node.create_publisher(
        parts.GoalStatusMessage, f"{name}/status", qos_profile_action_status_default
    )
    run = lab.start("--json", own_nodes=False)
    eventually(lambda: goals)
    run.send_signal(signal.SIGINT)
    assert lab.finish(run) == (2, {"error": "it was cancelled"})
    assert {*cancelled} == {*goals}


def test_a_device_describes_itself_and_guards_every_call(lab, call):
    lab.up()
    described = call(Describe, "meter/describe")
    assert [(c.quantity, c.standing) for c in described.channels] == [
        ("vin", "simulated"),
        ("vout", "simulated"),
    ]
    assert described.controls[0].safe.word == "none"
    assert described.controls[0].price_s > described.controls[0].settle_s == 0.02
    assert "via probe = output" in call(Observe, "meter/observe", quantity="vout").reason
    assert call(Observe, "supply/observe", quantity="supply_mode").raw.tobytes() == b"CV\r\n"
    assert "Did you mean 'acquire'" in call(Lease, "supply/lease", operation="aquire").reason

    def set_volts(number, **fields):
        fields |= {"holder": "me", "control": "supply_voltage", "value": Value(number=number)}
        return call(Intervene, "supply/intervene", **fields)

    assert "no lease" in set_volts(5.0).reason
    assert call(Lease, "supply/lease", operation="acquire", holder="me", duration_s=10.0).held
    assert not any(set_volts(bad).accepted for bad in (15.1, float("nan"), float("inf")))
    assert set_volts(5.0, request_id="once").accepted and set_volts(5.0, request_id="once").accepted
    assert lab.commands == [("supply", "VOLT 5")]
    assert call(Lease, "supply/lease", operation="release", holder="me").held
    assert "no lease" in set_volts(5.0).reason
    assert lab.commands == [("supply", "VOLT 5"), ("supply", "VOLT 0")]


def test_a_device_starts_itself_and_deactivating_it_makes_safe(lab, call):
    def change(transition):
        return call(
            ChangeState, "supply/change_state", transition=Transition(id=transition)
        ).success

    lab.up()
    assert call(GetState, "supply/get_state").current_state.label == "active"
    call(Lease, "supply/lease", operation="acquire", holder="me", duration_s=10.0)
    call(
        Intervene, "supply/intervene", holder="me", control="supply_output", value=Value(word="on")
    )
    assert lab.bench.output
    assert change(Transition.TRANSITION_DEACTIVATE) and not lab.bench.output
    assert "supply is not active" in answer(call.send_goal().get_result_async()).result.error
    assert change(Transition.TRANSITION_ACTIVATE)
    assert answer(call.send_goal().get_result_async()).result.report.verdict == "verified"
