"""Machines of their own, as network namespaces, with real DDS between them."""

import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import fleet
import pytest
from conftest import COGNIZER, eventually
from machines import UnavailableError, machines
from network import SUBNET, finish

DOMAIN = {"ROS_DOMAIN_ID": "7"}
# Any ROS program. It lists the namespaces in which a device answers, once those named to it have.
VISITOR = """
import sys, time, rclpy
from cognizer_ros.srv import Describe
rclpy.init()
node = rclpy.create_node("visitor")
clients = {name: node.create_client(Describe, f"/{name}/{name}/describe") for name in ("closed", "open")}
answered, ends_at = set(), time.monotonic() + 60
while time.monotonic() < ends_at:
    for name, client in clients.items():
        if client.service_is_ready() and name not in answered:
            client.call_async(Describe.Request()).add_done_callback(lambda _, n=name: answered.add(n))
    rclpy.spin_once(node, timeout_sec=0.05)
    if sys.argv[1] in answered:
        ends_at = min(ends_at, time.monotonic() + 1)
print(*sorted(answered))
"""


def made(stack, number):
    try:
        return stack.enter_context(machines(number))
    except UnavailableError as error:
        pytest.skip(f"network namespaces cannot be made: {error}")


def test_by_default_no_other_machine_reaches_the_nodes_whatever_ros_was_told(tmp_path):
    with ExitStack() as stack:
        rigs = {n: stack.enter_context(fleet.gauge(tmp_path, n, 0)) for n in ("closed", "open")}
        here, there = made(stack, 2)
        told = DOMAIN | SUBNET | {"ROS_STATIC_PEERS": there.address}
        here.up("--rig", rigs["closed"], "--namespace", "closed", "--no-solver", **told)
        sockets = [
            line.split()[3].rpartition(":") for line in here.output("ss", "-ulnH").splitlines()
        ]
        assert {at for at, _, port in sockets if int(port) < 32768} == {"0.0.0.0%lo"}
        here.up("--rig", rigs["open"], "--namespace", "open", "--no-solver", "--network", **told)
        visit = (sys.executable, "-c", VISITOR)
        outside = there.spawn(*visit, "open", **DOMAIN, ROS_STATIC_PEERS=here.address)
        assert "closed" in here.output(*visit, "closed", **DOMAIN)
        assert outside.communicate()[0].split() == ["open"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A solver and a slow gauge here. There, on other clocks, a quick gauge and a rig with controls."""
    folder, heard = tmp_path_factory.mktemp("site"), []
    with ExitStack() as stack:
        near = stack.enter_context(fleet.gauge(folder, "near", 0.2))
        far = stack.enter_context(fleet.gauge(folder, "far", 0))
        controls = stack.enter_context(fleet.rig(folder, (0, 1), 1, heard))
        here, there = made(stack, 2)
        there.steady_ahead_s, there.wall_ahead_s = 50_000, -86_400
        clocks = there.output(
            sys.executable, "-c", "import time; print(time.time(), time.monotonic())"
        )
        wall_s, steady_s = map(float, clocks.split())
        assert wall_s < time.time() - 80_000 and steady_s > time.monotonic() + 40_000
        for rig in (far, controls):
            there.up("--rig", rig, "--network", "--no-solver")
        here.up("--rig", near, "--network")

        def start(text, *options):
            (task := folder / "task.yaml").write_text(f"patterns: []\n{text}")
            return here.run(task, "--network", *options)

        yield SimpleNamespace(start=start, here=here, there=there, heard=heard)


@pytest.fixture
def link(site):
    site.heard.clear()
    yield site.there
    site.there.delay_s = site.there.loss = 0.0


def test_the_choice_of_channel_follows_the_round_trip(site, link):
    def choose():
        status, result = finish(site.start("check: level > 0.5 V"))
        options = result["decisions"][0]["options"] if status == 0 else ()
        prices = {option["channel"]: option["price_s"] for option in options}
        return "far.level" in prices and (result["evidence"][0]["channel"], prices["far.level"])

    eventually(lambda: (chosen := choose()) and chosen[0] == "far.level", 60)
    link.delay_s = 0.25
    channel, far_s = eventually(choose, 60)
    assert channel == "near.level" and far_s >= 0.5


def test_with_packets_lost_and_clocks_apart_each_command_and_reading_happens_once(site, link):
    def attempt():
        site.heard.clear()
        task = (
            "given: {d0_level: 1 V}\nclaims: {c: {do: {d1_level: 2 V}, check: d0_q0 + d1_q0 > 1 V}}"
        )
        status, _ = finish(site.start(task))
        once = [("d1", "LEVEL 2"), ("d0", "Q0?"), ("d1", "Q0?")]
        assert all(site.heard.count(line) in ((1,) if status == 0 else (0, 1)) for line in once)
        return status == 0

    link.delay_s, link.loss = 0.005, 0.1
    eventually(attempt, 60)


def test_a_caller_cannot_choose_where_a_solver_on_the_network_writes(site):
    status, result = finish(site.start("check: level > 0 V", "--store", site.here.folder / "mine"))
    assert status == 2 and "only to its own store" in result["error"]
    assert not (site.here.folder / "mine").exists()


def test_a_partition_ends_safe_and_inconclusive_and_says_what_was_not_confirmed(site, link):
    task = "given: {d0_level: 1 V, d1_level: 2 V}\nclaims: {c: {hold: 50 s, check: d0_q0 > 0 V}}"
    run = site.start(task)
    eventually(lambda: ("d1", "LEVEL 2") in site.heard)
    link.loss = 1.0
    status, result = finish(run)
    assert site.heard[-3:] == [("d1", "LEVEL 2"), ("d1", "LEVEL 0"), ("d0", "LEVEL 0")]
    assert (status, result["verdict"], result["safe"]) == (4, "inconclusive", False)
    assert [entry.partition(":")[0] for entry in result["unsafe"]] == ["d1_level", "d0_level"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "no rig was given"),
        (("--rig=r.yaml", "--no-solver", "--store=s"), "kept by the solver"),
    ],
)
def test_up_refuses_options_that_would_start_nothing_or_be_ignored(lab, options, said):
    process = lab.spawn([COGNIZER, "up", *options])
    assert said in process.communicate()[1] and process.returncode == 2
