"""The process that hosts the solver node."""

import argparse
import select
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cognizer_ros.core.errors import CognizerError
from cognizer_ros.models.choice import Model, add_model_arguments
from cognizer_ros.nodes.network import announce_often, is_networked
from cognizer_ros.nodes.signals import end_soon, stop_requests

if TYPE_CHECKING:
    from cognizer_ros.nodes.solver_node import SolverNode

_POLL_S, _LOOK_S = 0.05, 1.0
_LAST_RESULT_S = 0.2


def main() -> None:
    try:
        _serve(_options())
    except CognizerError as error:
        sys.exit(str(error))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespace", required=True)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--lifeline", action="store_true", help="stop when standard input ends")
    add_model_arguments(parser)
    return parser.parse_args()


def _serve(options: argparse.Namespace) -> None:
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
            known: set[str] = set()
            look_at = 0.0
            with spinning(node):
                while not stop_requested() and not select.select(watched, [], [], _POLL_S)[0]:
                    if is_networked() and time.monotonic() > look_at:
                        look_at = time.monotonic() + _LOOK_S
                        known = _tell_changes(node, known)
                node.finish()
                time.sleep(_LAST_RESULT_S)  # for the result of a cancelled run to reach its client
                end_soon()


def _tell_changes(node: "SolverNode", known: set[str]) -> set[str]:
    """So that whoever sets up several machines sees which have been found."""
    present = node.links.on_graph()
    for what, names in (("joined", present - known), ("left", known - present)):
        if names:
            node.get_logger().info(f"{what}: {', '.join(sorted(names))}")
    return present
