"""`cognizer attend`."""

import sys
import time

from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.nodes.asker import ANYONE
from cognizer_ros.nodes.attendance import attending
from cognizer_ros.nodes.network import announce_often
from cognizer_ros.nodes.signals import end_soon, stop_requests
from cognizer_ros.nodes.spinning import ros_context
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.reports.keyboard import Keyboard

_POLL_S = 0.05


def attend_at_terminal(namespace: str) -> int:
    namespace = absolute_namespace(namespace)
    announce_often()
    with (
        stop_requests() as stop_requested,
        ros_context() as context,
        attending(Keyboard().answer, ANYONE, namespace, context),
    ):
        print(f"attending {namespace}; Ctrl-C stops", file=sys.stderr, flush=True)
        while not stop_requested():
            time.sleep(_POLL_S)
        end_soon()
    return ExitStatus.OK
