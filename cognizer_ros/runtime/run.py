"""One run of one task. It alone owns the budget and the state of the world.

`step` is the whole interface: events and the time go in, and commands come out. It does no I/O and
reads no clock, so ROS and virtual time drive the same code.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from cognizer_ros.core.anchor import Proposer
from cognizer_ros.core.chain import OUTDATED
from cognizer_ros.core.consultation import Completion
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Entry
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.evidence import READ_BACK, Reading, Refusal, Subject
from cognizer_ros.core.inheritance import Inheritance
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import (
    Do,
    Enter,
    Need,
    Pause,
    Propose,
    Reach,
    Read,
    Record,
    Repair,
    Survey,
)
from cognizer_ros.core.notes import Begun, Note, Repaired, Voided
from cognizer_ros.core.obligation import WRITTEN
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.report import Consulted, Decision, Progress
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, show_settings
from cognizer_ros.core.solve import pursue
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.world import Stay, World
from cognizer_ros.planning.agenda import Agenda, Waiting
from cognizer_ros.planning.bench import Batch, Job
from cognizer_ros.planning.descents import descent
from cognizer_ros.planning.draft import Plan
from cognizer_ros.planning.experience import Experience
from cognizer_ros.planning.odds import Odds
from cognizer_ros.planning.plan import Planner, plan, plan_visit
from cognizer_ros.planning.prices import Prices
from cognizer_ros.runtime.budget import Budget
from cognizer_ros.runtime.facts import Fact, Facts
from cognizer_ros.runtime.findings import Findings
from cognizer_ros.runtime.jobs import Ended, JobRunner
from cognizer_ros.runtime.lease_keeper import LeaseKeeper
from cognizer_ros.runtime.proposals import Proposals
from cognizer_ros.runtime.protocol import Call, Cancel, Command, Event, Finish, Log, Reply
from cognizer_ros.runtime.recorder import Recorder
from cognizer_ros.runtime.release import assess
from cognizer_ros.runtime.reporting import Ending, Reporter
from cognizer_ros.runtime.requests import LeaseAnswer, Observation
from cognizer_ros.runtime.scheduler import Scheduler
from cognizer_ros.runtime.timesheet import Timesheet
from cognizer_ros.runtime.visit_queue import VisitQueue

_RESUMPTIONS_PER_STEP = 500
"""Keeps a step short on a large task, so that leases are renewed and a cancel is heard."""
_RESUMPTIONS_PER_PROPOSAL = 50
_FEW_READINGS = 4
_OUTDATED = Unavailable(OUTDATED, final=True)
_OUT_OF_BUDGET = Unavailable("the budget ran out", unaffordable=True)


class Run:
    def __init__(
        self,
        id_: str,
        task: Task,
        rig: Rig,
        policy: Policy,
        proposers: Sequence[Proposer] = (),
        planner: Planner = plan,
        experience: Experience | None = None,
        facts: Iterable[Fact] = (),
        inherited: Inheritance | None = None,
    ) -> None:
        """`proposers` are asked after the written claims, in this order."""
        self.id = id_
        self.wake_at = 0.0
        """When to send a `Tick`, if nothing else has happened by then."""
        self._task, self._rig, self._policy = task, rig, policy
        self._plan = planner
        self._proposals = Proposals(proposers, rig, policy, self._consulted)
        self._world = World(rig)
        self._inquiry = inquiry = Inquiry(task, rig, policy, self._world, inherited=inherited)
        self._facts = Facts(facts, inquiry)
        self._commands: list[Command] = []
        experience = experience or Experience()
        self._prices = Prices(rig, experience.prices)
        self._odds = Odds(inquiry, self._prices, experience)
        self._agenda = Agenda(rig, self._prices, self._odds, settle_all=policy.settle_all)
        self._leases = LeaseKeeper(id_, rig, self._prices.probed_link)
        self._jobs = JobRunner(id_, rig, self._prices, send=self._commands.append, log=self._log)
        self._jobs.bench.turns = inquiry.turns
        self._visits = VisitQueue()
        self._reporter = Reporter(id_, inquiry, self._prices)
        self._recorder = Recorder(
            self._world, self._reporter.readings, self._log, lambda: self._budget.elapsed_s
        )
        self._scheduler = Scheduler(pursue(inquiry), submit=self._submit, withdraw=self._withdraw)
        self._timesheet = Timesheet()
        self._budget = Budget(task.budget_s)
        self._effort = 0
        self._device_is_free = False
        self._stopped_by: Unavailable | None = None
        self._pauses: dict[Pause, float] = {}
        """When each ends."""
        self._error: DeviceError | None = None
        if inherited:
            self._recorder.inherit(inherited.readings)

    def step(self, event: Event, now: float) -> list[Command]:
        self._budget.now = now
        self._jobs.bench.now_s = self._budget.elapsed_s
        self._timesheet.heard(event, self._budget.elapsed_s)
        if isinstance(event, Reply) and isinstance(event.answer, LeaseAnswer):
            self._leases.hear(event.call, event.answer, now)
        if isinstance(event, Cancel):
            self._halt(event.reason)
        elif self._leases.problem and not self._stopped_by:
            self._error = (
                DeviceError(self._leases.problem) if not self._budget.has_started else None
            )
            self._halt(self._leases.problem)
        elif not self._budget.has_started and self._leases.acquired and not self._stopped_by:
            self._budget.started_at = now
            for consulted in self._task.drafting:
                self._budget.charge(consulted.seconds)
                self._consulted(consulted)

        if self._budget.has_started and self._budget.remaining_s <= 0:
            self._stop(_OUT_OF_BUDGET)
        if isinstance(event, Reply) and isinstance(event.answer, Completion):
            self._propose_again(self._proposals.hear(event.call, event.answer, now))
        elif isinstance(event, Reply) and not isinstance(event.answer, LeaseAnswer | Completion):
            self._conclude(self._jobs.hear(event.call, event.answer, now, self._budget.remaining_s))
        self._conclude(self._jobs.tick(now, self._budget.remaining_s))
        for job, waited_s in self._jobs.newly_overdue(now):
            self._stop_counting_on(job, waited_s)
        for pause in [pause for pause, ends_at in self._pauses.items() if ends_at <= now]:
            self._end_pause(pause)
        thinking = (self._budget.has_started or bool(self._stopped_by)) and self._think()

        self._timesheet.sent(self._commands, self._budget.elapsed_s)
        self._commands += self._leases.calls(now, moving=bool(self._jobs.moving))
        if self._scheduler.done and self._leases.finished:
            self._commands.append(self._finish())
        self.wake_at = now if thinking or self._is_problem_new() else self._next_wake()
        commands, self._commands[:] = self._commands[:], []
        return commands

    def progress(self, limit: int) -> Progress:
        return Progress(self._budget.spent_s, self._task.budget_s, self._reporter.changes(limit))

    def findings(self) -> Findings:
        reporter, tree = self._reporter, self._reporter.tree
        settled = [(branch.claim, branch.first) for branch in tree.objective if branch.first]
        facts = []
        # An action that was cut short may have changed anything.
        is_cut_short = self._stopped_by and self._stopped_by.reason and self._jobs.touched
        if self._task.subject and not is_cut_short and not self._inquiry.requested:
            facts = self._facts.left(self.id, reporter.readings, tree)
        return Findings(self._prices.lesson(), self._odds.lesson(settled), tree, facts)

    @property
    def is_moving(self) -> bool:
        return bool(self._jobs.moving) and not self._stopped_by

    @property
    def is_stopping(self) -> bool:
        return self._stopped_by is not None

    def _is_problem_new(self) -> bool:
        return bool(self._leases.problem) and not self._stopped_by

    def _next_wake(self) -> float:
        due = self._leases.wake_at, self._jobs.wake_at, self._budget.runs_out_at
        return min(*due, *self._pauses.values())

    def _think(self) -> bool:
        """Advance and plan until everything waits. True if there is more to do at once."""
        scheduler, self._effort = self._scheduler, 0
        if self._device_is_free:
            # Its next call goes out first, and the readings of its last are weighed meanwhile.
            self._device_is_free, lanes = False, self._agenda.most_urgent(stalled=False)
            if lanes and self._jobs.bench.state in lanes[0].stops:
                self._dispatch()
                return True
        while self._effort < _RESUMPTIONS_PER_STEP:
            self._effort += 1
            if scheduler.done:
                self._stop(Unavailable("", final=True))
                return False
            if not scheduler.blocked:
                scheduler.resume_one()
            elif not self._dispatch():
                return False
        return True

    def _dispatch(self) -> bool:
        """Carry out the next plan. True if that answered a need."""
        chosen, bench = self._next_plan(), self._jobs.bench
        for decision in chosen.decisions:
            self._decided(decision)
        for job in chosen.jobs:
            self._note_action(job)
            self._jobs.start(job, self._budget.now, self._budget.remaining_s)
        for need, reason in chosen.declined:
            if reason.unaffordable and not isinstance(need, Repair):
                self._prices.doubt(
                    need.state.settings, need.channels if isinstance(need, Read) else ()
                )
            for each in self._visits.sharing(need) if isinstance(need, Enter) else (need,):
                self._answer(each, reason)
        for reached in chosen.reached:
            bench.state = reached.state
            if isinstance(reached, Enter):
                self._entered(reached)
            else:
                self._answer(reached, bench.settled_s)
        if chosen.repair:
            self._repair(chosen.repair)
        return bool(chosen.declined or chosen.reached or chosen.repair)

    def _next_plan(self) -> Plan:
        """The next visit begins only when the present one has no work left."""
        self._agenda.follow_prices()
        bench, procedure = self._jobs.bench, self._inquiry.procedure
        situation = self._agenda, bench, self._prices, self._budget.remaining_s, self._rig
        is_busy = self._agenda or not bench.idle or self._proposals.is_consulting
        if is_busy or not self._visits or not procedure:
            return self._plan(*situation)
        need = self._visits.first()
        obstacle = "" if need.visit is None else procedure.obstacle(need.visit)
        if need.is_passive:
            obstacle = obstacle or "a claim did not pass, so its state was not entered"
        if obstacle:
            return Plan(declined=[(need, Unavailable(obstacle))])
        return plan_visit(need, *situation)

    def _entered(self, need: Enter) -> None:
        self._world.enter(Stay(need.visit, need.state, self._budget.elapsed_s), anew=need.anew)
        for each in reversed(self._visits.sharing(need)):  # the last answered is resumed first
            self._answer(each, None)

    def _note_action(self, job: Job) -> None:
        if job.do:
            self._note(Begun(job.do.claim.unit.name, show_settings(job.do.action.settings)))
        elif isinstance(repair := job.steps[-1], Repair):
            self._note(Begun(repair.claim.unit.name, repair.claim.unit.ask))

    def _everything_waiting(self) -> list[Waiting | Enter]:
        return [*self._agenda.everything(), *self._visits.everything()]

    def _repair(self, repair: Repair) -> None:
        self._world.apply(self._inquiry.remedy_of(repair.claim), repair.claim.given)
        self._inquiry.remedied.append(repair.claim)
        self._note(Repaired(repair.claim))
        for waiting in self._everything_waiting():
            self._answer(waiting, None if waiting is repair else _OUTDATED)

    def _decided(self, decision: Decision) -> None:
        self._reporter.decisions.append(decision)
        self._log(decision)

    def _submit(self, need: Need[Any]) -> None:
        answer: object = None
        match need:
            case Record(note):
                self._note(note)
            case Survey(anchor):
                asked = () if self._stopped_by else self._proposals.proposers
                answer = tuple(q for p in asked for q in p.needs(anchor, self._rig))
            case Propose():
                self._propose(need)
                return
            case Read() if self._was_answered(need):
                pass
            case Pause(seconds) if seconds > 0 and not self._stopped_by:
                self._pauses[need], self._jobs.bench.pausing = self._budget.now + seconds, True
                return
            case Pause():
                answer = self._budget.elapsed_s
            case Read() | Reach() | Enter() | Do() | Repair() if self._inquiry.bars(need.claim):
                answer = _OUTDATED
            case Read() if not self._stopped_by and (
                known := self._facts.answering(need, self._budget.elapsed_s)
            ):
                self._heard(self._recorder.recall(*known))
            case Enter() if self._stopped_by:
                answer = self._stopped_by
            case Enter():
                self._visits.add(need)
                return
            case Read() | Reach() | Do() | Repair():
                self._agenda.add(need)
                if self._stopped_by:
                    self._answer(need, self._stopped_by)
                return
        self._scheduler.answer(need, answer)

    def _was_answered(self, read: Read) -> bool:
        answers = self._world.answers(self._world.subject(read.quantity, read.state, read.moment))
        return any(channel.name in answers for channel in read.channels)

    def _withdraw(self, need: Need[Any]) -> None:
        if isinstance(need, Pause):
            del self._pauses[need]
            self._jobs.bench.pausing = bool(self._pauses)
        elif isinstance(need, Enter):
            self._visits.remove(need)
        elif isinstance(need, Read | Reach | Do | Repair):
            self._agenda.remove(need)

    def _end_pause(self, pause: Pause) -> None:
        self._withdraw(pause)
        self._scheduler.answer(pause, self._budget.elapsed_s)

    def _answer(self, need: Waiting | Enter, reason: Unavailable | str | float | None) -> None:
        if self._scheduler.is_waiting(need):
            self._withdraw(need)
            if isinstance(reason, Unavailable) and self._stopped_by and isinstance(need, Do):
                reason = replace(reason, final=True)  # or it would be asked for again
            self._scheduler.answer(need, reason)

    def _propose(self, need: Propose) -> None:
        anchor, remaining_s = need.anchor, 0.0 if self._stopped_by else self._budget.remaining_s
        offered = self._proposals.offer(need, self._budget.now, remaining_s)
        if isinstance(offered, Call):
            self._commands.append(offered)
            return
        if remaining_s and not (offered and offered.name == WRITTEN):
            self._effort += _RESUMPTIONS_PER_PROPOSAL
        if offered and anchor.question and not anchor.objection and not self._stopped_by:
            world = self._inquiry, self._jobs.bench, self._prices, self._budget.remaining_s
            self._decided(descent(anchor, offered, *world))
        self._scheduler.answer(need, offered)

    def _propose_again(self, need: Propose | None) -> None:
        if need and self._scheduler.is_waiting(need):
            self._propose(need)

    def _consulted(self, consulted: Consulted) -> None:
        self._budget.charge(consulted.tokens * self._policy.seconds_per_token)
        self._reporter.consultations.append(consulted)
        self._log(consulted)

    def _conclude(self, ended: Ended | None) -> None:
        if ended is None:
            return
        job = ended.job
        settings = (step for step in job.steps if isinstance(step, Setting))
        if moved := [setting.control for setting in settings if self._rig.lasts(setting)]:
            self._world.advance(moved)
        if ended.failure:
            if job.do:
                self._answer(job.do, Unavailable(ended.failure, final=True, attempted=True))
            self._halt(ended.failure)
        elif ended.handwork:
            repair, why_not = ended.handwork
            self._world.stay = None
            if why_not:
                self._answer(repair, Unavailable(why_not))
            else:
                self._repair(repair)
        elif job.enter:
            self._entered(job.enter)
        elif job.do:
            ending = self._recorder.ending(job.do, ended.vigil) if ended.vigil else ""
            self._world.advance(setting.control for setting in job.do.action.settings)
            for change in self._agenda.changes():
                if isinstance(change, Do):
                    self._answer(change, ending if change is job.do else Unavailable("outdated"))
        if isinstance(batch := job.steps[-1], Batch):
            for decision in batch.decisions[: len(ended.observations) - 1]:
                self._decided(decision)
        for channel, seen in ended.observations:
            subject = self._world.subject(channel.quantity, job.state, job.moment)
            observed = self._read_back if job.moment == READ_BACK else self._observed
            observed(channel, seen, subject, ended.took_s)
        # With read-backs, the claims must first ask for those, or their state might be left.
        self._device_is_free = len(ended.observations) > _FEW_READINGS and not self._rig.reads_back

    def _stop_counting_on(self, job: Job, waited_s: float) -> None:
        """The read goes on, but the claims that could descend are told while there is time to."""
        if len(job.channels) == 1:
            self._prices.raise_to(job.channels[0], waited_s)
        device = self._rig.devices[job.channels[0].device]
        queued = device.channels if device.reads_at_once == 1 else ()
        for channel in dict.fromkeys((*job.channels, *queued)):
            is_asked = channel in job.channels
            silent = channel.name if is_asked else device.name
            reason = f"{silent} has not answered in {waited_s:.2g} s"
            for read in self._agenda.served_by(channel, job.state, job.moment):
                is_held_up = is_asked or all(c.device == device.name for c in read.channels)
                if read.may_descend and is_held_up:
                    self._answer(read, Unavailable(reason, unaffordable=True, overdue=True))

    def _read_back(
        self, channel: Channel, seen: Observation, subject: Subject, took_s: float
    ) -> None:
        if seen.expired:
            self._stop(_OUT_OF_BUDGET)
        elif seen.value is None:
            self._halt(f"{channel.device} no longer confirms {channel.quantity}: {seen.reason}")
        else:
            asked_s = self._budget.elapsed_s - took_s
            self._world.read_back_s[channel.quantity, subject.state] = asked_s
            for read in self._agenda.served_by(channel, subject.state, READ_BACK):
                self._answer(read, None)

    def _observed(
        self, channel: Channel, seen: Observation, subject: Subject, took_s: float
    ) -> None:
        if seen.tokens:
            self._budget.charge(seen.tokens * self._policy.seconds_per_token)
        answer = self._recorder.record(channel, seen, subject, took_s=took_s)
        if seen.expired:
            self._stop(_OUT_OF_BUDGET)
            return
        self._heard(answer)
        if seen.lost:
            reason = self._jobs.bench.lost[channel.device] = f"{channel.device}: {seen.reason}"
            named = (self._rig.controls[control].device for control in self._task.named)
            if channel.device in named:
                self._halt(reason)  # its settings can no longer be counted on

    def _heard(self, answer: Reading | Refusal) -> None:
        self._world.add(answer)
        subject = answer.subject
        for read in self._agenda.served_by(answer.channel, subject.state, subject.moment):
            self._answer(read, None)

    def _halt(self, reason: str) -> None:
        self._stop(Unavailable(reason, final=True))

    def _stop(self, reason: Unavailable) -> None:
        """Make safe now. The coroutines unwind meanwhile, with `reason` for all that they ask."""
        if self._stopped_by:
            return
        self._stopped_by, self._budget.stopped_at = reason, self._budget.now
        for job in self._jobs.abandon():
            if job.do:
                self._answer(job.do, replace(reason, attempted=True))
        for need in self._everything_waiting():
            self._answer(need, reason)
        for proposal in self._proposals.abandon(self._budget.now):
            self._propose_again(proposal)
        for pause in list(self._pauses):
            self._end_pause(pause)
        exposed = reversed(self._jobs.exposed)
        self._leases.release(
            [self._rig.controls[name].device for name in exposed], self._budget.now
        )

    def _finish(self) -> Finish:
        # What an earlier run left unsafe is the more urgent news.
        if self._error and not any(answer.unsafe for answer in self._leases.released.values()):
            return Finish(self._error)
        assert self._stopped_by and self._budget.stopped_at is not None
        jobs = self._jobs
        release = assess(self._leases.released, reversed(jobs.exposed), jobs.touched, self._rig)
        for entry in [*release.safing, *self._reporter.keepings()]:
            self._log(entry)
        for called in self._timesheet.close(self._budget.elapsed_s):
            self._log(called)
        if release.doubt:
            self._note(Voided(release.doubt))
        reason = "; ".join(filter(None, (self._stopped_by.reason, release.doubt)))
        ending = Ending(
            reason, release.unsafe, self._budget.spent_s, self._budget.now - self._budget.stopped_at
        )
        return Finish(self._reporter.report(ending))

    def _note(self, note: Note) -> None:
        for entry in self._reporter.note(note, self._budget.elapsed_s):
            self._log(entry)

    def _log(self, entry: Entry) -> None:
        self._commands.append(Log(entry, self._budget.elapsed_s))
