"""Several callers on one set of device nodes, and answers that do not arrive."""

import threading
import uuid
from collections import Counter
from contextlib import ExitStack
from decimal import Decimal
from itertools import pairwise

import fleet
import pytest
from cognizer_ros.action import Perform, Solve
from cognizer_ros.msg import Value
from cognizer_ros.srv import Intervene, Lease
from conftest import Caller, eventually
from rclpy.action import ActionServer
from rclpy.node import Node
from rclpy.service import Service
from std_msgs.msg import String
from virtual_world import CONFIG, WORKSHOP, VirtualWorld

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.report import Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.drivers.base import Identity, Sample, SteadyClock
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.nodes import retries
from cognizer_ros.nodes.device_node import DeviceNode
from cognizer_ros.nodes.graph_access import GraphAccess
from cognizer_ros.nodes.sent_goal import GoalClient, SentGoal
from cognizer_ros.nodes.solver_node import SolverNode
from cognizer_ros.nodes.spinning import soon, spinning
from cognizer_ros.runtime import requests
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.lease_keeper import LeaseKeeper
from cognizer_ros.runtime.station import Station

SERIAL = "driver: serial, identify: {query: I, expect: I}"
RIG = f"""
name: press
interlocks:
  cold: not (heater > 0 V and ram == "down")
devices:
  vent: {{{SERIAL}, port: /dev/full,
    act: {{fan: {{command: "F {{value}}", range: [0, 5], safe: 5}}}}}}
  press: {{{SERIAL}, port: /dev/null, observe: {{strokes: {{query: S}}}},
    act: {{ram: {{choices: {{down: D, up: U}}, safe: up}},
          belt: {{command: "B {{value}}", unit: V, range: [0 V, 5 V], safe: 0 V, max_time: 5 s}}}}}}
  oven: {{{SERIAL}, port: /dev/zero, observe: {{warmth: {{query: W}}, glow: {{query: G}}}},
    act: {{heater: {{command: "H {{value}}", unit: V, range: [0 V, 5 V], safe: 0 V}}}}}}
"""


class Instruments:
    """One driver for every device. It reads 1, once `ready` is set."""

    def __init__(self):
        self.heard, self.ready = [], threading.Event()
        self.ready.set()

    def open(self, deadline):
        return Identity("I")

    def read(self, quantity, deadline):
        self.heard.append(quantity)
        while not self.ready.is_set():
            deadline.sleep(0.01)
        return Sample(Decimal(1), b"1")

    def write(self, setting, deadline):
        self.heard.append(str(setting))
        return b""

    def close(self):
        pass


class Shop:
    """Real nodes in this process."""

    def __init__(self, contexts, stack, folder):
        self.contexts, self.stack, self.folder = contexts, stack, folder
        self.namespace, self.instruments = f"/shop_{uuid.uuid4().hex[:8]}", Instruments()
        station = Station(read_rig(Document("rig.yaml", RIG)).rig, SteadyClock())
        for name in station.rig.devices:
            device = Device(name, self.instruments, station)
            node = self.spin(DeviceNode(device, self.namespace, contexts[0], quiet=True))
            if node.port_node:
                self.spin(node.port_node)

    def spin(self, node):
        return self.stack.enter_context(spinning(node))

    def solver(self):
        return self.spin(
            SolverNode(self.namespace, self.contexts[1], self.folder / uuid.uuid4().hex)
        )

    def caller(self):
        return Caller(self.spin(Node("caller", namespace=self.namespace, context=self.contexts[1])))


def solve(solver, text):
    rig, request = solver.links.describe(None, lambda: False), SolveRequest(text)
    return solver.solve(request, request.bind(rig), rig, Watcher())


@pytest.fixture
def shop(contexts, tmp_path):
    with ExitStack() as stack:
        yield Shop(contexts, stack, tmp_path)


def test_a_second_solver_is_refused_while_the_first_is_in_a_read_and_does_not_disturb_it(shop):
    first, second, reports = shop.solver(), shop.solver(), []
    shop.instruments.ready.clear()
    task = "given: {ram: up, heater: 2 V}\ncheck: warmth > 0"
    thread = threading.Thread(target=lambda: reports.append(solve(first, task)))
    thread.start()
    try:
        eventually(lambda: "warmth" in shop.instruments.heard)
        with pytest.raises(DeviceError, match="is leased to"):
            solve(second, task)
        assert shop.instruments.heard[-2:] == ["heater = 2 V", "warmth"]
    finally:
        shop.instruments.ready.set()
        thread.join()
    assert reports[0].verdict.value == solve(second, task).verdict.value == "verified"


def test_a_node_refuses_a_direct_call_without_its_lease_out_of_range_or_against_an_interlock(shop):
    call = shop.caller()
    performs = GoalClient(call.node, Perform, "press/perform")
    assert performs.wait_for_server(30)

    def intervene(device, control, holder="me", **value):
        fields = {"holder": holder, "control": control, "value": Value(**value)}
        return call(Intervene, f"{device}/intervene", **fields)

    def perform(control, holder="me", **value):
        goal, ends = Perform.Goal(holder=holder, control=control, value=Value(**value)), []
        goal.then.number = float("nan")
        soon(call.node, lambda: SentGoal(performs, goal, lambda _, end: ends.append(end)))
        return eventually(lambda: ends)[0]

    for device in ("press", "oven"):
        lease = {"operation": "acquire", "holder": "me", "duration_s": 10.0}
        eventually(lambda d=device, fields=lease: call(Lease, f"{d}/lease", **fields).held)
    unknown = intervene("oven", "heater", number=1.0)  # nothing has been said of the ram
    assert intervene("press", "ram", word="up").accepted
    assert intervene("oven", "heater", number=1.0).accepted
    for refused, why in (
        (unknown, "interlock 'cold'"),
        (intervene("press", "ram", word="down"), "interlock 'cold'"),
        (perform("ram", word="down"), "interlock 'cold'"),
        (intervene("oven", "heater", number=5.01), "out of range"),
        (perform("belt", number=-1.0), "out of range"),
        (intervene("oven", "heater", "other", number=2.0), "no lease"),
        (intervene("oven", "heater", "", number=2.0), "no lease"),
        (perform("belt", "other", number=1.0), "no lease"),
    ):
        assert why in refused.reason and not (refused.accepted or refused.sent)
    assert shop.instruments.heard == ["ram = up", "heater = 1 V"]


def test_a_perform_that_leaves_out_then_goes_back_to_safe_and_not_to_zero(shop):
    call = shop.caller()
    performs = GoalClient(call.node, Perform, "vent/perform")
    assert performs.wait_for_server(30)
    lease = {"operation": "acquire", "holder": "me", "duration_s": 10.0}
    eventually(lambda: call(Lease, "vent/lease", **lease).held)

    def last_command(**then):
        goal, ends = Perform.Goal(holder="me", control="fan", value=Value(number=1.0), **then), []
        soon(call.node, lambda: SentGoal(performs, goal, lambda _, end: ends.append(end)))
        assert eventually(lambda: ends)[0].accepted
        return shop.instruments.heard[-1]

    assert last_command() == "fan = 5"
    assert last_command(then=Value(number=2.0)) == "fan = 2"
    assert last_command(then_is_set=True) == "fan = 0"


ACTIONS = """
given: {heater: 0 V}
claims:
  pressed: {do: {ram: down}, check: strokes > 0}
  moved: {do: {belt: 1 V, for: 20 ms}, check: warmth + glow > 0}
"""


def test_when_every_first_answer_is_dropped_nothing_is_done_or_read_twice(shop, monkeypatch):
    solver = shop.solver()
    assert solve(solver, ACTIONS).verdict.value == "verified"
    once, dropped = Counter(shop.instruments.heard), Counter()
    shop.instruments.heard.clear()

    def dropping(send):
        def every_other(server, first, second):
            name = getattr(server, "srv_name", "perform").rpartition("/")[2]
            if name not in ("describe", "lease"):
                dropped[id(server), name] += 1
                if dropped[id(server), name] % 2:
                    return
            send(server, first, second)

        return every_other

    monkeypatch.setattr(retries, "_LEAST_WAIT_S", 0.05)
    monkeypatch.setattr(Service, "send_response", dropping(Service.send_response))
    for_results = dropping(ActionServer._send_result_response)
    monkeypatch.setattr(ActionServer, "_send_result_response", for_results)
    assert solve(solver, ACTIONS).verdict.value == "verified"
    assert Counter(shop.instruments.heard) == once and once["ram = down"] == once["belt = 1 V"] == 1
    assert {name for _, name in dropped} >= {"intervene", "observe_many", "perform"}


def test_a_fault_in_a_driver_is_answered_and_not_waited_out(shop):
    shop.instruments.read = lambda quantity, deadline: 1 / 0
    report = solve(shop.solver(), "budget: 1 h\ncheck: warmth + strokes > 0")
    assert report.verdict.value == "inconclusive" and "ZeroDivisionError" in report.reason


def test_a_repeat_whose_answer_is_no_longer_kept_is_not_carried_out_again():
    world = VirtualWorld(WORKSHOP)
    fixture = world.bench.devices["fixture"]
    fixture.lease(requests.Lease(requests.Operation.ACQUIRE, "me", duration_s=10))
    press, count = (
        requests.Intervene("press", "down", "me", "#1"),
        requests.Observe("part", "me", "#2"),
    )
    assert fixture.intervene(press).accepted and fixture.observe(count).value
    for number in range(300):
        fixture.observe(requests.Observe("strokes", request_id=str(number)))
    assert fixture.intervene(press).sent and "no longer kept" in fixture.observe(count).reason
    assert (world.commands, world.count("fixture.part")) == ([("press", "down")], 1)
    assert fixture.observe(requests.Observe("part", "me", "#3")).value


def test_a_refusal_that_was_lost_is_asked_for_again():
    world, lost = VirtualWorld(), []
    world.bench.devices["load"].lease(requests.Lease(requests.Operation.ACQUIRE, "other", "", 10))
    world.bench.delay = lambda call: 0.0 if lost or call.device != "load" else lost.append(call)
    with pytest.raises(DeviceError, match="load is leased to other"):
        world.run("check: iin < 1 A")
    assert world.clock.time < 0.5


def test_two_solvers_in_one_namespace_run_nothing_until_one_has_gone(shop):
    def solver():
        node = SolverNode(shop.namespace, shop.contexts[1], shop.folder)
        node.offer_action()
        return spinning(node)

    def ask():
        ends = []
        goal = Solve.Goal(task="check: warmth > 0")
        soon(caller, lambda: SentGoal(client, goal, lambda _, end: ends.append(end)))
        return eventually(lambda: ends)[0]

    caller, present = shop.caller().node, []
    client = GoalClient(caller, Solve, "solver/solve")
    caller.create_subscription(String, "solver/_presence", lambda m: present.append(m.data), 10)
    with solver():
        with solver():
            eventually(lambda: sum(count > 1 for count in Counter(present).values()) == 2)
            assert "two solvers are running" in ask().error and not shop.instruments.heard
        assert eventually(lambda: ask().report.verdict) == "verified"


def test_rigs_on_a_slow_link_are_released_last_touched_first_and_none_lapses_meanwhile():
    names, round_trip_s = [f"d{n}" for n in range(12)], 0.25
    keeper = LeaseKeeper("me", Rig(Description(n, peers=(n,)) for n in names), lambda *_: None)
    sent, heard = [], 0
    for now in (tick / 100 for tick in range(1000)):
        if now == 1:
            keeper.release(names[::-1], now)
        while heard < len(sent) and sent[heard].sent_at + round_trip_s <= now:
            keeper.hear(sent[heard], requests.LeaseAnswer(held=True), now)
            heard += 1
        sent += keeper.calls(now, moving=False)
    releases = [call for call in sent if call.request.operation is requests.Operation.RELEASE]
    assert keeper.finished and [call.device for call in releases] == names[::-1]
    assert all(b.sent_at - a.sent_at > round_trip_s - 0.001 for a, b in pairwise(releases))
    times = [call.sent_at for call in sent if call.device == "d0"]
    assert max(b - a for a, b in pairwise(times)) < requests.LEASE_S / 2


def test_two_rigs_cannot_lease_the_topics_of_one_robot_at_once():
    def station(namespace):
        read = read_rig(Document.load(CONFIG / "rover.rig.yaml"))
        made = Station(read.rig, SteadyClock())
        GraphAccess(namespace, made, b"", sim_time=False).serve(read.drivers)
        return made

    robot = f"/robot_{uuid.uuid4().hex[:8]}"
    first, second, elsewhere = station(robot), station(robot), station(f"{robot}_2")
    device = next(iter(first.rig.devices))
    assert first.acquire(device, "one", 10) is elsewhere.acquire(device, "two", 10) is None
    assert f"{robot}/cmd_vel is leased to another run" in second.acquire(device, "three", 10)
    assert first.release("one") and elsewhere.release("two")
    assert second.acquire(device, "three", 10) is None and second.release("three")


def test_a_few_renewals_at_a_time_hold_fifty_devices_and_come_round_to_each(tmp_path):
    with fleet.rig(tmp_path, range(50), 1) as rig:
        world, renewed = VirtualWorld(rig.read_text(), lambda _: {"d49_q0": 1}), Counter()

    def count(call):
        if getattr(call.request, "operation", None) is requests.Operation.RENEW:
            renewed[call.device] += 1
        return 0.01

    world.bench.delay = count
    result = world.run("given: {d0_level: 1 V}\nclaims: {c: {hold: 6 s, check: d49_q0 > 0 V}}")
    assert result["verdict"] == "verified" and len(renewed) == 50 and renewed.total() < 150


def test_a_rig_that_has_left_is_not_waited_for(shop):
    links = shop.solver().links
    text = f"devices: {{guest: {{{SERIAL}, port: /dev/null, observe: {{level: {{query: L}}}}}}}}"
    guest = Device(
        "guest", shop.instruments, Station(read_rig(Document("g", text)).rig, SteadyClock())
    )
    node = DeviceNode(guest, shop.namespace, shop.contexts[0], quiet=True)
    with spinning(node), spinning(node.port_node):
        eventually(lambda: "guest" in links.describe(None, lambda: False).devices)
    eventually(lambda: links.on_graph() == {"press", "oven", "vent"})
    assert {*links.describe(None, lambda: False).devices} == {"press", "oven", "vent"}
