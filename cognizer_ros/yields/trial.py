"""One run, reduced to what it says about its subject as that came to the bench."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from cognizer_ros.core.obligation import WRITTEN
from cognizer_ros.core.report import ClaimReport, Report, Status, Verdict
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.standing import Standing
from cognizer_ros.reports.claim_tree import ClaimTree
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.measurement import Measurement


class Result(str, Enum):
    PASSED = "passed"
    REPAIRED = "passed after repair"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Pool(NamedTuple):
    """Runs are counted together only if they agree in this."""

    task: str
    goal: str
    standing: Standing


class Blame(NamedTuple):
    claim: str
    check: str
    meaning: str
    kind: str


class Feature(NamedTuple):
    """What is the same measurement from one subject to the next."""

    claim: str
    check: str
    """Empty for a value that was only recorded."""
    name: str
    unit: str
    floor: float | None
    ceiling: float | None
    commanded: Settings


@dataclass(frozen=True)
class Trial:
    dossier: Dossier

    @cached_property
    def report(self) -> Report:
        return self.dossier.findings

    @cached_property
    def result(self) -> Result | None:
        """None if it was no test of its subject."""
        report = self.report
        if not self.dossier.has_verdict:
            # Or cutting a failing run short would give its subject another first try.
            return Result.FAILED if any(c.status is Status.FAILED for c in report.checks) else None
        if report.verdict is Verdict.VERIFIED:
            return Result.REPAIRED if report.repaired else Result.PASSED
        if report.verdict is Verdict.REFUTED or report.repaired:
            return Result.FAILED
        return Result.INCONCLUSIVE if report.claims else None

    @property
    def pool(self) -> Pool:
        """A run may stop before or after it asks a person, so that must not decide its pool."""
        found = {reading.standing for reading in self.report.evidence} - {Standing.ATTESTED}
        channels = (c for of in self.dossier.rig.channels.values() for c in of)
        found = found or {channel.standing for channel in channels}
        order = (Standing.SIMULATED, Standing.MEASURED, Standing.EXECUTED)
        standing = next((each for each in order if each in found), Standing.ATTESTED)
        return Pool(self.dossier.task_file, self.report.goal, standing)

    @cached_property
    def tree(self) -> ClaimTree:
        return ClaimTree(self.report, self.dossier.measurer)

    def blames(self) -> dict[Blame, bool]:
        """Each with whether a remedy confirmed it."""
        tree, found, explained = self.tree, dict[Blame, bool](), set()
        for cause in self.report.causes:
            top, *_, twig = tree.path_to(cause)
            explained.add(top.claim.id)
            # A pattern writes this subject's own readings into its check.
            check = twig.claim.check if twig.claim.backbone == WRITTEN else ""
            blame = Blame(cause.claim, check, cause.meaning, "cause")
            found[blame] = cause.confirmed or found.get(blame, False)
        for twig in tree.top:
            claim = twig.claim
            if (twig.failure or claim.status is Status.FAILED) and claim.id not in explained:
                found[Blame(claim.name, claim.check, "", "failed, no cause found")] = False
        if not found and self.result is not Result.PASSED:
            still_open = (t.claim for t in tree.top if t.claim.status is Status.INCONCLUSIVE)
            first = next(still_open, None)
            names = (first.name, first.check) if first else ("not every claim was run", "")
            found[Blame(*names, "", "inconclusive")] = False
        return found

    def values(self) -> dict[Feature, float]:
        """Of a watch, the sample nearest to a limit."""
        nearest: dict[Feature, Measurement] = {}
        for claim, each in self._before_any_remedy():
            limits = (each.floor, each.ceiling) if each.has_fixed_limits else (None, None)
            feature = Feature(
                claim.name, claim.check, each.name, each.unit, *limits, each.commanded
            )
            if feature not in nearest or each.margin < nearest[feature].margin:
                nearest[feature] = each
        values = {feature: each.value for feature, each in nearest.items()}
        compared = {(feature.name, feature.commanded) for feature in nearest}
        for kept in () if self.report.repaired else self.report.recorded:
            is_new = (kept.name, kept.commanded) not in compared
            if is_new and kept.value is not None and not isinstance(kept.value, str):
                feature = Feature(kept.claim, "", kept.name, kept.unit, None, None, kept.commanded)
                values[feature] = float(kept.value)
        return values

    def _before_any_remedy(self) -> Iterator[tuple[ClaimReport, Measurement]]:
        repairs = self.report.repairs
        for twig in self.tree.top:
            claim, found = twig.claim, twig.measurements
            if self.dossier.measurer.is_awaited(claim):
                continue  # it ends as soon as it is true, so its last value says nothing
            if repairs:
                if not (check := self.tree.last_check(twig, repairs[0].at_s)):
                    continue
                claim, found = self.tree.as_checked(twig, check)
            is_settled = claim.status.is_settled
            # An open claim may be open because its test was unfair, or because it is on a limit.
            yield from ((claim, m) for m in found if is_settled or m.status is Status.INCONCLUSIVE)
