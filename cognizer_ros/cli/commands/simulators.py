"""`cognizer demo` and `cognizer mock`."""

from pathlib import Path

import click

from cognizer_ros.cli import completers, options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.prerequisites import require_usable_ros

_FAULTS = " ".join(
    f"Faults of the {name}: {', '.join(faults)}." for name, faults in completers.FAULTS.items()
)


@click.command(epilog=_FAULTS)
@click.argument(
    "which",
    type=click.Choice(["bench", "buck", "rover", "boxes", "ceil-div", "chip"]),
    default="bench",
)
@click.option(
    "--fault",
    metavar="NAME",
    shell_complete=completers.faults,
    help="Or none. On the bench, lossy-lead by default.",
)
@options.store
@options.as_json
def demo(which: str, fault: str | None, store: Path | None, as_json: bool) -> None:
    """Show a run that needs no hardware.

    Test a mock bench, converter or rover, push boxes in Gazebo, or check code in a sandbox.

    \b
    Examples:
      cognizer demo
      cognizer demo rover --fault flat-battery
    """
    if which == "boxes" and (fault or as_json):
        raise click.UsageError("The boxes are two runs, and take neither --fault nor --json.")
    if which in ("ceil-div", "chip") and fault:
        raise click.UsageError("That demo runs code, and takes no --fault.")

    def work() -> int:
        require_usable_ros()
        from cognizer_ros.cli import demos

        faults = [] if fault in (None, "none") else [str(fault)]
        if which in demos.EXECUTED:
            return demos.executed(which, store, as_json=as_json)
        if which == "buck":
            return demos.buck(faults, store, as_json=as_json)
        if which == "bench":
            return demos.bench(faults if fault else ["lossy-lead"], store, as_json=as_json)
        return (
            demos.boxes(store) if which == "boxes" else demos.rover(faults, store, as_json=as_json)
        )

    exit_with(work, as_json=as_json)


@click.command(epilog=_FAULTS)
@click.argument("which", type=click.Choice(["bench", "buck", "rover", "gazebo"]), default="bench")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="NAME",
    shell_complete=completers.faults,
    help="May be repeated.",
)
@options.namespace
def mock(which: str, faults: tuple[str, ...], namespace: str) -> None:
    """Keep a mock, or the rover in Gazebo, running. Prints its rig file's path.

    \b
    Examples:
      cognizer mock bench --fault lossy-lead
      cognizer mock gazebo --fault ice --namespace rover_1
    """

    def work() -> int:
        require_usable_ros()
        from cognizer_ros.cli.mocking import keep_mock

        return keep_mock(which, faults, namespace)

    exit_with(work)
