"""`cognizer probe`, `cognizer scan` and `cognizer check`."""

from pathlib import Path

import click

from cognizer_ros.cli import completers, options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.prerequisites import require_usable_ros


@click.command()
@click.argument("ports", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--baud", type=click.IntRange(1, 100_000_000), help="Instead of each profile's own.")
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="A new file for the rig. Default: print it."
)
def probe(ports: tuple[str, ...], baud: int | None, out: Path | None) -> None:
    """Identify serial instruments, and draft a rig. Only asks who they are.

    \b
    Example:
      cognizer probe /dev/ttyUSB* --out bench.rig.yaml
    """

    def work() -> int:
        from cognizer_ros.cli.probing import probe_to_rig

        return probe_to_rig(ports, baud, out)

    exit_with(work)


@click.command()
@click.option(
    "--out",
    type=options.PATH,
    default=".",
    metavar="DIR",
    shell_complete=completers.folders,
    help="Where to write the two files.",
)
@click.option("--listen", default="3 s", metavar="TIME", help="How long to listen. Default: 3 s.")
@click.option("--force", is_flag=True, help="Replace the files if they exist.")
@options.namespace
def scan(out: Path, listen: str, force: bool, namespace: str) -> None:
    """Listen to a robot, and write a rig and a health task for it.

    \b
    Examples:
      cognizer scan
      cognizer scan --namespace rover_1 --listen 10s --out ./rover_1
    """

    def work() -> int:
        require_usable_ros()
        from cognizer_ros.cli.scanning import scan_to_files

        return scan_to_files(namespace, listen, out, force=force)

    exit_with(work)


@click.command()
@click.argument("files", nargs=-1, type=options.PATH)
@click.option("--rig", type=options.PATH, help="The rig to check the tasks against.")
@options.params
@options.patterns
def check(
    files: tuple[Path, ...], rig: Path | None, params: tuple[str, ...], patterns: tuple[Path, ...]
) -> None:
    """Validate task, rig and pattern files. Touches no device.

    \b
    Examples:
      cognizer check rail.task.yaml --rig bench.rig.yaml
      cognizer check --patterns ./patterns
    """
    if not files and not rig and not patterns:
        raise click.UsageError("Name a task, a rig or patterns.")

    def work() -> int:
        from cognizer_ros.cli.checking import check_files

        return check_files(files, rig, params, patterns)

    exit_with(work)
