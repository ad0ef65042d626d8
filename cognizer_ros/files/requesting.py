"""From a task's path and options, as a user gives them, to a request."""

import os
from collections.abc import Sequence
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.text import encodable
from cognizer_ros.files.document import read_text
from cognizer_ros.files.request import PatternFile, SolveRequest
from cognizer_ros.files.schema import parse_positive_seconds

FilePath = str | os.PathLike[str]


def make_request(
    task: FilePath | None,
    budget: float | str | None,
    accept: str | None,
    *,
    repair: bool,
    settle_all: bool,
    store: FilePath | None,
    params: Sequence[str] = (),
    patterns: Sequence[FilePath] = (),
    subject: str = "",
    meta: Sequence[str] = (),
    learn_from: str | None = None,
    resume: str = "",
) -> SolveRequest:
    budget_s = 0.0
    if budget is not None:
        try:
            budget_s = parse_positive_seconds(budget if isinstance(budget, str) else f"{budget} s")
        except InputError as error:
            raise InputError(f"budget: {error}") from None
    return SolveRequest(
        task="" if task is None else read_text(Path(task)),
        task_name=encodable(os.fspath(task or "")),
        budget_s=budget_s,
        accept=None if accept is None else Standing.parse(accept),
        repair=repair,
        settle_all=settle_all,
        params=tuple(map(encodable, params)),
        patterns=pattern_files(patterns),
        store=str(Path(store).absolute()) if store else "",
        subject=encodable(subject),
        meta=tuple(map(encodable, meta)),
        learn_from=None if learn_from is None else Standing.parse(learn_from),
        resume=encodable(resume),
    )


def pattern_files(paths: Sequence[FilePath]) -> tuple[PatternFile, ...]:
    """A folder stands for the YAML files in it, in the order of their names."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not (found := sorted(path.glob("[!.]*.[yY]*[mM][lL]")) if path.is_dir() else [path]):
            raise InputError(f"{path}: holds no YAML files. Name a file or a folder of patterns.")
        files += found
    return tuple(PatternFile(encodable(str(f)), read_text(f)) for f in dict.fromkeys(files))
