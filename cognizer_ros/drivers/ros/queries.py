"""Quantities that a node is asked for."""

from typing import Any

from lifecycle_msgs.srv import GetState
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.serialization import serialize_message
from std_srvs.srv import Trigger

from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, Sample, keeping
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.observe_schema import LIFECYCLE_STATES, RosObserve

_SCALARS = {
    ParameterType.PARAMETER_BOOL: "bool_value",
    ParameterType.PARAMETER_INTEGER: "integer_value",
    ParameterType.PARAMETER_DOUBLE: "double_value",
    ParameterType.PARAMETER_STRING: "string_value",
}


class Query:
    def __init__(self, keys: RosObserve, graph: Graph, timeout_s: float) -> None:
        self._keys, self._gauge, self._graph, self._timeout_s = keys, keys.gauge(), graph, timeout_s

    def forget(self) -> None:
        pass

    def sense(self, occasion: Occasion, deadline: Deadline) -> Sample:
        keys, standing, note = self._keys, Standing.MEASURED, ""
        if keys.service:
            answer = self._ask(Trigger, keys.service, deadline)
            held, note = answer.success, answer.message
        elif keys.lifecycle:
            answer = self._ask(GetState, f"{keys.lifecycle}/get_state", deadline)
            label = note = answer.current_state.label
            held = label if label in LIFECYCLE_STATES else "changing"
        else:
            name = f"{keys.node}/get_parameters"
            answer = self._ask(GetParameters, name, deadline, names=[keys.parameter])
            held, standing = self._parameter(answer), Standing.ATTESTED  # a setting, as in a store
        raw = serialize_message(answer)
        with keeping(raw):
            return Sample(self._gauge.value(held), raw, standing, note)

    def _parameter(self, answer: Any) -> object:
        kind = answer.values[0].type if answer.values else ParameterType.PARAMETER_NOT_SET
        if kind not in _SCALARS:
            problem = "is a list" if kind else "is not set"
            raise RefusedError(f"'{self._keys.parameter}' of {self._keys.node} {problem}")
        return getattr(answer.values[0], _SCALARS[kind])

    def _ask(self, kind: Any, name: str, deadline: Deadline, **fields: object) -> Any:
        graph, name = self._graph, self._graph.resolve(name)
        answer = graph.call(kind, name, kind.Request(**fields), self._timeout_s, deadline)
        if (servers := graph.node.count_services(name)) > 1:
            raise RefusedError(
                f"ambiguous: {servers} nodes serve {name}", serialize_message(answer)
            )
        return answer
