"""`--resume`: what may be taken over from a run that did not get to its end."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from cognizer_ros.auditing.audit import audit
from cognizer_ros.auditing.recomputing import Recomputed
from cognizer_ros.auditing.setting_up import FirstRulesInquiry
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.evidence import Reading, Subject
from cognizer_ros.core.inheritance import Inheritance
from cognizer_ros.core.obligation import Key, objective
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.plain import plain_settings
from cognizer_ros.core.precedence import stages
from cognizer_ros.core.report import Status, Verdict
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, value_of
from cognizer_ros.core.task import Task
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.runtime.facts import Fact, Facts
from cognizer_ros.store.archive import ERROR, INTERRUPTED, Archive, Row

LAST = "last"


class Resumption(NamedTuple):
    run: str
    inheritance: Inheritance
    facts: list[Fact]


def resumption(archive: Archive, request: SolveRequest, task: Task, rig: Rig) -> Resumption:
    run = archive.run(_chosen(archive, request, task))
    with about(f"cannot resume {run['id']}"):
        _require_resumable(archive, run, request, task)
        chain = [*_and_before(archive, run)]
        # One that resumed another and got no further may have noted little of what it was given.
        source = next((each for each in chain if _got_somewhere(archive, each)), chain[0])
        audited = audit(archive, source)
        if audited.problems or not (earlier := audited.recomputed):
            raise InputError(f"{(audited.problems or ['an earlier release ran it'])[0]}.")
        if isinstance(earlier.inquiry, FirstRulesInquiry):
            raise InputError("an earlier release ran it, by other rules. Start anew.")
        _require_same_bench(earlier.inquiry.rig, rig)
        begun = frozenset(act for each in chain for act in _acts(archive, each))
        is_repaired = any(row for each in chain for row in archive.rows("repairs", each))
        if begun:
            _require_undisturbed(archive, run, is_repaired=is_repaired)
    if is_repaired:  # all that it had was under a remedy, which is no longer in force
        return Resumption(run["id"], Inheritance(), [])
    age_s = time.time() - datetime.fromisoformat(archive.run(source)["started_at"]).timestamp()
    inheritance = Inheritance(begun)
    past = _past(task, inheritance)
    inheritance = Inheritance(
        begun,
        past,
        has_left_the_path=_leaves_the_path(earlier, past),
        can_retrace_the_path=_kept_one_state(earlier, past),
    )
    is_unchanged = source == run["id"] and not begun and not _moved_anything(archive, source, rig)
    return Resumption(
        run["id"],
        _Carrier(earlier, rig, source, age_s).with_trials(inheritance),
        _facts(earlier, source, age_s) if is_unchanged else [],
    )


def _chosen(archive: Archive, request: SolveRequest, task: Task) -> str:
    if request.resume != LAST:
        return archive.resolve(request.resume)
    latest = "SELECT id FROM runs WHERE task = ? AND subject IS ? ORDER BY rowid DESC LIMIT 1"
    for row in archive.query(latest, (request.task, task.subject or None)):
        return str(row["id"])
    raise InputError(f"{archive.path} holds no run of this task on this subject to resume.")


def _require_resumable(archive: Archive, run: Row, request: SolveRequest, task: Task) -> None:
    word = archive.status(run["id"]).word
    if word not in (INTERRUPTED, ERROR, Verdict.INCONCLUSIVE):
        raise InputError(f"it is {word}. Only a run that was left open can be resumed.")
    for row in archive.query("SELECT id FROM runs WHERE resumes = ?", (run["id"],)):
        raise InputError(f"{row['id']} has continued it already. Resume that one.")
    if run["task"] != request.task:
        raise InputError("the task has changed since. Give it as it was.")
    if json.loads(run["params"] or "{}") != plain_settings(task.params):
        raise InputError(f"its params were {run['params']}. Set them as they were.")
    if (run["subject"] or "") != task.subject:
        raise InputError(f"its subject was {run['subject'] or 'not named'}. Give it as it was.")


def _require_same_bench(then: Rig, now: Rig) -> None:
    def told(rig: Rig, name: str) -> object:
        if not (device := rig.devices.get(name)):
            return None
        channels = [
            (c.name, c.unit, c.error(Decimal(1)), c.error(Decimal(0))) for c in device.channels
        ]
        return device.identity, channels, [(c.name, c.unit, c.safe) for c in device.controls]

    for name in {**then.devices, **now.devices}:
        if told(then, name) != told(now, name):
            raise InputError(f"{name} is not the device that it was, or its rig has changed.")


def _require_undisturbed(archive: Archive, run: Row, *, is_repaired: bool) -> None:
    """Of a run that has acted, and so cannot simply measure it all again."""
    if is_repaired:
        raise InputError("after its remedy, its `do` would have to be done again. Start anew.")
    later = (
        "SELECT id FROM runs WHERE rowid > (SELECT rowid FROM runs WHERE id = ?) AND subject IS ? "
        "AND EXISTS (SELECT 1 FROM actions WHERE actions.run = runs.id AND control IN "
        "(SELECT control FROM actions WHERE run = ?))"
    )
    for row in archive.query(later, (run["id"], run["subject"], run["id"])):
        raise InputError(f"{row['id']} has worked on the same bench since. Start anew.")


def _and_before(archive: Archive, run: Row) -> Iterator[str]:
    yield run["id"]
    while run["resumes"]:
        yield (run := archive.run(run["resumes"]))["id"]


def _acts(archive: Archive, run: str) -> Iterator[tuple[str, str]]:
    """An action is on record before its first command goes out."""
    for row in archive.rows("derivation", run):
        steps = json.loads(row["steps"])
        yield from ((step["begun"], step["action"]) for step in steps if "begun" in step)


def _got_somewhere(archive: Archive, run: str) -> bool:
    failed = (row["status"] == Status.FAILED for row in archive.rows("checks", run))
    return any(_acts(archive, run)) or any(failed)


def _moved_anything(archive: Archive, run: str, rig: Rig) -> bool:
    values = ((row["control"], row["value"]) for row in archive.rows("actions", run))
    settings = (Setting(name, value_of(v)) for name, v in values)
    return any(setting.control not in rig.controls or rig.lasts(setting) for setting in settings)


def _past(task: Task, inheritance: Inheritance) -> frozenset[Key]:
    ordered = stages(task.claims)
    done = (n for n, stage in enumerate(ordered, 1) if inheritance.has_begun(stage[0]))
    names = {unit.name for stage in ordered[: max(done, default=0)] for unit in stage}
    return frozenset(c.key for c in objective(task)[: len(task.claims)] if c.unit.name in names)


def _leaves_the_path(earlier: Recomputed, past: frozenset[Key]) -> bool:
    """Return whether making safe, and passing the gates again, adds states behind the last `do`."""
    inquiry = earlier.inquiry
    if inquiry.task.any_order or not past:
        return False
    done = [claim for claim in inquiry.written_procedure().claims if claim.key in past]
    gates = (
        s for claim in done if claim.unit.gate and not claim.unit.do for s in inquiry.states(claim)
    )
    states = (inquiry.states(done[-1])[-1], *gates)
    settings = (setting for state in states for setting in state.settings)
    return any(inquiry.rig.controls[s.control].safe not in (None, s.value) for s in settings)


def _kept_one_state(earlier: Recomputed, past: frozenset[Key]) -> bool:
    inquiry = earlier.inquiry
    done = (claim for claim in inquiry.objective if claim.key in past and not claim.unit.gate)
    return len({state for claim in done for state in inquiry.states(claim)}) == 1


def _facts(earlier: Recomputed, run: str, age_s: float) -> list[Fact]:
    facts = Facts((), earlier.inquiry).left(run, earlier.readings, earlier.tree)
    return [replace(fact, age_s=fact.age_s + age_s) for fact in facts]


class _Carrier:
    """Takes over trials with all that was read of their subjects."""

    def __init__(self, earlier: Recomputed, rig: Rig, run: str, age_s: float) -> None:
        self._earlier, self._rig, self._run, self._age_s = earlier, rig, run, age_s
        self._readings: list[Reading] = []
        self._subjects: set[Subject] = set()

    def with_trials(self, inheritance: Inheritance) -> Inheritance:
        """Those that cannot be made again. And each failure, which must not be tested away."""
        trials = {
            key: tuple(map(self._trial, branch.outcome.trials))
            for key, branch in self._earlier.tree.branches.items()
            if key[:1] in inheritance.past
            or inheritance.has_begun(branch.claim.unit)
            or (branch.outcome.failed and not branch.claim.parent)
        }
        return replace(inheritance, trials=trials, readings=tuple(self._readings))

    def _trial(self, trial: Trial) -> Trial:
        for subject in (each for each in trial.subjects.values() if each not in self._subjects):
            self._subjects.add(subject)
            for reading in self._earlier.inquiry.world.readings(subject):
                self._reading(reading)
        return replace(trial.no_longer_awaited(), samples=tuple(map(self._trial, trial.samples)))

    def _reading(self, old: Reading) -> Reading:
        channels = self._rig.channels[old.channel.quantity]
        passed_over = tuple(map(self._reading, old.passed_over))
        reading = replace(
            old,
            id=len(self._readings) + 1,
            channel=next(channel for channel in channels if channel.name == old.channel.name),
            at_s=0.0,
            passed_over=passed_over,
            source_run=old.source_run or self._run,
            age_s=max(0.0, old.age_s + self._age_s - old.at_s),
        )
        self._readings.append(reading)
        return reading
