"""One run, reduced to what it says about its subject as that came to the bench."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from cognizer_ros.core.obligation import WRITTEN
from cognizer_ros.core.report import ClaimReport, Comparison, Report, Scope, Status, Verdict
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.standing import Standing
from cognizer_ros.reports.claim_tree import ClaimTree
from cognizer_ros.reports.dossier import Dossier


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
    fixed_limits: tuple[float | None, float | None] | None
    """`None` where they depend on a reading."""
    commanded: Settings
    repeat: int


class Sample(NamedTuple):
    """The value of a feature in one run."""

    value: float
    has_failed: bool = False
    limits: tuple[float | None, float | None] = (None, None)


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
        return ClaimTree(self.report)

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

    def samples(self) -> dict[Feature, Sample]:
        """Return what it compared or recorded. Of a watch, that is the worst sample."""
        worst: dict[Feature, Comparison] = {}
        for claim, each in self._before_any_remedy():
            limits = (each.low_limit, each.high_limit) if each.fixed_limits else None
            feature = Feature(
                claim.name, claim.check, each.name, each.unit, limits, each.commanded, each.repeat
            )
            if feature not in worst or each.closeness < worst[feature].closeness:
                worst[feature] = each
        samples = {
            feature: Sample(c.value, c.status is Status.FAILED, (c.low_limit, c.high_limit))
            for feature, c in worst.items()
        }
        compared = {(feature.name, feature.commanded) for feature in worst}
        visits: Counter[tuple[str, str, Settings]] = Counter()
        for kept in () if self.report.repaired else self.report.recorded:
            repeat = visits[place := (kept.claim, kept.name, kept.commanded)]
            visits[place] += 1
            if place[1:] not in compared and isinstance(kept.value, Decimal):
                feature = Feature(kept.claim, "", kept.name, kept.unit, None, place[2], repeat)
                samples[feature] = Sample(float(kept.value))
        return samples

    def _before_any_remedy(self) -> Iterator[tuple[ClaimReport, Comparison]]:
        repairs = self.report.repairs
        for twig in self.tree.top:
            status, found = twig.claim.status, twig.claim.comparisons
            if repairs:
                if not (check := self.tree.last_check(twig, repairs[0].at_s)):
                    continue
                status, found = check.status, twig.as_checked(check)
            for each in found:
                # An `eventually` ends as soon as it is true, so its last value says nothing.
                if each.scope is Scope.AWAITED:
                    continue
                # A point of a failed total may count for nothing by itself, and still be sound.
                if each.status is not Status.NOT_RUN or (
                    each.scope is Scope.PART and status.is_settled
                ):
                    yield twig.claim, each
