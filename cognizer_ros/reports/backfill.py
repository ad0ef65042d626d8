"""Gives comparisons to a stored run whose record has none, from the evaluator that judged it.

That is a run without a verdict, or one from a release whose reports did not carry them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from cognizer_ros.auditing.older import outcome_from
from cognizer_ros.auditing.recomputing import Recomputed
from cognizer_ros.core.comparisons import comparisons
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import WRITTEN, Obligation, objective
from cognizer_ros.core.report import CheckReport, ClaimReport, Comparison, Evidence, Report
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.world import World
from cognizer_ros.files.stored_task import stored_task
from cognizer_ros.store.archive import Archive, Row

_OF_THE_TASK = ("goal", "task_name", "task", "params", "required_standing", "budget_s")


def with_comparisons(report: Report, run: Row, rig: Rig, archive: Archive) -> Report:
    """Return `report` with the comparisons of its claims and checks. `run` is its row."""
    evidence = {reading.id: reading for reading in report.evidence}
    # Recomputing a whole run is slow, and a yield reads thousands. So it is kept for the runs
    # whose citations do not say which readings go together.
    if not all(_speak_for_themselves(claim, evidence) for claim in report.claims):
        with suppress(InputError, LookupError, ValueError):  # the citations still say much
            if derivation := [*archive.rows("derivation", report.run)]:
                readings = [row | {"raw": None} for row in archive.rows("readings", report.run)]
                return _taken_from(Recomputed(run, readings, derivation).report, report)
    return _from_citations(report, evidence, _task(rig, *(run[name] for name in _OF_THE_TASK)))


def _speak_for_themselves(claim: ClaimReport, evidence: dict[int, Evidence]) -> bool:
    cited = [evidence[id_] for id_ in claim.evidence if id_ in evidence]
    return len({(reading.channel, reading.commanded) for reading in cited}) == len(cited)


def _taken_from(recomputed: Report, report: Report) -> Report:
    """A run that ended without a verdict has fewer claims in its report."""
    claims = zip(report.claims, recomputed.claims[: len(report.claims)], strict=True)
    checks = zip(report.checks, recomputed.checks, strict=True)
    return replace(
        report,
        claims=tuple(replace(ours, comparisons=again.comparisons) for ours, again in claims),
        checks=tuple(replace(ours, comparisons=again.comparisons) for ours, again in checks),
    )


def _from_citations(report: Report, evidence: dict[int, Evidence], task: "_Task") -> Report:
    obligations = dict(task.obligations(report.claims))

    def compared(claim: ClaimReport, told: ClaimReport | CheckReport) -> tuple[Comparison, ...]:
        cited = [evidence[id_] for id_ in told.evidence if id_ in evidence]
        if not (cited and (obligation := obligations.get(claim.id))):
            return ()
        outcome = outcome_from(cited, told.status, obligation, task.inquiry)
        return comparisons(obligation, outcome, task.inquiry)

    by_name = {claim.name: claim for claim in report.claims}
    checks = (
        replace(check, comparisons=compared(claim, check))
        if not check.whole and (claim := by_name.get(check.claim)) and not check.is_final(claim)
        else check
        for check in report.checks
    )
    claims = (replace(claim, comparisons=compared(claim, claim)) for claim in report.claims)
    return replace(report, claims=tuple(claims), checks=tuple(checks))


class _Task:
    """The task of a stored run, as far as this release can still read it."""

    def __init__(self, run: Row, rig: Rig) -> None:
        try:
            task = stored_task(run, rig)
        except InputError:
            task = Task(run["goal"], standing=Standing.parse(run["required_standing"]))
        self.inquiry = Inquiry(task, rig, Policy(), World(rig))
        self._written = {claim.unit.name: claim for claim in self.inquiry.objective}

    def obligations(self, claims: Sequence[ClaimReport]) -> Iterator[tuple[int, Obligation]]:
        """Yield each claim by its id, unless its check can no longer be read."""
        found: dict[int, Obligation] = {}
        for claim in claims:
            with suppress(InputError):
                found[claim.id] = self._obligation(claim, found.get(claim.parent))
                yield claim.id, found[claim.id]

    def _obligation(self, claim: ClaimReport, parent: Obligation | None) -> Obligation:
        if not claim.parent and claim.name in self._written:
            return self._written[claim.name]
        written = parent.unit.assumes if parent and claim.backbone == WRITTEN else ()
        unit = next((each for each in written if each.name == claim.name), None)
        unit = unit or Unit(claim.name, self.inquiry.rig.check(claim.check))
        if parent:
            return parent.child(unit, 0, claim.backbone, argued=False)
        return objective(replace(self.inquiry.task, claims=(unit,), whole=None))[0]


@lru_cache(maxsize=8)  # a line's runs share a few rigs and tasks
def _task(rig: Rig, *cells: object) -> _Task:
    return _Task(dict(zip(_OF_THE_TASK, cells, strict=True)), rig)
