"""`cognizer mcp`."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.nodes.local import LocalNodes
from cognizer_ros.nodes.signals import end_soon, stop_requests
from cognizer_ros.serving.desk import Desk, settable

_POLL_S = 0.05


def serve_agents(
    options: SolveRequest, rig: Path, namespace: str, acts: Sequence[str], *, sim_time: bool
) -> int:
    try:
        from cognizer_ros.serving.tools import make_server
    except ImportError:
        raise InputError("this needs the Python package 'mcp', version 2. Install it.") from None
    with stop_requests() as stop_requested, ExitStack() as stack:
        nodes = LocalNodes(rig, namespace, stack, None, sim_time=sim_time)
        desk = Desk(nodes, options, controls := settable(acts, nodes.file.rig))
        nodes.connect()
        stack.callback(desk.close)  # ahead of the nodes' own end
        # It blocks on standard input, which no signal ends.
        serving = threading.Thread(
            target=make_server(desk, may_act=bool(controls)).run, daemon=True
        )
        serving.start()
        while serving.is_alive() and not stop_requested():
            serving.join(_POLL_S)
    end_soon()
    return ExitStatus.UNSAFE if desk.was_left_unsafe else ExitStatus.OK
