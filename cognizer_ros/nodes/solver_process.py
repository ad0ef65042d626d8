"""The process that hosts the solver node."""

import argparse
import select
import sys
import time
from pathlib import Path

from cognizer_ros.models.choice import Model, add_model_arguments
from cognizer_ros.nodes.signals import end_soon, stop_requests
from cognizer_ros.nodes.topology import announce_often

_POLL_S = 0.05
_LAST_RESULT_S = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespace", required=True)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--lifeline", action="store_true", help="stop when standard input ends")
    add_model_arguments(parser)
    options = parser.parse_args()
    announce_often()
    watched = [sys.stdin] if options.lifeline else []
    with stop_requests() as stop_requested:
        # Imported once signals are handled, since loading ROS takes a while.
        from cognizer_ros.nodes.solver_node import SolverNode
        from cognizer_ros.nodes.spinning import ros_context, spinning

        model = Model.of(options.model, options.model_url)
        with ros_context() as context:
            node = SolverNode(
                options.namespace, context, options.store, model.connect() if model else None
            )
            node.offer_action()
            with spinning(node):
                while not stop_requested() and not select.select(watched, [], [], _POLL_S)[0]:
                    pass
                node.finish()
                time.sleep(_LAST_RESULT_S)  # for the result of a cancelled run to reach its client
                end_soon()
