"""`cognizer ask` and `cognizer mcp`."""

from pathlib import Path

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.exiting import exit_with


@click.command()
@click.argument("question")
@options.own_rig
@options.model
@options.model_url
@click.option(
    "--save", type=options.PATH, metavar="FILE", help="Keep the translation as a new task file."
)
@click.option(
    "--permit",
    "permits",
    multiple=True,
    metavar="CONTROL",
    help="One that an experiment or a remedy may set.",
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
    """Ask in plain words. A model's translation counts only once you confirm it.

    \b
    Example:
      cognizer ask "Is the battery full?" --rig rover.rig.yaml \\
        --model llama3.2 --model-url http://127.0.0.1:11434/v1
    """

    def work() -> int:
        from cognizer_ros.cli.asking import ask_and_show
        from cognizer_ros.files.requesting import make_request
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


@click.command()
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
    """Serve a rig to an agent, over MCP on standard input. Without --act, it only looks.

    \b
    Examples:
      cognizer mcp --rig rover.rig.yaml
      cognizer mcp --rig bench.rig.yaml --act load_current --budget 10s
    """

    def work() -> int:
        from cognizer_ros.cli.serving import serve_agents
        from cognizer_ros.files.requesting import make_request

        request = make_request(None, budget, accept, repair=False, settle_all=False, store=store)
        return serve_agents(request, rig, namespace, acts, sim_time=sim_time)

    exit_with(work)
