"""The commands and their options. Each imports its work on demand, so `--help` is quick."""

import io
import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import click

from cognizer_ros.core.errors import CognizerError, SolverLostError
from cognizer_ros.core.exit_status import ExitStatus

_PATH = click.Path(path_type=Path, readable=False)
_store = click.option("--store", type=_PATH, metavar="DIR", help="Where the ledger is kept.")
_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
_namespace = click.option("--namespace", default="", metavar="NAME", help="The ROS namespace.")
_FAULTS = "short, lossy-lead, drifted-reference or thermal-foldback"


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Ask a test bench whether something is true.

    \b
    Exit status: 0 verified, 1 refuted, 2 bad input or an unusable device,
    3 inconclusive, 4 safe state not confirmed.
    """


@main.command()
@click.argument("task", type=_PATH)
@click.option("--rig", type=_PATH, help="Start this rig's nodes. Otherwise use those running.")
@click.option("--budget", metavar="TIME", help="Such as 20s. Replaces the task's own.")
@click.option(
    "--accept", metavar="STANDING", help="The weakest evidence that counts: simulated, say."
)
@click.option("--repair", is_flag=True, help="Try the remedies that the task offers.")
@click.option("--all", "settle_all", is_flag=True, help="Do not stop at the first refuted claim.")
@_store
@_json
@_namespace
def run(
    task: Path,
    rig: Path | None,
    budget: str | None,
    accept: str | None,
    repair: bool,
    settle_all: bool,
    store: Path | None,
    as_json: bool,
    namespace: str,
) -> None:
    """Settle a task against a rig."""

    def work() -> int:
        from cognizer_ros.api import make_request
        from cognizer_ros.cli.running import run_and_show

        request = make_request(
            task, budget, accept, repair=repair, settle_all=settle_all, store=store
        )
        return run_and_show(request, rig, namespace, as_json=as_json)

    _exit_with(work, as_json=as_json)


@main.command()
@click.option("--rig", type=_PATH, required=True, help="The rig whose nodes to start.")
@_store
@_namespace
def up(rig: Path, store: Path | None, namespace: str) -> None:
    """Keep a rig's device nodes and a solver running, until Ctrl-C."""

    def work() -> int:
        from cognizer_ros.cli.up import keep_up

        return keep_up(rig, namespace, store)

    _exit_with(work)


@main.command()
@click.argument("files", nargs=-1, type=_PATH)
@click.option("--rig", type=_PATH, help="The rig to check the tasks against.")
def check(files: tuple[Path, ...], rig: Path | None) -> None:
    """Validate task and rig files. Touches no device."""
    if not files and not rig:
        raise click.UsageError("Name a task, a rig, or both.")

    def work() -> int:
        from cognizer_ros.cli.checking import check_files

        return check_files(files, rig)

    _exit_with(work)


@main.command()
@click.option("--fault", default="lossy-lead", metavar="NAME", help=f"{_FAULTS}; or none.")
@_store
@_json
def demo(fault: str, store: Path | None, as_json: bool) -> None:
    """Find and repair a fault on a mock bench."""

    def work() -> int:
        from cognizer_ros.cli.mocking import run_demo

        return run_demo([] if fault == "none" else [fault], store, as_json=as_json)

    _exit_with(work, as_json=as_json)


@main.command()
@click.option("--fault", "faults", multiple=True, metavar="NAME", help=f"{_FAULTS}.")
def mock(faults: tuple[str, ...]) -> None:
    """Keep a mock bench running, and print the path of its rig file."""

    def work() -> int:
        from cognizer_ros.cli.mocking import keep_mock

        return keep_mock(faults)

    _exit_with(work)


def _exit_with(work: Callable[[], int], *, as_json: bool = False) -> None:
    """Nothing that goes wrong may end with the status of a verdict that was not reached."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        sys.exit(work())
    except CognizerError as error:
        message = str(error)
        status = ExitStatus.UNSAFE if isinstance(error, SolverLostError) else ExitStatus.BAD_INPUT
    except KeyboardInterrupt:
        message, status = "interrupted before anything was run", ExitStatus.INCONCLUSIVE
    except Exception as error:
        traceback.print_exc()
        message, status = f"internal error: {error!r}", ExitStatus.FAULT
    if as_json:
        click.echo(json.dumps({"error": message}))
    # A message may quote a file, and a file may hold terminal escapes.
    click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in message), err=True)
    sys.exit(status)
