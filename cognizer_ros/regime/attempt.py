"""One attempt at a task: a run that starts from the regime, and the version that it leaves."""

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import replace

from cognizer_ros.core.anchor import Proposer
from cognizer_ros.core.permission import with_open_controls
from cognizer_ros.core.report import Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.core.tree import Tree
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.proposers.library import pattern_of
from cognizer_ros.proposers.model import ModelProposer
from cognizer_ros.regime import kept, retraction
from cognizer_ros.regime.carrying_over import carry_over
from cognizer_ros.regime.generalising import Generalised, generalise
from cognizer_ros.regime.history import History
from cognizer_ros.regime.replay import objection_to
from cognizer_ros.regime.states import Kind, State, Topic, prices_topic
from cognizer_ros.regime.steering import Steering
from cognizer_ros.runtime.facts import Fact
from cognizer_ros.runtime.run import Run
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.run_id import new_run_id


class Attempt:
    """Making one puts its run on record. Drive `run`, put its end on record, and then `learn`."""

    def __init__(
        self, ledger: Ledger, request: SolveRequest, task: Task, rig: Rig, *, model: bool = False
    ) -> None:
        self._ledger, self._rig, self._began_at = ledger, rig, time.time()
        inherited, facts = None, list[Fact]()
        if request.resume:
            from cognizer_ros.regime.resuming import resumption  # loads the audit

            with Archive(ledger.path.parent) as archive:
                resumed, inherited, facts = resumption(archive, request, task, rig)
            task = replace(task, resumes=resumed)
            # After a remedy, each `do` would have to be done again.
            request = replace(request, repair=request.repair and not inherited.begun)
        with ledger.changing() as database:
            carry_over(database)
            kept.forget_if_the_clock_went_back(database)
            self._steering = steering = Steering(database, request, task, rig)
            facts += kept.take(database, task.subject, self._began_at) if task.subject else []
        written = task = steering.task
        if model and not task.why_no_claims:
            task = with_open_controls(task, rig)
            proposer: Proposer = ModelProposer(steering.library(task), task, written.permits)
        else:
            proposer = steering.library(task)
        self.run = Run(
            new_run_id(),
            task,
            rig,
            steering.policy,
            [proposer],
            experience=steering.experience(),
            facts=facts,
            inherited=inherited,
        )
        ledger.begin(
            self.run.id, request.task_name or "task", request.task, task, rig, steering.policy
        )

    def learn(self, report: Report) -> None:
        found, steering = self.run.findings(), self._steering
        lessons: dict[Topic, State] = {prices_topic(self._rig): dict(found.prices)}
        if found.claims["checked"]:
            lessons[steering.topic(Kind.CLAIMS)] = dict(found.claims)
        finders, reason = self._finders(found.tree), f"run {report.run}: {report.verdict.value}"
        for pattern in self._confirmed(found.tree):
            with self._ledger.reading() as database:  # a replay must not hold up another run
                topic = Topic(Kind.PATTERNS, pattern.name, steering.standing)
                lessons[topic] = lesson = self._tried(database, topic, pattern)
            reason += f"; {'rejected' if lesson['objection'] else 'confirmed'} '{pattern.name}'"
            if not lesson["objection"] and finders.get(pattern.explains):
                finders[pattern.explains] = pattern.name
        if finders:
            # A run that favoured nothing is the only fair sample of its round.
            weight = steering.explore_every if steering.explores_backbones else 1
            lessons[steering.topic(Kind.BACKBONES)] = {"found": finders, "weight": weight}
        with self._ledger.changing() as database:
            History(database).learn(reason, report.run, lessons)
            if report.subject:
                kept.bring_back(database, report.subject, report.run, found.facts, self._began_at)
            self._follow_retractions(database, report)

    def _finders(self, tree: Tree) -> dict[str, str]:
        """For each claim that patterns were tried on, the one that found something, or none."""
        finders: dict[str, str] = {}
        for branch in tree.branches.values():
            claim = branch.claim
            if not claim.parent or claim.argued or not branch.first:
                continue
            if pattern := pattern_of(claim.key[-1][1], self._steering.patterns):
                name = claim.parent.unit.name
                finders[name] = finders.get(name) or (pattern.name if branch.failure else "")
        return finders

    def _confirmed(self, tree: Tree) -> Iterator[Generalised]:
        steering = self._steering
        for found in generalise(tree, self._rig, steering.patterns, steering.digest):
            # One from an earlier release keeps the name that it has.
            same = (n for n, known in steering.learned.items() if known["pattern"] == found.keys)
            yield found._replace(name=next(same, found.name))
        for branch in tree.branches.values():
            if branch.confirmed and (
                known := steering.learned.get(name := branch.claim.key[-1][1])
            ):
                yield Generalised(name, known["pattern"], "")

    def _tried(self, database: sqlite3.Connection, topic: Topic, pattern: Generalised) -> State:
        """It is replayed once, and again only if the run that stood in its way is retracted."""
        known = History(database).state(topic)
        run, reason = known.get("contradicted_by", ""), known.get("objection", "")
        if not known or retraction.is_retracted(database, run):
            library = [each for each in self._steering.patterns if each.name != pattern.name]
            run, reason = objection_to(
                database, topic, pattern.keys, self._steering.digest, library
            ) or ("", "")
        return {
            "pattern": pattern.keys,
            "task": self._steering.digest,
            "runs": [self.run.id],
            "objection": reason,
            "contradicted_by": run,
        }

    def _follow_retractions(self, database: sqlite3.Connection, report: Report) -> None:
        """What it rests on may have been retracted while it ran."""
        if report.subject:
            kept.forget_retracted(database)
        sources = {each.source_run for each in report.evidence} - {""}
        withdrawn = [run for run in sources if retraction.is_retracted(database, run)]
        if withdrawn and (resting := retraction.resting_on(database, withdrawn)):
            retraction.retract(database, resting, "a run was retracted while another used it")
        elif retraction.is_retracted(database, report.run):
            History(database).unlearn(f"retracted {report.run} while it ran", [report.run])
