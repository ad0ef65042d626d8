"""A report's claims as a tree, each with its readings and what they come to."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from cognizer_ros.core.report import (
    Cause,
    CheckReport,
    ClaimReport,
    Comparison,
    Evidence,
    Report,
    Status,
)
from cognizer_ros.core.settings import Settings
from cognizer_ros.reports.measurement import Measurement


@dataclass
class Twig:
    claim: ClaimReport
    readings: list[Evidence]
    failure: CheckReport | None
    """Its first, if it no longer stands as failed."""
    children: list["Twig"] = field(default_factory=list)

    @property
    def backbones(self) -> list[tuple[str, list["Twig"]]]:
        return [(n, [*of]) for n, of in groupby(self.children, lambda each: each.claim.backbone)]

    @cached_property
    def shared(self) -> Settings:
        """The settings that all its readings were taken under."""
        states = {reading.commanded: None for reading in self.readings}
        first, *rest = states or [self.claim.commanded]
        return tuple(setting for setting in first if all(setting in other for other in rest))

    @property
    def closeness(self) -> tuple[float, float]:
        """That of its worst comparison."""
        return min((each.closeness for each in self.claim.comparisons), default=(math.inf, 0))

    @property
    def as_it_failed(self) -> tuple[Comparison, ...]:
        return self.as_checked(self.failure) if self.failure else self.claim.comparisons

    def as_checked(self, check: CheckReport) -> tuple[Comparison, ...]:
        return self.claim.comparisons if check.is_final(self.claim) else check.comparisons


class ClaimTree:
    def __init__(self, report: Report) -> None:
        self.evidence = {reading.id: reading for reading in report.evidence}
        # A check names its claim, and two claims at different places may have one name.
        uses = Counter(claim.name for claim in report.claims)
        self._checks: dict[str, list[CheckReport]] = {}
        for check in report.checks:
            if uses[check.claim] == 1 and not check.whole and check.status is not Status.NOT_RUN:
                self._checks.setdefault(check.claim, []).append(check)
        self.twigs: dict[int, Twig] = {}
        self._assumptions: dict[tuple[str, str], list[Twig]] = {}
        for claim in report.claims:
            readings = self.cited(claim.evidence)
            failures = (c for c in self._checks.get(claim.name, ()) if c.status is Status.FAILED)
            failure = None if claim.status is Status.FAILED else next(failures, None)
            self.twigs[claim.id] = twig = Twig(claim, readings, failure)
            if claim.parent:
                (parent := self.twigs[claim.parent]).children.append(twig)
                self._assumptions.setdefault((claim.name, parent.claim.name), []).append(twig)
        self.top = [twig for twig in self.twigs.values() if not twig.claim.parent]

    def cited(self, ids: tuple[int, ...]) -> list[Evidence]:
        return [self.evidence[id_] for id_ in sorted(ids) if id_ in self.evidence]

    def measurements(self, comparisons: Iterable[Comparison]) -> list[Measurement]:
        return [Measurement(each, (*self.cited(each.evidence),)) for each in comparisons]

    def last_check(self, twig: Twig, by_s: float) -> CheckReport | None:
        checks = reversed(self._checks.get(twig.claim.name, ()))
        return next((check for check in checks if check.at_s <= by_s), None)

    def path_to(self, cause: Cause) -> list[Twig]:
        """From a claim of the objective down."""
        named = self._assumptions[cause.claim, cause.parent]
        path = [max(named, key=lambda twig: twig.claim.reason == cause.reason)]
        while parent := path[0].claim.parent:
            path.insert(0, self.twigs[parent])
        return path
