"""How the command says that there is no verdict."""

import json

import click

from cognizer_ros.core.text import printable


def complain(message: str, *, as_json: bool, **fields: str) -> None:
    if as_json:
        click.echo(json.dumps({"error": message, **fields}))
    # A message may quote a file, and a file may hold terminal escapes.
    click.echo("\n".join(printable(line, "?") for line in message.split("\n")), err=True)
