"""How the command says that there is no verdict."""

import json

import click


def complain(message: str, *, as_json: bool, **fields: str) -> None:
    if as_json:
        click.echo(json.dumps({"error": message, **fields}))
    # A message may quote a file, and a file may hold terminal escapes.
    click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in message), err=True)
