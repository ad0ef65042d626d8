"""Whether a node still runs. One that has crashed stays on the graph for about 20 s."""

from rcl_interfaces.srv import GetParameterTypes

from cognizer_ros.drivers.base import Deadline, RefusedError
from cognizer_ros.drivers.ros.graph import Graph


def require_alive(graph: Graph, node: str, timeout_s: float, deadline: Deadline) -> None:
    """Ask the node for the types of no parameters. One without that service cannot be asked."""
    service = f"{node}/get_parameter_types"
    if not node.startswith("/") or not graph.node.count_services(service):
        return
    try:
        graph.call(GetParameterTypes, service, GetParameterTypes.Request(), timeout_s, deadline)
    except RefusedError:
        deadline.check()
        raise RefusedError(f"{node} does not answer, so it may have crashed") from None
