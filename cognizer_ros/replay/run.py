"""One run over a recording: a pass that follows every claim, and then the rules as ever."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cognizer_ros.core.entries import Entry
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Need, Propose, Read, Record, Survey
from cognizer_ros.core.obligation import Key, Obligation, objective
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.solve import pursue
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.world import World
from cognizer_ros.planning.prices import Prices
from cognizer_ros.proposers.written import Written
from cognizer_ros.replay.feeds import Feeds
from cognizer_ros.replay.monitor import Monitor, obstacle
from cognizer_ros.replay.playback import Playback
from cognizer_ros.replay.track import Track
from cognizer_ros.replay.witness import Witness
from cognizer_ros.runtime.recorder import Recorder
from cognizer_ros.runtime.reporting import Ending, Reporter
from cognizer_ros.runtime.scheduler import Scheduler

POLICY = Policy(settle_all=True)
"""The one pass serves every claim, so stopping at the first refuted one would save nothing."""


class ReplayRun:
    def __init__(
        self, id_: str, task: Task, rig: Rig, feeds: Feeds, tracks: dict[str, Track]
    ) -> None:
        self.entries: list[tuple[float, Entry]] = []
        """For the ledger."""
        self._task, self._feeds, self._tracks = task, feeds, tracks
        self._inquiry = Inquiry(task, rig, POLICY, World(rig), replay=self._trial)
        self._reporter = Reporter(id_, self._inquiry, Prices(rig, {}))
        self._trials: dict[Key, Trial] = {}
        self._spent_s = 0.0

    def play(self, watcher: Watcher) -> Report:
        task, tracks, bag = self._task, self._tracks, self._feeds.bag
        monitors = [
            Monitor(claim.unit, tracks, bag.start)
            for claim in objective(task)
            if not self._obstacle(claim)
        ]
        began = time.monotonic()
        playback = Playback(self._feeds, tracks.values(), monitors)
        cut_short = playback.play(self._stopper(playback, began, watcher))
        self._spent_s = time.monotonic() - began

        self._monitors = {each.unit: each for monitor in monitors for each in monitor.family()}
        inquiry, reporter = self._inquiry, self._reporter
        recorder = Recorder(inquiry.world, reporter.readings, self._log, lambda: self._spent_s)
        self._witness = Witness(bag, tracks, inquiry, recorder, cut_short)
        self._scheduler = Scheduler(
            pursue(self._inquiry), submit=self._meet, withdraw=lambda _: None
        )
        while not self._scheduler.done:
            self._scheduler.resume_one()
        for keeping in reporter.keepings():
            self._log(keeping)
        report = reporter.report(Ending(cut_short, (), self._spent_s, 0.0))
        # No reading can be bought: what a recording leaves open stays open.
        claims = tuple(replace(claim, cost_s=None) for claim in report.claims)
        return replace(report, cost_s=None, claims=claims)

    def _stopper(self, playback: Playback, began: float, watcher: Watcher) -> Callable[[], str]:
        bag, budget_s = self._feeds.bag, self._task.budget_s

        def why_stop() -> str:
            spent_s = time.monotonic() - began
            if watcher.on_progress:
                watcher.on_progress(Progress(spent_s, budget_s, ()))
            if watcher.cancelled():
                return "cancelled"
            if spent_s < budget_s:
                return ""
            done_s, whole_s = bag.seconds(playback.time), bag.seconds(bag.end)
            return f"the budget ran out at {done_s:.1f} s of the recording's {whole_s:.1f} s"

        return why_stop

    def _obstacle(self, claim: Obligation) -> str:
        if reason := obstacle(claim.unit, self._tracks, claim.given):
            return reason
        is_relative = any(self._tracks[name].channel.relative for name in claim.unit.quantities)
        if is_relative and (claim.parent or claim.timing.hold_s):
            return "in a recording, a change counts from its first frame and from no later one"
        return ""

    def _trial(self, claim: Obligation) -> Trial:
        if claim.key not in self._trials:
            if (reason := self._obstacle(claim)) or claim.unit not in self._monitors:
                blocked = Unavailable(reason or "there is no counterexample to check it at")
                trial = replace(self._inquiry.trial(claim, claim.points[0]), blocked=blocked)
            else:
                trial = self._witness.trial(claim, self._monitors[claim.unit])
            self._trials[claim.key] = trial
        return self._trials[claim.key]

    def _meet(self, need: Need[Any]) -> None:
        answer: object = None
        match need:
            case Record(note):
                for entry in self._reporter.note(note, self._spent_s):
                    self._log(entry)
            case Survey():
                answer = ()
            case Propose(anchor):
                answer = Written().propose(anchor, self._inquiry.rig)
            case Read():
                answer = self._read_last(need)
        self._scheduler.answer(need, answer)

    def _read_last(self, need: Read) -> Unavailable | None:
        """What a task `needs` or is to `record`."""
        world = self._inquiry.world
        if need.state.settings:
            return Unavailable("a recording cannot be acted on")
        if self._witness.cut_short:
            return Unavailable(self._witness.cut_short)
        if not world.answers(subject := world.subject(need.quantity, need.state, need.moment)):
            self._witness.read(subject, self._tracks[need.quantity].entry(-1))
        return None

    def _log(self, entry: Entry) -> None:
        self.entries.append((self._spent_s, entry))
