"""What a shell is offered for a value that is neither a path nor a fixed choice."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cognizer_ros.core.errors import CognizerError
from cognizer_ros.core.standing import Standing

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

FAULTS = {
    "bench": ["short", "lossy-lead", "drifted-reference", "thermal-foldback"],
    "rover": [
        "covered-camera",
        "dead-lidar",
        "flat-battery",
        "no-drive",
        "ice",
        "loose-box",
        "fixed-box",
    ],
    "buck": [
        "shorted-input",
        "shorted-output",
        "open-lead",
        "wrong-divider",
        "poor-rejection",
        "cracked-trace",
        "lossy-inductor",
        "dry-capacitor",
        "no-heatsink",
        "dead-led",
    ],
}
"""Repeated here, since `--help` must not wait for the simulators to load."""
_LATEST = "SELECT id FROM runs WHERE instr(id, ?) = 1 ORDER BY rowid DESC LIMIT 20"


def folders(
    context: click.Context, parameter: click.Parameter, begun: str
) -> "list[CompletionItem[str]]":
    return click.Path(file_okay=False).shell_complete(context, parameter, begun)


def standings(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    return _matching(begun, (each.word for each in Standing if each > Standing.PROPOSED))


def faults(context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    # While an option lacks its value, click leaves the arguments unparsed.
    words = [
        word.replace("gazebo", "rover") for word in (str(context.params["which"]), *context.args)
    ]
    return _matching(begun, FAULTS[next((w for w in reversed(words) if w in FAULTS), "bench")])


def runs(context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    from cognizer_ros.store.archive import Archive

    store, latest = context.params.get("store"), []
    with suppress(CognizerError), Archive(store if isinstance(store, Path) else None) as archive:
        latest = [row["id"] for row in archive.query(_LATEST, (begun,))]
    return _matching(begun, ["last", *latest])


def _matching(begun: str, words: Iterable[str]) -> list[str]:
    return [word for word in words if word.startswith(begun)]
