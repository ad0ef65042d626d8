"""What an outside agent may have of a rig. The limits are the operator's, whatever it sends."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.permission import within_reach
from cognizer_ros.core.report import Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.nodes.local import LocalNodes
from cognizer_ros.proposers.replies import kinds
from cognizer_ros.store.archive import Archive

Result = dict[str, Any]
Cancelled = Callable[[], bool]
_LONG = ("checks", "decisions", "consultations")


def settable(names: Sequence[str], rig: Rig) -> set[str]:
    groups = {"all": [*rig.controls], "open": rig.open_to_models}
    for name in {*names} - {*groups, *rig.controls}:
        hint = suggest(name, [*groups, *rig.controls])
        raise InputError(f"--act: unknown control '{name}'. {hint}")
    return {each for name in names for each in ([name] if name in rig.controls else groups[name])}


class Desk:
    def __init__(self, nodes: LocalNodes, options: SolveRequest, controls: Collection[str]) -> None:
        self._nodes, self._options, self._controls = nodes, options, controls
        self._look = options.looking("observe", "it only looked")
        """Its standing is the least that counts, and its budget the most."""
        self._rig = within_reach(nodes.file.rig, controls)
        self._turn = threading.Lock()
        self._is_closing = False
        self.was_left_unsafe = False

    def describe(self) -> Result:
        rig = self._rig
        free = {
            n: c for n, c in rig.controls.items() if n in self._controls and n not in rig.routing
        }
        return {
            "quantities": kinds({name: each[0] for name, each in rig.channels.items()}, most=None),
            "out_of_reach": [name for name in rig.quantities if name not in rig.channels],
            "controls": kinds(free, most=None),
            "interlocks": {name: check.text for name, check in rig.interlocks.items()},
            "least_standing": self._look.standing.word,
            "most_seconds": self._look.budget_s,
        }

    def observe(self, quantities: Sequence[str], cancelled: Cancelled) -> Result:
        record = tuple(
            self._rig.formula(q, self._rig.quantity(q)) for q in dict.fromkeys(quantities)
        )
        result = self._run(self._options, replace(self._look, record=record), cancelled)
        return {"run": result["run"], "readings": result["recorded"]}

    def solve(self, text: str, cancelled: Cancelled, *, repair: bool, settle_all: bool) -> Result:
        request = replace(self._options, task=text, repair=repair, settle_all=settle_all)
        task, look = request.bind(self._rig), self._look
        if refused := [control for control in task.named if control not in self._controls]:
            raise InputError(
                f"this server may not set {refused[0]}. Its operator can allow that with --act."
            )
        if task.asks:
            raise InputError("this server asks nothing of people. Remove the 'ask'.")
        standings = (task.standing, *(u.standing for u in task.units() if u.standing is not None))
        if min(standings) < look.standing:
            raise InputError(f"this server counts only {look.standing.word} evidence or better.")
        result = self._run(
            request, replace(task, budget_s=min(task.budget_s, look.budget_s)), cancelled
        )
        return {key: value for key, value in result.items() if key not in _LONG}

    def fetch(self, run: str) -> Result:
        with Archive(Path(self._options.store) if self._options.store else None) as archive:
            if (report := archive.report(run)) is None:
                raise InputError(f"run '{run}' has reached no verdict.")
            if (reason := archive.status(run).retracted) is not None:
                raise InputError(f"run '{run}' was retracted: {reason}")
        return report

    def close(self) -> None:
        """Cancel the run under way, if any, and wait for it to make safe."""
        self._is_closing = True
        with self._turn:
            pass

    def _run(self, request: SolveRequest, task: Task, cancelled: Cancelled) -> Result:
        watcher = Watcher(None, lambda: self._is_closing or cancelled())
        with self._turn:
            if watcher.cancelled():
                raise InputError("it was cancelled before it began.")
            rig = within_reach(self._nodes.connect(), self._controls)
            report = self._nodes.run(request, task, rig, watcher)
            self.was_left_unsafe = not report.safe
        return report.as_json
