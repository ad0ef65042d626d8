"""Puts what a run left behind to the oracle and to both judges."""

import re
from dataclasses import dataclass, field

from oracle import log_judge, verdict_judge
from oracle.instruments import SET
from oracle.log_judge import Round, judge_log
from oracle.person import OPEN, QUICK, SLOW, VERIFIED, Person
from oracle.verdict_judge import FOREIGN_REMEDY, judge_report

AUDIT = "the audit of a stored run does not hold"
NO_REPORT = "no report: the task was refused, or the run crashed"
KINDS = (*verdict_judge.KINDS, *log_judge.KINDS, AUDIT, NO_REPORT)
_MORE_PACES, _MOST_PACES = 60, 600
"""Few paces take a reading within a brief dropout, so a wrong verdict gets the longer search."""


@dataclass
class Trace:
    """What a runner hands back."""

    report: dict | None = None
    log: list = field(default_factory=list)
    began: float = 0.0
    history: list = field(default_factory=list)
    """The log of earlier runs on this subject, ahead of the task."""
    first_part: list | None = None
    """Of a resumed run, the log up to the interruption."""
    is_cut: bool = False
    """The run was interrupted, and not resumed."""
    is_real: bool = False
    audit: list = field(default_factory=list)
    error: str = ""


@dataclass
class Outcome:
    seed: int
    verdict: str = "none"
    expected: str = ""
    """The oracle's verdict if it is clear."""
    group: str = "sound"
    reason: str = ""
    """Why the run was inconclusive, without its names and numbers."""
    findings: dict = field(default_factory=dict)


def perform(episode, task, history, now, pace):
    """Return one performance of the task, on a subject that has been through `history`."""
    subject, settings = episode.subject(), episode.settings
    for event in history:
        if event.kind == SET:
            subject.command(event.at, event.name, event.value)
            settings[event.name] = event.value
    person = Person(
        episode.rig, task, subject, settings, pace, settle_all=episode.settle_all, now=now
    )
    return person.perform()


def judge(episode, trace):
    outcome = Outcome(episode.seed)
    if trace.report is None:
        outcome.findings[NO_REPORT] = trace.error
        return outcome
    rounds = _rounds(episode, trace, (QUICK, SLOW))
    last = rounds[-1][1]
    if all(each.is_clear and each.verdict == last[0].verdict for each in last):
        outcome.expected = last[0].verdict
    outcome.findings = _findings(episode, trace, rounds)
    # It is a fault only if no pace between quick and slow explains it.
    for count, kinds in ((_MORE_PACES, KINDS), (_MOST_PACES, verdict_judge.KINDS)):
        if outcome.findings.keys().isdisjoint(kinds):
            break
        rounds = _rounds(episode, trace, range(count))
        outcome.findings = _findings(episode, trace, rounds)
        if len({each.verdict for each in rounds[-1][1]}) > 1:
            outcome.expected = ""
    if trace.audit:
        outcome.findings[AUDIT] = "; ".join(trace.audit)
    if trace.error:
        outcome.findings[NO_REPORT] = trace.error
    if trace.first_part is not None or trace.is_cut:
        outcome.group = "resumed"
    elif episode.has_tripping_supply:
        outcome.group = "tripping supply"
    outcome.verdict = trace.report["verdict"]
    if outcome.verdict == OPEN:
        outcome.reason = _reason(trace.report)
    return outcome


def _reason(report):
    reasons = [c["reason"] for c in report["claims"] if c["status"] == OPEN and not c["parent"]]
    text = reasons[0] if reasons else report["reason"]
    return re.sub(r"'[^']*'|\w+\.[a-z]\w+|-?\d[\d.e-]*", "_", text)[:110]


def _rounds(episode, trace, paces):
    """Return the task as written and after each remedy, each with its performances."""
    task = episode.task
    rounds = [(task, [perform(episode, task, trace.history, trace.began, pace) for pace in paces])]
    for repair in trace.report["repairs"]:
        if not (task := task.remedied(repair["claim"])):
            break
        # Diagnosis is no part of the task, so the oracle takes the subject as that has left it.
        starts = _safe_moments(episode, trace, trace.began + repair["at_s"])
        performances = [
            perform(episode, task, trace.history + [e for e in trace.log if e.at < at], at, pace)
            for at in starts
            for pace in paces
        ]
        rounds.append((task, performances))
    return rounds


def _safe_moments(episode, trace, since):
    """Return when the procedure may have started over: at the end of a stay in the safe state."""
    safe, state, moments = episode.rig.safe, dict(episode.rig.safe), []
    for event in trace.log:
        if event.kind == SET and event.name in safe:
            if state == safe and event.value != safe[event.name] and event.at >= since:
                moments.append(event.at)
            state[event.name] = event.value
    return moments[:2] or [max((event.ended for event in trace.log), default=since)]


def _second_attempts(episode, trace):
    """If no `do` had begun, a person starts over, on the subject as the first attempt left it."""
    actions = {setting for claim in episode.task.claims for setting in claim.do.items()}
    if any((e.name, e.value) in actions for e in trace.first_part if e.kind == SET):
        return []
    history, now = trace.history + trace.first_part, min((e.at for e in trace.log), default=0.0)
    return [perform(episode, episode.task, history, now, pace) for pace in range(10)]


def _settings_after(settings, log):
    return settings | {event.name: event.value for event in log if event.kind == SET}


def _findings(episode, trace, rounds):
    rig, report = episode.rig, trace.report
    expected = [performances for _, performances in rounds]
    if trace.first_part is not None:
        expected = [expected[0] + _second_attempts(episode, trace)]
    findings = judge_report(episode.task, report, expected)
    if len(rounds) <= len(report["repairs"]) or (report["repairs"] and not episode.repair):
        findings[FOREIGN_REMEDY] = str(report["repairs"])
    allowed = [
        Round(
            task,
            frozenset().union(*(each.reached for each in performances)),
            frozenset().union(*(each.suspect for each in performances)),
        )
        for task, performances in rounds
    ]
    settings = _settings_after(episode.settings, trace.history)
    keys = {"settle_all": episode.settle_all, "is_verified": report["verdict"] == VERIFIED}
    if trace.first_part is None:
        # A supply that trips, or a computer that stalls, may end a run at any point.
        is_exposed = trace.is_real or episode.has_tripping_supply
        is_cut = trace.is_cut or (is_exposed and report["verdict"] == OPEN)
        return findings | judge_log(rig, allowed, settings, trace.log, is_cut=is_cut, **keys)
    first = keys | {"is_verified": False, "is_cut": True}
    findings |= judge_log(rig, allowed, settings, trace.first_part, **first)
    # The interruption has changed the subject, so the log alone must show that the gates passed.
    every_step = frozenset(range(len(episode.task.steps(rig))))
    allowed = [Round(episode.task, every_step, every_step)]
    settings = _settings_after(settings, trace.first_part)
    findings |= judge_log(rig, allowed, settings, trace.log, is_resumed=True, **keys)
    return findings | log_judge.judge_repeats(episode.task, rig, trace.first_part + trace.log)
