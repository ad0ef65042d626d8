"""The commands and their options. Each imports its work on demand, so `--help` is quick."""

from pathlib import Path

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.auditing import audit_command, explain_command
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.cli.listing import runs
from cognizer_ros.cli.regime import regime
from cognizer_ros.cli.reporting import report
from cognizer_ros.cli.schema import schema
from cognizer_ros.cli.yielding import yield_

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
@click.argument("task", type=options.PATH)
@click.option(
    "--rig", type=options.PATH, help="Start this rig's nodes. Otherwise use those running."
)
@click.option("--bag", type=options.PATH, help="Read the rig's topics from this recording.")
@click.option("--budget", metavar="TIME", help="Such as 20s. Replaces the task's own.")
@options.accept
@options.repair
@click.option("--all", "settle_all", is_flag=True, help="Do not stop at the first refuted claim.")
@click.option("--why", is_flag=True, help="Show every choice, with its options and prices.")
@click.option("--subject", default="", metavar="ID", help="The unit under test, for the record.")
@click.option("--meta", multiple=True, metavar="NAME=VALUE", help="More for the record.")
@click.option("--loop", is_flag=True, help="Keep the nodes up, and ask for each serial number.")
@click.option(
    "--resume",
    is_flag=False,
    flag_value="last",
    default="",
    metavar="[RUN]",
    help="Continue an interrupted run: by default the latest of this task and subject.",
)
@click.option(
    "--learn-from", metavar="STANDING", help="Let weaker runs steer this one: simulated, say."
)
@options.params
@options.patterns
@options.store
@options.as_json
@options.namespace
@options.sim_time
@options.model
@options.model_url
@options.network
def run(
    task: Path,
    rig: Path | None,
    bag: Path | None,
    budget: str | None,
    accept: str | None,
    repair: bool,
    settle_all: bool,
    why: bool,
    subject: str,
    meta: tuple[str, ...],
    loop: bool,
    resume: str,
    learn_from: str | None,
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
    if loop and resume:
        raise click.UsageError("--resume continues one run. Drop --loop.")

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
            learn_from=learn_from,
            resume=resume,
        )
        return run_and_show(
            request,
            rig,
            namespace,
            as_json=as_json,
            sim_time=sim_time,
            bag=bag,
            why=why,
            loop=loop,
            model=model,
            model_url=model_url,
        )

    exit_with(work, as_json=as_json)


@main.command()
@click.argument("question")
@options.own_rig
@options.model
@options.model_url
@click.option(
    "--save", type=options.PATH, metavar="FILE", help="Keep the translation as a new task file."
)
@click.option(
    "--permit", "permits", multiple=True, metavar="CONTROL", help="One that a remedy may set."
)
@click.option("--budget", metavar="TIME", help="For translating and measuring. Default: 60s.")
@options.accept
@options.repair
@options.store
@options.as_json
@options.namespace
@options.sim_time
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

        request = make_request(None, budget, accept, repair=repair, settle_all=False, store=store)
        chosen = Model.of(model, model_url)
        return ask_and_show(
            question,
            request,
            rig,
            namespace,
            chosen,
            permits=permits,
            save=save,
            as_json=as_json,
            sim_time=sim_time,
        )

    exit_with(work, as_json=as_json)


@main.command()
@options.own_rig
@click.option(
    "--act",
    "acts",
    multiple=True,
    metavar="CONTROL",
    help="One that agents may set; or 'open' for those that the rig opens to models, or 'all'.",
)
@click.option("--budget", metavar="TIME", help="The most that one call may spend. Default: 60s.")
@options.accept
@options.store
@options.namespace
@options.sim_time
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

        request = make_request(None, budget, accept, repair=False, settle_all=False, store=store)
        return serve_agents(request, rig, namespace, acts, sim_time=sim_time)

    exit_with(work)


@main.command()
@click.option(
    "--rig", type=options.PATH, help="The rig whose nodes to start. None: a solver alone."
)
@click.option("--no-solver", is_flag=True, help="Only the devices, for a solver elsewhere.")
@options.network
@options.store
@options.namespace
@options.sim_time
@options.model
@options.model_url
def up(
    rig: Path | None,
    no_solver: bool,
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

        chosen = Model.of(model, model_url)
        return keep_up(
            rig, namespace, store, with_solver=not no_solver, sim_time=sim_time, model=chosen
        )

    exit_with(work)


@main.command()
@options.namespace
@options.network
def attend(namespace: str) -> None:
    """Answer, at this terminal, what the running nodes ask of a person."""

    def work() -> int:
        from cognizer_ros.cli.attending import attend_at_terminal

        return attend_at_terminal(namespace)

    exit_with(work)


@main.command()
@click.argument("ports", nargs=-1, required=True)
@click.option("--baud", type=click.IntRange(1, 100_000_000), help="Instead of each profile's own.")
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="A new file for the rig. Default: print it."
)
def probe(ports: tuple[str, ...], baud: int | None, out: Path | None) -> None:
    """Identify the instruments on these serial ports, and draft a rig. Only asks who they are."""

    def work() -> int:
        from cognizer_ros.cli.probing import probe_to_rig

        return probe_to_rig(ports, baud, out)

    exit_with(work)


@main.command()
@click.argument("files", nargs=-1, type=options.PATH)
@click.option("--rig", type=options.PATH, help="The rig to check the tasks against.")
@options.params
@options.patterns
def check(
    files: tuple[Path, ...], rig: Path | None, params: tuple[str, ...], patterns: tuple[Path, ...]
) -> None:
    """Validate task, rig and pattern files. Touches no device."""
    if not files and not rig and not patterns:
        raise click.UsageError("Name a task, a rig or patterns.")

    def work() -> int:
        from cognizer_ros.cli.checking import check_files

        return check_files(files, rig, params, patterns)

    exit_with(work)


@main.command()
@click.option(
    "--out", type=options.PATH, default=".", metavar="DIR", help="Where to write the two files."
)
@click.option("--listen", default="3 s", metavar="TIME", help="How long to listen. Default: 3 s.")
@click.option("--force", is_flag=True, help="Replace the files if they exist.")
@options.namespace
def scan(out: Path, listen: str, force: bool, namespace: str) -> None:
    """Listen to a running robot, and write a rig and a health task for it."""

    def work() -> int:
        from cognizer_ros.cli.scanning import scan_to_files

        return scan_to_files(namespace, listen, out, force=force)

    exit_with(work)


@main.command(epilog=_FAULTS)
@click.argument(
    "which",
    type=click.Choice(["bench", "buck", "rover", "boxes", "ceil-div", "chip"]),
    default="bench",
)
@click.option("--fault", metavar="NAME", help="Or none. On the bench, lossy-lead by default.")
@options.store
@options.as_json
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

    exit_with(work, as_json=as_json)


@main.command(epilog=_FAULTS)
@click.argument("which", type=click.Choice(["bench", "buck", "rover", "gazebo"]), default="bench")
@click.option("--fault", "faults", multiple=True, metavar="NAME", help="May be repeated.")
@options.namespace
def mock(which: str, faults: tuple[str, ...], namespace: str) -> None:
    """Keep a mock, or the rover in Gazebo, running. Prints its rig file's path."""

    def work() -> int:
        from cognizer_ros.cli.mocking import keep_mock

        return keep_mock(which, faults, namespace)

    exit_with(work)


main.add_command(schema)
main.add_command(runs)
main.add_command(regime)
main.add_command(audit_command)
main.add_command(explain_command)
main.add_command(report)
main.add_command(yield_)
