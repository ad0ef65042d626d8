"""The solver's connections to the device nodes in its namespace."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from rclpy.node import Node

import cognizer_ros.srv as srv
from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.rig import Rig
from cognizer_ros.drivers.base import Complete, Deadline, SteadyClock
from cognizer_ros.nodes.asker import Asker
from cognizer_ros.nodes.motion_links import MotionLinks
from cognizer_ros.nodes.network import discovery_s
from cognizer_ros.nodes.retries import Retries
from cognizer_ros.nodes.spinning import SERVICE_QOS, hidden_node, spinning
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.runtime.handwork import ask_for
from cognizer_ros.runtime.interlocks import interlocked_settling_s
from cognizer_ros.runtime.protocol import Call, Reply
from cognizer_ros.runtime.requests import (
    Acknowledgement,
    Answer,
    Collect,
    Collected,
    Consult,
    Describe,
    Handwork,
    Intervene,
    Lease,
    LeaseAnswer,
    Observation,
    Observations,
    Observe,
    ObserveMany,
    Perform,
)

_START_S = 30.0
_POLL_S = 0.002
_ASK_AGAIN_S, _LOOK_AGAIN_S = 0.5, 0.05
_DEVICES_PER_NODE = 6
"""rclpy goes through all of a node's clients several times for each answer."""
_SERVICES: dict[type, tuple[str, Any, Any]] = {
    Describe: ("describe", srv.Describe, Description),
    Observe: ("observe", srv.Observe, Observation),
    ObserveMany: ("observe_many", srv.ObserveMany, Observations),
    Collect: ("collect", srv.Collect, Collected),
    Intervene: ("intervene", srv.Intervene, Acknowledgement),
    Lease: ("lease", srv.Lease, LeaseAnswer),
}


class Links:
    def __init__(self, node: Node, complete: Complete | None = None) -> None:
        self._node, self.complete = node, complete
        self._clients: dict[str, dict[type, Any]] = {}
        self._unanswered: dict[Any, Any] = {}
        self._host, self._further_nodes = node, ExitStack()
        self._retries = Retries()
        self._motions = MotionLinks(node)
        self._asker, self._is_over = Asker(node), threading.Event()
        self._rig = Rig()
        """As last described. It is the same object for as long as nothing has changed."""

    def describe(self, starting: Rig | None, give_up: Callable[[], bool]) -> Rig:
        """Ask every device here what it offers. Raises `DeviceError` unless all can be used.

        With `starting`, a rig whose nodes the caller has just started, only its devices are asked.
        """
        expected = starting.devices if starting else {}
        opening_s = (_START_S + device.timeout_s for device in expected.values())
        deadline = time.monotonic() + max(opening_s, default=discovery_s())
        if starting:  # its nodes first make safe what an earlier run left
            deadline += interlocked_settling_s(starting)
        found: dict[str, Description] = {}
        ask_at: dict[str, float] = {}
        first_at: dict[str, float] = {}
        seen: set[str] = set()
        look_at = 0.0
        known, heard = self._rig.devices, threading.Event()

        def hear(device: Description) -> None:
            is_known = device.name in known and known[device.name].revision == device.revision
            found[device.name] = known[device.name] if is_known else device
            heard.set()

        while True:
            heard.clear()
            answered = dict(found)
            promised = {*expected, *(peer for device in answered.values() for peer in device.peers)}
            if not starting and (now := time.monotonic()) >= look_at:
                seen, look_at = self.on_graph(), now + _LOOK_AGAIN_S
            silent = (promised | seen) - answered.keys()
            if (answered and not silent) or time.monotonic() > deadline or give_up():
                break
            for name in silent:
                if (now := time.monotonic()) >= ask_at.get(name, now) and self._is_ready(name):
                    # Ever less often, since a large description takes a while to send.
                    ask_at[name] = now + max(_ASK_AGAIN_S, now - first_at.setdefault(name, now))
                    revision = known[name].revision if name in known else ""
                    self._ask(name, Describe(revision), hear)
            heard.wait(_POLL_S)

        # A silent node that no rig claims is one that died, and has yet to leave the graph.
        namespace = self._node.get_namespace()
        faults = [device.fault for _, device in sorted(answered.items()) if device.fault]
        faults += [
            f"the node of {name} did not answer in {namespace}"
            for name in sorted(silent & promised)
        ]
        if seen and not (faults or answered):
            names = ", ".join(sorted(seen))
            faults = [f"there are no device nodes in {namespace} that answer ({names} did not)"]
        if faults or not answered:
            raise DeviceError("\n".join(faults) or f"there are no device nodes in {namespace}")
        if answered.keys() != known.keys() or any(answered[n] is not known[n] for n in known):
            self._rig = Rig(device for _, device in sorted(answered.items()))
        rig = self._rig
        deadline = time.monotonic() + discovery_s()
        for name in {control.device for control in rig.controls.values() if control.max_time_s}:
            while not self._motions.is_ready(name):
                if time.monotonic() > deadline or give_up():
                    raise DeviceError(f"the node of {name} offers no perform action in {namespace}")
                time.sleep(_POLL_S)
        return rig

    def send(self, call: Call, deliver: Callable[[Reply], None]) -> None:
        def reply(answer: Answer) -> None:
            deliver(Reply(call, answer))

        if isinstance(request := call.request, Perform):
            self._retries.start(partial(self._motions.ask, call), reply)
        elif isinstance(request, Handwork):
            self._aside(partial(ask_for, request, self._asker.put), reply)
        elif isinstance(request, Consult):
            complete = self.complete
            assert complete
            self._aside(lambda d: complete(request.prompt, d.within(request.timeout_s)), reply)
        elif isinstance(request, Lease):  # a run repeats those itself
            self._ask(call.device, request, reply)
        else:
            self._retries.start(partial(self._ask, call.device, request), reply)

    def ask_again(self) -> None:
        """Call often, for as long as the calls that were sent are still wanted."""
        self._retries.repeat_overdue()

    def collect(self, device: str, frame: str, deliver: Callable[[Collected], None]) -> None:
        self._ask(device, Collect(frame), deliver)

    def interrupt(self, call: Call) -> None:
        self._motions.interrupt(call)

    def forget_unanswered(self) -> None:
        self._is_over.set()
        self._is_over = threading.Event()
        self._retries = Retries()
        unanswered, self._unanswered = self._unanswered.copy(), {}
        for future, client in unanswered.items():
            client.remove_pending_request(future)

    def close(self) -> None:
        self._further_nodes.close()

    def _aside(self, work: Callable[[Deadline], Answer], deliver: Callable[[Answer], None]) -> None:
        """On a thread of its own, until the run is over."""
        deadline = Deadline(SteadyClock(), interrupted=self._is_over.is_set)
        threading.Thread(target=lambda: deliver(work(deadline)), daemon=True).start()

    def _ask(self, device: str, request: Any, deliver: Callable[[Any], None]) -> None:
        _, service, answer_kind = _SERVICES[type(request)]
        client = self._clients[device][type(request)]

        def on_answer(future: Any) -> None:
            self._unanswered.pop(future, None)
            deliver(unpack(answer_kind, future.result()))

        future = client.call_async(fill(service.Request(), request))
        self._unanswered[future] = client
        future.add_done_callback(on_answer)

    def on_graph(self) -> set[str]:
        here = self._node.get_namespace().rstrip("/")
        services = self._node.get_service_names_and_types()
        paths = (
            name.rsplit("/", 2) for name, kinds in services if "cognizer_ros/srv/Describe" in kinds
        )
        named = (path for path in paths if len(path) == 3 and path[0] == here)
        # A client keeps the name on the graph too, as our own do after a device has gone.
        return {path[1] for path in named if self._node.count_services("/".join(path))}

    def _is_ready(self, device: str) -> bool:
        if device not in self._clients:
            if (count := len(self._clients)) and not count % _DEVICES_PER_NODE:
                name, node = f"{self._node.get_name()}_links_{count}", self._node
                further = hidden_node(name, node.get_namespace(), node.context)
                self._host = self._further_nodes.enter_context(spinning(further))
            self._clients[device] = {
                kind: self._host.create_client(service, f"{device}/{name}", qos_profile=SERVICE_QOS)
                for kind, (name, service, _) in _SERVICES.items()
            }
        return all(client.service_is_ready() for client in self._clients[device].values())
