"""Puts each check of a stored run to `admit` again, and grows the same tree from the answers."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from cognizer_ros.auditing.setting_up import inquiry_of
from cognizer_ros.auditing.steps import Steps
from cognizer_ros.core.admission import admit, assemble
from cognizer_ros.core.evidence import Reading, Refusal, Subject
from cognizer_ros.core.notes import (
    Checked,
    CheckedWhole,
    Discarded,
    Note,
    Opened,
    RemedyWithheld,
    Repaired,
    Voided,
)
from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Argument, Outcome, Trial, not_run
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.tree import UNCHECKED
from cognizer_ros.core.world import Remedy, World
from cognizer_ros.planning.prices import Prices
from cognizer_ros.runtime.reporting import Ending, Reporter
from cognizer_ros.store.archive import Row
from cognizer_ros.store.derivation import Step


class _WorldAsItWas(World):
    """It holds every reading of the run, and shows a check those that had come by then."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._up_to = math.inf
        self._overrides_by_revision = [(self.overrides, self.claim_overrides)]

    def answers(self, subject: Subject) -> Mapping[str, Reading | Refusal]:
        every = super().answers(subject).items()
        return {name: r for name, r in every if isinstance(r, Reading) and r.id <= self._up_to}

    def apply(self, remedy: Remedy, given: Settings = ()) -> None:
        super().apply(remedy, given)
        self._overrides_by_revision.append((self.overrides, self.claim_overrides))

    @contextmanager
    def at(self, reading: int, revision: int) -> Iterator[None]:
        self._up_to = reading
        self.overrides, self.claim_overrides = self._overrides_by_revision[revision]
        yield
        self._up_to = math.inf
        self.overrides, self.claim_overrides = self._overrides_by_revision[-1]


class Recomputed:
    def __init__(self, run: Row, readings: Sequence[Row], derivation: Sequence[Row]) -> None:
        timed = [(row["at_s"], step) for row in derivation for step in json.loads(row["steps"])]
        inquiry = inquiry_of(run, timed[0][1]["task"])
        self._world = _WorldAsItWas(inquiry.rig)
        self.inquiry = inquiry = replace(inquiry, world=self._world)
        self._steps = Steps([step for _, step in timed], inquiry)
        self._admitted: list[Outcome] = []
        self._latest: dict[Key, tuple[Outcome, Step]] = {}
        self.checked: list[Key | None] = []
        """The claim of each of the report's checks. None for one of a whole answer."""
        self.readings = self._steps.readings(readings)
        passed_over = {other for reading in self.readings for other in reading.passed_over}
        for reading in self.readings:
            if reading not in passed_over:
                self._world.add(reading)
        reporter = Reporter(run["id"], inquiry, Prices(inquiry.rig, {}))
        reporter.readings += self.readings
        for at_s, step in timed:
            if note := self._take(step):
                reporter.note(note, at_s)
        self.tree = reporter.tree
        self.report = reporter.report(Ending("", (), 0.0, 0.0))
        """Without choices or calls to models, and with no reason why a channel gave no value."""

    def overturned(self) -> Iterator[str]:
        """The claims of the objective that passed, and do not with all that came after."""
        world = self._world
        for claim in (branch.claim for branch in self.tree.objective if branch.outcome.passed):
            outcome, step = self._latest[claim.key]
            subjects = (subject for trial in outcome.trials for subject in trial.subjects.values())
            later = (r for s in subjects for r in world.readings(s) if r.id > step["up_to"])
            is_dated = step.get("remedies", 0) != world.revision or any(later)
            if is_dated and not self._admit(claim, outcome.trials, outcome.argument).passed:
                yield claim.unit.name

    def _take(self, step: Step) -> Note | None:
        steps, claims = self._steps, self._steps.claims
        match step:
            case {"checked": number}:
                claim = steps.claim(number, step)  # at all its points, whatever the step says
                self._latest[claim.key] = (outcome := self._outcome(claim, step)), step
                self.checked.append(claim.key)
                return Checked(claim, outcome)
            case {"whole": goal}:
                self.checked.append(None)
                question = steps.narrowed(step["of"]) if "of" in step else None
                return CheckedWhole(goal, self._outcome(question, step))
            case {"opened": _}:
                return Opened(steps.opened(step))
            case {"discarded": numbers}:
                return Discarded(tuple(claims[each] for each in numbers))
            case {"repaired": number}:
                self._world.apply(self.inquiry.remedy_of(claims[number]))
                return Repaired(claims[number])
            case {"withheld": number, "reason": reason}:
                return RemedyWithheld(claims[number], reason)
            case {"voided": reason}:
                return Voided(reason)
            case {"kept": _}:
                key, kept = steps.kept(step)
                # A point only keeps one entry from another, as their number does here.
                self.inquiry.kept[key, len(self.inquiry.kept)] = kept  # type: ignore[index]
        return None

    def _outcome(self, claim: Obligation | None, step: Step) -> Outcome:
        if "not_run" in step:
            return not_run(step["not_run"])
        if claim is None:
            return assemble([self._latest[each.key][0] for each in self.inquiry.objective])
        trials = [self._steps.trial(each, claim.breadth) for each in step["trials"]]
        argument = None
        if held := step.get("argument"):
            points = tuple(claim.breadth[place] for place in held["points"])
            premises = (self._admitted[n - 1] if n else UNCHECKED for n in held["premises"])
            argument = Argument(held["backbone"], held["entails"], points, tuple(premises))
        with self._world.at(step["up_to"], step.get("remedies", 0)):
            self._admitted.append(self._admit(claim, trials, argument))
        return self._admitted[-1]

    def _admit(
        self, claim: Obligation, trials: Sequence[Trial], argument: Argument | None
    ) -> Outcome:
        self.inquiry.sampled.clear()  # each step is shown other readings
        return admit(claim, trials, self.inquiry, argument)
