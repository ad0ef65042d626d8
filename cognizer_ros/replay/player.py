"""Solves tasks over a recording, where a session would have nodes."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cognizer_ros.core.errors import CognizerError, InputError
from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.core.settings import Setting, overlay
from cognizer_ros.core.standing import Standing
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.nodes.topology import absolute_namespace
from cognizer_ros.regime.history import History
from cognizer_ros.regime.standard import under_the_regime
from cognizer_ros.replay.bag import Bag
from cognizer_ros.replay.feeds import Feeds
from cognizer_ros.replay.run import POLICY, ReplayRun
from cognizer_ros.replay.tracking import as_recorded, tracks_for
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.location import default_store
from cognizer_ros.store.run_id import new_run_id


class Player:
    def __init__(self, rig: Path, bag: Path, namespace: str, *, sim_time: bool) -> None:
        self._file, self._path = read_rig(Document.load(rig)), bag
        self._namespace, self._sim_time = absolute_namespace(namespace), sim_time

    def connect(self) -> None:
        Bag(self._path).close()

    def prepare(self, request: SolveRequest) -> None:
        raise InputError("a recording is of one unit, so there is nothing to --loop over.")

    def solve(self, request: SolveRequest, watcher: Watcher) -> Report:
        if request.repair:
            raise InputError("a recording cannot be acted on, so no remedy can be tried on it.")
        if request.resume:
            raise InputError("a recording is read in one pass, so there is nothing to resume.")
        task = request.bind(self._file.rig)
        store = Path(request.store or default_store())
        with closing(Bag(self._path)) as bag, closing(Ledger(store)) as ledger:
            with ledger.reading() as database:
                task = under_the_regime(task, request, History(database))
            feeds = Feeds(bag, self._namespace)
            is_simulated = self._sim_time or "/clock" in bag or feeds.resolve("clock") in bag
            cap = Standing.SIMULATED if is_simulated else Standing.ATTESTED
            tracks = tracks_for(task, self._file, feeds, cap)
            rig = as_recorded(self._file.rig, tracks.values(), str(bag), cap)
            task = replace(task, meta=overlay(task.meta, (Setting("bag", bag.name),)))
            run = ReplayRun(id_ := new_run_id(), task, rig, feeds, tracks)
            ledger.begin(id_, request.task_name or "task", request.task, task, rig, POLICY)
            try:
                report = run.play(watcher)
            except CognizerError as error:
                ledger.finish(id_, error)
                raise
            ledger.write(id_, run.entries)
            ledger.finish(id_, report)
            return report
