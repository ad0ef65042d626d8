"""`cognizer schema`."""

import json

import click

from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.core.exit_status import ExitStatus


@click.command()
@click.argument("kind", type=click.Choice(["rig", "task", "patterns"]))
def schema(kind: str) -> None:
    """Print the JSON Schema of a kind of file, for an editor.

    \b
    Example:
      cognizer schema rig > rig.schema.json
    and, as the first line of the rig:
      # yaml-language-server: $schema=rig.schema.json
    """

    def work() -> int:
        from cognizer_ros.files.json_schema import file_schema

        print(json.dumps(file_schema(kind), indent=2))
        return ExitStatus.OK

    exit_with(work)
