"""`cognizer run`."""

from pathlib import Path

import click

from cognizer_ros.cli import completers, options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.nodes.collector import short_lived


@click.command()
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
    shell_complete=completers.runs,
    help="Continue an interrupted run: by default the latest of this task and subject.",
)
@click.option(
    "--learn-from",
    metavar="STANDING",
    shell_complete=completers.standings,
    help="Let weaker runs steer this one: simulated, say.",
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
    """Settle a task against a rig, or over a recording.

    \b
    Examples:
      cognizer run rail.task.yaml --rig bench.rig.yaml
      cognizer run rail.task.yaml --rig bench.rig.yaml --loop --meta lot=42
      cognizer run drive.task.yaml --rig rover.rig.yaml --bag drive.mcap
      cognizer run health.task.yaml --namespace rover_1 --all --json
    """
    if loop and subject:
        raise click.UsageError("--loop asks for each subject. Drop --subject.")
    if loop and resume:
        raise click.UsageError("--resume continues one run. Drop --loop.")

    def work() -> int:
        from cognizer_ros.cli.running import run_and_show
        from cognizer_ros.files.requesting import make_request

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

    with short_lived():
        exit_with(work, as_json=as_json)
