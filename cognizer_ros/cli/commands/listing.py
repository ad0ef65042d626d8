"""`cognizer runs`."""

import json
import sys
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.cli.output import print_result
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus

_STATUSES = ("verified", "refuted", "inconclusive", "running", "interrupted", "error", "retracted")
_MOMENT = click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"])
_FILTERS = (
    click.option("--task", metavar="TEXT", help="Part of the task file's name, or of its goal."),
    click.option("--meta", multiple=True, metavar="NAME=VALUE", help="As it was given to the run."),
    click.option(
        "--since", type=_MOMENT, metavar="DATE", help="Such as 2027-01-31, in local time."
    ),
    click.option("--until", type=_MOMENT, metavar="DATE", help="Only those begun before it."),
)
_Command = TypeVar("_Command", bound=Callable[..., None])


def filters(command: _Command) -> _Command:
    """The options that select runs."""
    for option in reversed(_FILTERS):
        command = option(command)
    return command


def by_name(meta: tuple[str, ...]) -> dict[str, str]:
    for entry in (each for each in meta if "=" not in each):
        raise InputError(f"cannot look for '{entry}' as meta. Write it like 'lot=42'.")
    return {name.strip(): text.strip() for name, _, text in (m.partition("=") for m in meta)}


@click.command()
@click.option(
    "--status", "statuses", multiple=True, type=click.Choice(_STATUSES), help="May be repeated."
)
@click.option("--subject", metavar="ID", help="The unit under test.")
@filters
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=20,
    metavar="N",
    help="Default: 20. With 0, all.",
)
@options.store
@options.as_json
def runs(
    statuses: tuple[str, ...],
    subject: str | None,
    task: str | None,
    meta: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    limit: int,
    store: Path | None,
    as_json: bool,
) -> None:
    """List the stored runs, newest first.

    \b
    Examples:
      cognizer runs --status refuted --since 2027-01-31
      cognizer runs --subject SN17 --json
    """

    def work() -> int:
        from cognizer_ros.reports.stored import run_lines
        from cognizer_ros.store.archive import Archive
        from cognizer_ros.store.listing import Selection, listed

        with Archive(store) as archive:
            every = listed(archive, Selection(statuses, subject, task, by_name(meta), since, until))
            found = [*islice(every, limit or None)]
            has_more = next(every, None) is not None
        if as_json:
            print_result(json.dumps({"runs": found, "more": has_more}))
        else:
            print_result("\n".join(run_lines(found)) if found else "no runs")
            if has_more:
                print("There are more. --limit 0 lists all.", file=sys.stderr)
        return ExitStatus.OK

    exit_with(work, as_json=as_json)
