"""`cognizer yield`."""

import json
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.commands.listing import by_name, filters
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.cli.output import deliver, print_result
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus

_EXAMPLES = """\b
Examples:
  cognizer yield --task buck --meta lot=42
  cognizer yield --since 2027-01-01 -o january.html"""


@click.command("yield", epilog=_EXAMPLES)
@filters
@click.option(
    "--last", type=click.IntRange(1, 10**9), metavar="N", help="Runs to read. Default: up to 5,000."
)
@click.option("-o", "--out", type=options.PATH, metavar="FILE", help="Also write an HTML page.")
@options.store
@options.as_json
def yield_(
    task: str | None,
    meta: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    out: Path | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """Give each task's first-pass yield, causes of failure and Cpk."""

    def work() -> int:
        from rich.console import Console

        from cognizer_ros.core.plain import plain
        from cognizer_ros.store.archive import Archive
        from cognizer_ros.store.listing import Selection
        from cognizer_ros.yields import views
        from cognizer_ros.yields.tally import tally

        with Archive(store) as archive:
            yields = tally(archive, Selection((), None, task, by_name(meta), since, until), last)
        if not yields.runs:
            raise InputError(
                f"{archive.path} holds no run that matches. `cognizer runs` lists them."
            )
        if out:
            deliver(partial(views.write, yields), out, sparing=archive.path)
        if as_json:
            print_result(json.dumps(plain(yields)))
        else:
            Console(highlight=False).print(views.render(yields))
        return ExitStatus.OK

    exit_with(work, as_json=as_json)
