"""Solving a task from Python."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.requesting import FilePath, make_request
from cognizer_ros.models.choice import Model
from cognizer_ros.nodes.collector import collect_after, collecting_seldom
from cognizer_ros.nodes.local import LocalNodes
from cognizer_ros.prerequisites import require_loadable_ros, require_usable_ros
from cognizer_ros.reports.keyboard import Keyboard

if TYPE_CHECKING:
    from cognizer_ros.nodes.remote import RemoteNodes
    from cognizer_ros.replay.player import Player


def solve(
    task: FilePath,
    rig: FilePath | None = None,
    *,
    bag: FilePath | None = None,
    budget: float | str | None = None,
    accept: str | None = None,
    repair: bool = False,
    settle_all: bool = False,
    params: Mapping[str, object] | None = None,
    patterns: FilePath | Sequence[FilePath] = (),
    store: FilePath | None = None,
    namespace: str = "",
    sim_time: bool = False,
    subject: str = "",
    meta: Mapping[str, object] | None = None,
    learn_from: str | None = None,
    resume: str = "",
    ask: Attendant | None = None,
    model: str | None = None,
    model_url: str | None = None,
) -> dict[str, Any]:
    """Run a task file and return what `cognizer run --json` prints.

    With `rig`, its nodes are started and stopped again; without, those running in `namespace` are
    used. With `bag` too, the rig's topics are read from that recording. `budget` is in seconds, or
    text such as "500 ms". Bad input or an unusable device raises a `CognizerError`. Look at
    `result["safe"]` as well as `result["verdict"]`.
    """
    with closing(
        Session(
            rig,
            bag=bag,
            namespace=namespace,
            sim_time=sim_time,
            ask=ask,
            model=model,
            model_url=model_url,
        )
    ) as session:
        return session.solve(
            task,
            budget=budget,
            accept=accept,
            repair=repair,
            settle_all=settle_all,
            params=params,
            patterns=patterns,
            store=store,
            subject=subject,
            meta=meta,
            learn_from=learn_from,
            resume=resume,
        )


class Session:
    """Keeps the nodes, or the connection to running ones, from one task to the next.

    For one thread at a time. `with` starts them, and stops them again.
    """

    def __init__(
        self,
        rig: FilePath | None = None,
        *,
        bag: FilePath | None = None,
        namespace: str = "",
        sim_time: bool = False,
        ask: Attendant | None = None,
        model: str | None = None,
        model_url: str | None = None,
    ) -> None:
        """`ask` reaches a person. Without it the terminal does, if there is one."""
        ask = ask or (Keyboard().answer if os.isatty(0) else None)
        self._stack, self._is_closed = ExitStack(), False
        self._nodes: LocalNodes | RemoteNodes | Player
        chosen = Model.of(model, model_url)
        if bag is not None:
            if rig is None:
                raise InputError("a rig says what to read in a recording. Give one with it.")
            if chosen:
                raise InputError("no model is consulted about a recording. Leave it out.")
            require_loadable_ros()
            from cognizer_ros.replay import player  # loads rosbags

            self._nodes = player.Player(Path(rig), Path(bag), namespace, sim_time=sim_time)
        elif rig is not None:
            self._nodes = LocalNodes(
                Path(rig), namespace, self._stack, ask, sim_time=sim_time, model=chosen
            )
        elif sim_time or chosen:
            what = "a model" if chosen else "simulated time"
            raise InputError(f"{what} is chosen where the nodes start. Give it with a rig.")
        else:
            require_usable_ros()
            from cognizer_ros.nodes import remote  # loads ROS

            self._nodes = remote.RemoteNodes(namespace, self._stack, ask)

    def __enter__(self) -> "Session":
        try:
            self._nodes.connect()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._stack.close()

    def solve(
        self,
        task: FilePath,
        *,
        budget: float | str | None = None,
        accept: str | None = None,
        repair: bool = False,
        settle_all: bool = False,
        params: Mapping[str, object] | None = None,
        patterns: FilePath | Sequence[FilePath] = (),
        store: FilePath | None = None,
        subject: str = "",
        meta: Mapping[str, object] | None = None,
        learn_from: str | None = None,
        resume: str = "",
    ) -> dict[str, Any]:
        """As the function `solve`."""
        request = make_request(
            task,
            budget,
            accept,
            repair=repair,
            settle_all=settle_all,
            store=store,
            params=_assignments(params),
            subject=str(subject),
            meta=_assignments(meta),
            learn_from=learn_from,
            resume=resume,
            patterns=[patterns] if isinstance(patterns, str | os.PathLike) else patterns,
        )
        return self.submit(request, Watcher()).as_json

    def prepare(self, request: SolveRequest) -> None:
        """Refuse bad input now, and start the nodes, so that the first run waits for nothing."""
        self._nodes.prepare(request)

    def submit(self, request: SolveRequest, watcher: Watcher) -> Report:
        if self._is_closed:
            raise InputError("this session has been closed. Open another.")
        with collecting_seldom():
            report = self._nodes.solve(request, watcher)
        collect_after(len(report.claims))
        return report


def _assignments(values: Mapping[str, object] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (values or {}).items()]
