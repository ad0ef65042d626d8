"""`cognizer report`."""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.cli.output import deliver
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.prerequisites import require_loadable_ros

_WRITERS = {
    "html": "run_page",
    "junit": "junit",
    "csv": "spreadsheet",
    "json": "as_json",
    "mcap": "mcap_file",
}
_EXAMPLES = """\b
Examples:
  cognizer report last -o report.html
  cognizer report 20270102-1007 --format junit > results.xml"""


@click.command(epilog=_EXAMPLES)
@options.run
@click.option(
    "--format",
    "kind",
    type=click.Choice([*_WRITERS]),
    help="Default: by the file's ending, or html.",
)
@click.option("-o", "--out", type=options.PATH, metavar="FILE", help="Default: standard output.")
@options.store
def report(run: str, kind: str | None, out: Path | None, store: Path | None) -> None:
    """Write a stored run as a page or a file. RUN is its id, the start of that, or `last`."""
    ending = out.suffix.lower().removeprefix(".") if out else ""
    chosen = kind or ("junit" if ending == "xml" else ending if ending in _WRITERS else "html")

    def work() -> int:
        from cognizer_ros.reports.dossier import Dossier
        from cognizer_ros.store.archive import Archive

        if chosen == "mcap" and not out and sys.stdout.isatty():
            raise InputError("MCAP is not text. Name a file with -o.")
        if chosen == "mcap":
            require_loadable_ros()
        with Archive(store) as archive:
            dossier = Dossier(archive, archive.resolve(run))
            writer = import_module(f"cognizer_ros.reports.{_WRITERS[chosen]}")
            deliver(partial(writer.write, dossier), out, sparing=archive.path)
        return ExitStatus.OK

    exit_with(work)
