"""Picks what sets a control."""

import re
from typing import Protocol

from rclpy.serialization import serialize_message

from cognizer_ros.core.devices import Control, Description
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Deadline, Progress, RefusedError
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.commands import fill_in, require_stoppable
from cognizer_ros.drivers.ros.goals import GoalOutlet
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.interfaces import load_type
from cognizer_ros.drivers.ros.streams import TopicOutlet


class Outlet(Protocol):
    def write(self, setting: Setting, deadline: Deadline) -> bytes: ...

    def progress(self) -> Progress: ...

    def known_at_rest(self) -> None:
        """Its device has started cleanly, so no process before this one left it running.

        Raises `UnstoppableError` if the graph already shows that the control cannot be used.
        """


def make_outlet(control: Control, keys: RosAct, graph: Graph, device: Description) -> Outlet:
    timeout_s = device.timeout_s
    if keys.action:
        return GoalOutlet(control.name, keys, graph, timeout_s)
    if not keys.topic:
        return _ServiceOutlet(keys, graph, timeout_s)
    name = graph.resolve(keys.topic)
    outlet: TopicOutlet = graph.outlets.setdefault(name, TopicOutlet(name, graph, timeout_s))
    guarded = {word for each in device.interlocks for word in re.findall(r"\w+", each.check)}
    outlet.add(control, keys, is_interlocked=control.name in guarded)
    return outlet


class _ServiceOutlet:
    def __init__(self, keys: RosAct, graph: Graph, timeout_s: float) -> None:
        self._keys, self._graph, self._timeout_s = keys, graph, timeout_s

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        keys, graph = self._keys, self._graph
        name = graph.resolve(keys.service or keys.services[str(setting.value)])
        if not (
            type_name := graph.wait(lambda: graph.service_type(name), self._timeout_s, deadline)
        ):
            raise RefusedError(f"nothing serves {name}")
        kind = load_type(type_name)
        require_stoppable(kind.Request(), keys, name)
        request = fill_in(kind.Request(), keys, setting.value)
        answer = graph.call(kind, name, request, self._timeout_s, deadline)
        raw: bytes = serialize_message(answer)
        if not all(getattr(answer, flag, True) for flag in ("success", "ok", "accepted")):
            raise RefusedError(
                f"{name} refused: {getattr(answer, 'message', '') or 'it gave no reason'}", raw
            )
        return raw

    def progress(self) -> Progress:
        return Progress.STEADY

    def known_at_rest(self) -> None:
        keys, graph = self._keys, self._graph
        for name in map(graph.resolve, [keys.service] if keys.service else keys.services.values()):
            try:
                kind = load_type(graph.service_type(name) or "")
            except RefusedError:  # the command will say so
                continue
            require_stoppable(kind.Request(), keys, name)
