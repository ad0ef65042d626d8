"""Options that several commands share."""

from pathlib import Path

import click

from cognizer_ros.cli import completers

PATH = click.Path(path_type=Path, readable=False)
store = click.option(
    "--store",
    type=PATH,
    metavar="DIR",
    shell_complete=completers.folders,
    help="Where the ledger is kept.",
)
run = click.argument("run", shell_complete=completers.runs)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)
namespace = click.option("--namespace", default="", metavar="NAME", help="The ROS namespace.")
params = click.option("--set", "params", multiple=True, metavar="NAME=VALUE", help="Set a param.")
patterns = click.option(
    "--patterns", multiple=True, type=PATH, help="A file or folder of your own patterns."
)
sim_time = click.option("--sim-time", is_flag=True, help="Time motions and rates by /clock.")
model = click.option("--model", metavar="NAME", help="A language model, or anthropic:NAME.")
model_url = click.option("--model-url", metavar="URL", help="Its OpenAI-compatible server.")
accept = click.option(
    "--accept",
    metavar="STANDING",
    shell_complete=completers.standings,
    help="The weakest evidence that counts: simulated, say.",
)
repair = click.option(
    "--repair", is_flag=True, help="Try remedies, and the candidates of patterns."
)


def _join_network(_context: object, _option: object, is_given: bool) -> None:
    if is_given:
        from cognizer_ros.nodes.network import join_network

        join_network()


network = click.option(
    "--network",
    is_flag=True,
    expose_value=False,
    callback=_join_network,
    help="Work with nodes on other machines. Any machine that reaches these can command them.",
)
own_rig = click.option("--rig", type=PATH, required=True, help="The rig whose nodes to start.")
