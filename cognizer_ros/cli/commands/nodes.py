"""`cognizer up` and `cognizer attend`."""

from pathlib import Path

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.prerequisites import require_usable_ros


@click.command()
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
    """Keep a rig's nodes and a solver running, until Ctrl-C.

    \b
    Examples:
      cognizer up --rig rover.rig.yaml --namespace rover_1
      cognizer up --rig bench.rig.yaml --no-solver --network
    """

    def work() -> int:
        require_usable_ros()
        from cognizer_ros.cli.up import keep_up
        from cognizer_ros.models.choice import Model

        chosen = Model.of(model, model_url)
        return keep_up(
            rig, namespace, store, with_solver=not no_solver, sim_time=sim_time, model=chosen
        )

    exit_with(work)


@click.command()
@options.namespace
@options.network
def attend(namespace: str) -> None:
    """Answer, at this terminal, what the nodes ask of a person.

    \b
    Example:
      cognizer attend --namespace line_1
    """

    def work() -> int:
        require_usable_ros()
        from cognizer_ros.cli.attending import attend_at_terminal

        return attend_at_terminal(namespace)

    exit_with(work)
