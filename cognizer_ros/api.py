"""Solving a task from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.plain import plain
from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.core.standing import Standing
from cognizer_ros.files.document import read_text
from cognizer_ros.files.request import PatternFile, SolveRequest
from cognizer_ros.files.schema import parse_positive_seconds
from cognizer_ros.nodes.local import solve_locally

FilePath = str | os.PathLike[str]


def solve(
    task: FilePath,
    rig: FilePath | None = None,
    *,
    budget: float | str | None = None,
    accept: str | None = None,
    repair: bool = False,
    settle_all: bool = False,
    params: Mapping[str, object] | None = None,
    patterns: FilePath | Sequence[FilePath] = (),
    store: FilePath | None = None,
    namespace: str = "",
    sim_time: bool = False,
) -> dict[str, Any]:
    """Run a task file and return what `cognizer run --json` prints.

    With `rig`, its nodes are started and stopped again; without, those running in `namespace` are
    used. `budget` is in seconds, or text such as "500 ms". Bad input or an unusable device raises a
    `CognizerError`. Look at `result["safe"]` as well as `result["verdict"]`.
    """
    settings = [f"{name}={value}" for name, value in (params or {}).items()]
    request = make_request(
        task,
        budget,
        accept,
        repair=repair,
        settle_all=settle_all,
        store=store,
        params=settings,
        patterns=[patterns] if isinstance(patterns, str | os.PathLike) else patterns,
    )
    result: dict[str, Any] = plain(submit(request, rig, namespace, Watcher(), sim_time=sim_time))
    return result


def make_request(
    task: FilePath,
    budget: float | str | None,
    accept: str | None,
    *,
    repair: bool,
    settle_all: bool,
    store: FilePath | None,
    params: Sequence[str] = (),
    patterns: Sequence[FilePath] = (),
) -> SolveRequest:
    budget_s = 0.0
    if budget is not None:
        try:
            budget_s = parse_positive_seconds(budget if isinstance(budget, str) else f"{budget} s")
        except InputError as error:
            raise InputError(f"budget: {error}") from None
    return SolveRequest(
        task=read_text(Path(task)),
        task_name=_sendable(os.fspath(task)),
        budget_s=budget_s,
        accept=None if accept is None else Standing.parse(accept),
        repair=repair,
        settle_all=settle_all,
        params=tuple(map(_sendable, params)),
        patterns=pattern_files(patterns),
        store=str(Path(store).absolute()) if store else "",
    )


def pattern_files(paths: Sequence[FilePath]) -> tuple[PatternFile, ...]:
    """A folder stands for the YAML files in it, in the order of their names."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not (found := sorted(path.glob("[!.]*.y*ml")) if path.is_dir() else [path]):
            raise InputError(f"{path}: holds no YAML files. Name a file or a folder of patterns.")
        files += found
    return tuple(PatternFile(_sendable(str(f)), read_text(f)) for f in dict.fromkeys(files))


def _sendable(text: str) -> str:
    return text.encode(errors="replace").decode()


def submit(
    request: SolveRequest, rig: FilePath | None, namespace: str, watcher: Watcher, *, sim_time: bool
) -> Report:
    if rig is not None:
        return solve_locally(request, Path(rig), namespace, watcher, sim_time=sim_time)
    if sim_time:
        raise InputError("simulated time is chosen where the nodes start. Give it with a rig.")
    request.vet(request.document(), None)
    from cognizer_ros.nodes.remote import solve_remotely  # loads ROS

    return solve_remotely(request, namespace, watcher)
