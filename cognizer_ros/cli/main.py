"""The `cognizer` command."""

import click

from cognizer_ros.cli.commands.auditing import audit_command, explain_command
from cognizer_ros.cli.commands.completion import completion
from cognizer_ros.cli.commands.files import check, probe, scan
from cognizer_ros.cli.commands.listing import runs
from cognizer_ros.cli.commands.models import ask, mcp
from cognizer_ros.cli.commands.nodes import attend, up
from cognizer_ros.cli.commands.regime import regime
from cognizer_ros.cli.commands.reporting import report
from cognizer_ros.cli.commands.run import run
from cognizer_ros.cli.commands.schema import schema
from cognizer_ros.cli.commands.simulators import demo, mock
from cognizer_ros.cli.commands.yielding import yield_
from cognizer_ros.cli.exiting import StatusGroup


@click.group(
    cls=StatusGroup,
    commands=[
        *(run, ask, mcp, up, attend, probe, scan, check, demo, mock, schema, completion),
        *(runs, report, yield_, audit_command, explain_command, regime),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
def main() -> None:
    """Ask a robot or a test bench whether something is true.

    \b
    Examples:
      cognizer demo    # needs no hardware
      cognizer scan    # writes the two files below, for a running robot
      cognizer run health.task.yaml --rig robot.rig.yaml
      cognizer report last -o report.html

    \b
    Exit status: 0 verified, 1 refuted, 2 bad input, device or output,
    3 inconclusive, 4 safe state not confirmed, 70 a defect.
    """
