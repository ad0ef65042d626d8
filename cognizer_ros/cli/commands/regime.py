"""`cognizer regime`: its commands and their options."""

from datetime import datetime
from pathlib import Path

import click

from cognizer_ros.cli import completers, options
from cognizer_ros.cli.exiting import exit_with

_VERSION = click.IntRange(min=0)
_reason = click.option("--reason", default="", metavar="TEXT", help="For the record.")


@click.group()
def regime() -> None:
    """See and change what a store has learned.

    \b
    Examples:
      cognizer regime show
      cognizer regime retract --device meter --since 2027-03-01 --reason "out of calibration"
    """


@regime.command()
@click.argument("version", type=_VERSION, required=False)
@options.store
@options.as_json
def show(version: int | None, store: Path | None, as_json: bool) -> None:
    """What it holds, or held at VERSION, and how it got there.

    \b
    Example:
      cognizer regime show --store ./records
    """
    from cognizer_ros.cli import governing

    exit_with(lambda: governing.show(store, version, as_json), as_json=as_json)


@regime.command()
@click.argument("before", type=_VERSION, required=False)
@click.argument("after", type=_VERSION, required=False)
@options.store
@options.as_json
def diff(before: int | None, after: int | None, store: Path | None, as_json: bool) -> None:
    """What changed from one version to another. By default, in the latest.

    \b
    Example:
      cognizer regime diff 40    # from version 40 to now
    """
    from cognizer_ros.cli import governing

    exit_with(lambda: governing.diff(store, before, after, as_json), as_json=as_json)


@regime.command()
@click.argument("version", type=_VERSION)
@_reason
@options.store
def rollback(version: int, reason: str, store: Path | None) -> None:
    """Go back to VERSION, as a new version. 0 forgets everything.

    \b
    Example:
      cognizer regime rollback 40 --reason "a fixture was loose"
    """
    from cognizer_ros.cli import governing

    exit_with(lambda: governing.roll_back(store, version, reason))


@regime.command()
@click.argument("version", type=_VERSION, required=False)
@click.option("-o", "--out", type=options.PATH, metavar="FILE", help="A new file. Default: print.")
@options.store
def export(version: int | None, out: Path | None, store: Path | None) -> None:
    """Write it as YAML, for another store or to edit.

    \b
    Example:
      cognizer regime export -o line-1.regime.yaml
    """
    from cognizer_ros.cli import governing

    exit_with(lambda: governing.export(store, version, out))


@regime.command("import")
@click.argument("file", type=options.PATH)
@_reason
@options.store
def import_(file: Path, reason: str, store: Path | None) -> None:
    """Take in an exported regime, as a new version. It cannot lower the evidence standard.

    \b
    Example:
      cognizer regime import line-1.regime.yaml --store ./line-2
    """
    from cognizer_ros.cli import governing

    exit_with(lambda: governing.import_(store, file, reason))


@regime.command()
@click.argument("runs", nargs=-1, shell_complete=completers.runs)
@click.option("--device", metavar="NAME", help="Every run that read this device, or channel.")
@click.option("--since", type=click.DateTime(), metavar="DATE", help="Of those, from then on.")
@click.option("--until", type=click.DateTime(), metavar="DATE", help="Of those, before then.")
@click.option("--reason", required=True, metavar="TEXT", help="Why their readings do not count.")
@click.option("--dry-run", is_flag=True, help="Only list what it would retract.")
@options.store
@options.as_json
def retract(
    runs: tuple[str, ...],
    device: str | None,
    since: datetime | None,
    until: datetime | None,
    reason: str,
    dry_run: bool,
    store: Path | None,
    as_json: bool,
) -> None:
    """Withdraw runs and all that rested on them, for good. Lists the subjects affected.

    \b
    Example:
      cognizer regime retract --device meter --since 2027-03-01 --reason "out of calibration"
    """
    if bool(runs) == bool(device) or (runs and (since or until)):
        raise click.UsageError("Name runs, or else a --device with any --since and --until.")
    from cognizer_ros.cli import governing

    exit_with(
        lambda: governing.retract(store, runs, device, (since, until), reason, dry_run, as_json),
        as_json=as_json,
    )
