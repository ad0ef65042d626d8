"""The commands and their options. Each imports its work on demand, so `--help` is quick."""

import io
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import click

from cognizer_ros.cli.complaints import complain
from cognizer_ros.core.errors import CognizerError, SolverLostError
from cognizer_ros.core.exit_status import ExitStatus

_PATH = click.Path(path_type=Path, readable=False)
_store = click.option("--store", type=_PATH, metavar="DIR", help="Where the ledger is kept.")
_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
_namespace = click.option("--namespace", default="", metavar="NAME", help="The ROS namespace.")
_set = click.option("--set", "params", multiple=True, metavar="NAME=VALUE", help="Set a param.")
_patterns = click.option(
    "--patterns", multiple=True, type=_PATH, help="A file or folder of your own patterns."
)
_sim_time = click.option("--sim-time", is_flag=True, help="Time motions and rates by /clock.")
_model = click.option("--model", metavar="NAME", help="A language model, or anthropic:NAME.")
_model_url = click.option("--model-url", metavar="URL", help="Its OpenAI-compatible server.")
_accept = click.option(
    "--accept", metavar="STANDING", help="The weakest evidence that counts: simulated, say."
)
_repair = click.option(
    "--repair", is_flag=True, help="Try remedies, and the candidates of patterns."
)
_own_rig = click.option("--rig", type=_PATH, required=True, help="The rig whose nodes to start.")
_FAULTS = (
    "Faults of the bench: short, lossy-lead, drifted-reference, thermal-foldback. Of the rover: "
    "covered-camera, dead-lidar, flat-battery, no-drive, ice, loose-box, fixed-box. Of the buck "
    "converter: shorted-input, shorted-output, open-lead, wrong-divider, poor-rejection, "
    "cracked-trace, lossy-inductor, dry-capacitor, no-heatsink, dead-led."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Ask a robot or a test bench whether something is true.

    \b
    Exit status: 0 verified, 1 refuted, 2 bad input or an unusable device,
    3 inconclusive, 4 safe state not confirmed.
    """


@main.command()
@click.argument("task", type=_PATH)
@click.option("--rig", type=_PATH, help="Start this rig's nodes. Otherwise use those running.")
@click.option("--budget", metavar="TIME", help="Such as 20s. Replaces the task's own.")
@_accept
@_repair
@click.option("--all", "settle_all", is_flag=True, help="Do not stop at the first refuted claim.")
@click.option("--why", is_flag=True, help="Show every choice, with its options and prices.")
@click.option("--subject", default="", metavar="ID", help="The unit under test, for the record.")
@click.option("--meta", multiple=True, metavar="NAME=VALUE", help="More for the record.")
@click.option("--loop", is_flag=True, help="Keep the nodes up, and ask for each serial number.")
@_set
@_patterns
@_store
@_json
@_namespace
@_sim_time
@_model
@_model_url
def run(
    task: Path,
    rig: Path | None,
    budget: str | None,
    accept: str | None,
    repair: bool,
    settle_all: bool,
    why: bool,
    subject: str,
    meta: tuple[str, ...],
    loop: bool,
    params: tuple[str, ...],
    patterns: tuple[Path, ...],
    store: Path | None,
    as_json: bool,
    namespace: str,
    sim_time: bool,
    model: str | None,
    model_url: str | None,
) -> None:
    """Settle a task against a rig."""
    if loop and subject:
        raise click.UsageError("--loop asks for each subject. Drop --subject.")

    def work() -> int:
        from cognizer_ros.api import make_request
        from cognizer_ros.cli.running import run_and_show

        request = make_request(
            task,
            budget,
            accept,
            repair=repair,
            settle_all=settle_all,
            store=store,
            params=params,
            patterns=patterns,
            subject=subject,
            meta=meta,
        )
        return run_and_show(
            request,
            rig,
            namespace,
            as_json=as_json,
            sim_time=sim_time,
            why=why,
            loop=loop,
            model=model,
            model_url=model_url,
        )

    _exit_with(work, as_json=as_json)


@main.command()
@click.argument("question")
@_own_rig
@_model
@_model_url
@click.option("--save", type=_PATH, metavar="FILE", help="Keep the translation as a new task file.")
@click.option(
    "--permit", "permits", multiple=True, metavar="CONTROL", help="One that a remedy may set."
)
@click.option("--budget", metavar="TIME", help="For translating and measuring. Default: 60s.")
@_accept
@_repair
@_store
@_json
@_namespace
@_sim_time
def ask(
    question: str,
    rig: Path,
    model: str | None,
    model_url: str | None,
    save: Path | None,
    permits: tuple[str, ...],
    budget: str | None,
    accept: str | None,
    repair: bool,
    store: Path | None,
    as_json: bool,
    namespace: str,
    sim_time: bool,
) -> None:
    """Ask in plain words. A model's translation counts only once you confirm it."""

    def work() -> int:
        from cognizer_ros.api import make_request
        from cognizer_ros.cli.asking import ask_and_show
        from cognizer_ros.models.choice import Model

        options = make_request(None, budget, accept, repair=repair, settle_all=False, store=store)
        chosen = Model.of(model, model_url)
        return ask_and_show(
            question,
            options,
            rig,
            namespace,
            chosen,
            permits=permits,
            save=save,
            as_json=as_json,
            sim_time=sim_time,
        )

    _exit_with(work, as_json=as_json)


@main.command()
@_own_rig
@click.option(
    "--act",
    "acts",
    multiple=True,
    metavar="CONTROL",
    help="One that agents may set; or 'open' for those that the rig opens to models, or 'all'.",
)
@click.option("--budget", metavar="TIME", help="The most that one call may spend. Default: 60s.")
@_accept
@_store
@_namespace
@_sim_time
def mcp(
    rig: Path,
    acts: tuple[str, ...],
    budget: str | None,
    accept: str | None,
    store: Path | None,
    namespace: str,
    sim_time: bool,
) -> None:
    """Serve a rig to an agent, over MCP on standard input. Without --act, it only looks."""

    def work() -> int:
        from cognizer_ros.api import make_request
        from cognizer_ros.cli.serving import serve_agents

        options = make_request(None, budget, accept, repair=False, settle_all=False, store=store)
        return serve_agents(options, rig, namespace, acts, sim_time=sim_time)

    _exit_with(work)


@main.command()
@_own_rig
@_store
@_namespace
@_sim_time
@_model
@_model_url
def up(
    rig: Path,
    store: Path | None,
    namespace: str,
    sim_time: bool,
    model: str | None,
    model_url: str | None,
) -> None:
    """Keep a rig's device nodes and a solver running, until Ctrl-C."""

    def work() -> int:
        from cognizer_ros.cli.up import keep_up
        from cognizer_ros.models.choice import Model

        return keep_up(rig, namespace, store, sim_time=sim_time, model=Model.of(model, model_url))

    _exit_with(work)


@main.command()
@_namespace
def attend(namespace: str) -> None:
    """Answer, at this terminal, what the running nodes ask of a person."""

    def work() -> int:
        from cognizer_ros.cli.attending import attend_at_terminal

        return attend_at_terminal(namespace)

    _exit_with(work)


@main.command()
@click.argument("ports", nargs=-1, required=True)
@click.option("--baud", type=click.IntRange(1, 100_000_000), help="Instead of each profile's own.")
@click.option(
    "--out", type=_PATH, metavar="FILE", help="A new file for the rig. Default: print it."
)
def probe(ports: tuple[str, ...], baud: int | None, out: Path | None) -> None:
    """Identify the instruments on these serial ports, and draft a rig. Only asks who they are."""

    def work() -> int:
        from cognizer_ros.cli.probing import probe_to_rig

        return probe_to_rig(ports, baud, out)

    _exit_with(work)


@main.command()
@click.argument("files", nargs=-1, type=_PATH)
@click.option("--rig", type=_PATH, help="The rig to check the tasks against.")
@_set
@_patterns
def check(
    files: tuple[Path, ...], rig: Path | None, params: tuple[str, ...], patterns: tuple[Path, ...]
) -> None:
    """Validate task, rig and pattern files. Touches no device."""
    if not files and not rig and not patterns:
        raise click.UsageError("Name a task, a rig or patterns.")

    def work() -> int:
        from cognizer_ros.cli.checking import check_files

        return check_files(files, rig, params, patterns)

    _exit_with(work)


@main.command()
@click.option("--out", type=_PATH, default=".", metavar="DIR", help="Where to write the two files.")
@click.option("--listen", default="3 s", metavar="TIME", help="How long to listen. Default: 3 s.")
@click.option("--force", is_flag=True, help="Replace the files if they exist.")
@_namespace
def scan(out: Path, listen: str, force: bool, namespace: str) -> None:
    """Listen to a running robot, and write a rig and a health task for it."""

    def work() -> int:
        from cognizer_ros.cli.scanning import scan_to_files

        return scan_to_files(namespace, listen, out, force=force)

    _exit_with(work)


@main.command(epilog=_FAULTS)
@click.argument(
    "which",
    type=click.Choice(["bench", "buck", "rover", "boxes", "ceil-div", "chip"]),
    default="bench",
)
@click.option("--fault", metavar="NAME", help="Or none. On the bench, lossy-lead by default.")
@_store
@_json
def demo(which: str, fault: str | None, store: Path | None, as_json: bool) -> None:
    """Test a mock bench, converter or rover, push boxes in Gazebo, or check code in a sandbox."""
    if which == "boxes" and (fault or as_json):
        raise click.UsageError("The boxes are two runs, and take neither --fault nor --json.")
    if which in ("ceil-div", "chip") and fault:
        raise click.UsageError("That demo runs code, and takes no --fault.")

    def work() -> int:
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

    _exit_with(work, as_json=as_json)


@main.command(epilog=_FAULTS)
@click.argument("which", type=click.Choice(["bench", "buck", "rover", "gazebo"]), default="bench")
@click.option("--fault", "faults", multiple=True, metavar="NAME", help="May be repeated.")
@_namespace
def mock(which: str, faults: tuple[str, ...], namespace: str) -> None:
    """Keep a mock, or the rover in Gazebo, running. Prints its rig file's path."""

    def work() -> int:
        from cognizer_ros.cli.mocking import keep_mock

        return keep_mock(which, faults, namespace)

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
    complain(message, as_json=as_json)
    sys.exit(status)
