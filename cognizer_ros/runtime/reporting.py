"""From the tree and the record of a run to its report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce

from cognizer_ros.core.admission import assemble
from cognizer_ros.core.comparisons import comparisons
from cognizer_ros.core.entries import Entry, Keeping
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.examination import outstanding
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read
from cognizer_ros.core.notes import Checked, CheckedWhole, Note, Repaired
from cognizer_ros.core.outcome import Outcome
from cognizer_ros.core.permission import as_permits
from cognizer_ros.core.recording import recorded
from cognizer_ros.core.report import (
    Cause,
    CheckReport,
    ClaimReport,
    Comparison,
    Consulted,
    Decision,
    Limit,
    RepairReport,
    Report,
    Verdict,
)
from cognizer_ros.core.settings import overlay
from cognizer_ros.core.si import parse_unit
from cognizer_ros.core.tree import Branch, Tree
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import quote


@dataclass(frozen=True)
class Ending:
    reason: str
    """What cut the run short, if anything did."""
    unsafe: tuple[str, ...]
    spent_s: float
    safing_s: float


class Reporter:
    def __init__(self, run: str, inquiry: Inquiry, prices: Prices) -> None:
        self.tree = Tree()
        self.readings: list[Reading] = []
        self.decisions: list[Decision] = []
        self.consultations: list[Consulted] = []
        self._run, self._inquiry, self._prices = run, inquiry, prices
        self._checks: list[tuple[CheckReport, Checked | CheckedWhole]] = []
        self._repairs: list[RepairReport] = []
        self._changed: dict[int, Branch] = {}

    def note(self, note: Note, at_s: float) -> tuple[Entry, ...]:
        """Take in a note, and return what the ledger should keep of it."""
        self._changed.update((branch.id, branch) for branch in self.tree.add(note))
        if isinstance(note, Repaired):
            self._repairs.append(
                RepairReport(note.claim.unit.name, note.claim.unit.whole_remedy, at_s)
            )
            return note, self._repairs[-1]
        if not isinstance(note, Checked | CheckedWhole):
            return (note,)
        whole, outcome = isinstance(note, CheckedWhole), note.outcome
        name = note.goal if isinstance(note, CheckedWhole) else note.claim.unit.name
        evidence = _ids(outcome.evidence)
        check = CheckReport(name, whole, outcome.status, outcome.reason, evidence, at_s)
        self._checks.append((check, note))
        return note, check

    def keepings(self) -> list[Entry]:
        """For the ledger, once nothing more will be recorded."""
        return [Keeping(key, kept) for (key, _), kept in self._inquiry.kept.items()]

    def changes(self, limit: int) -> tuple[ClaimReport, ...]:
        """Up to `limit` claims that changed since they were last handed out."""
        ids = [id_ for id_, _ in zip(self._changed, range(limit), strict=False)]
        return tuple(self._claim(self._changed.pop(id_), None) for id_ in ids)

    def report(self, ending: Ending) -> Report:
        task, world, objective = self._inquiry.task, self._inquiry.world, self.tree.objective
        whole = assemble([branch.outcome for branch in objective])
        counted = (r.standing for r in whole.evidence or self.readings)
        branches = self.tree.branches.values()
        wanted = {
            branch.id: outstanding(branch.claim, branch.outcome, self._inquiry)
            for branch in (branches if whole.verdict is Verdict.INCONCLUSIVE else ())
            if not branch.outcome.passed and not branch.outcome.failed
        }
        claims = tuple(
            self._claim(b, self._quote([b], wanted), comparisons(b.claim, b.outcome, self._inquiry))
            for b in branches
        )
        return Report(
            run=self._run,
            goal=task.goal,
            verdict=whole.verdict,
            reason=_reason(whole, objective, ending) if objective else task.why_no_claims,
            standing=min(counted, default=None),
            required_standing=task.standing,
            repaired=bool(self._repairs),
            safe=not ending.unsafe,
            unsafe=ending.unsafe,
            budget_s=task.budget_s,
            spent_s=ending.spent_s,
            safing_s=ending.safing_s,
            cost_s=self._quote(objective, wanted),
            settings=reduce(
                overlay, (world.overrides, *world.claim_overrides.values()), task.given
            ),
            params=task.params,
            subject=task.subject,
            meta=task.meta,
            regime=task.regime,
            resumes=task.resumes,
            recorded=recorded(self._inquiry),
            claims=claims,
            causes=tuple(map(_cause, self.tree.causes())),
            repairs=tuple(self._repairs),
            evidence=tuple(reading.evidence for reading in self.readings),
            checks=tuple(self._checks_of(claims)),
            decisions=tuple(self.decisions),
            consultations=tuple(self.consultations),
            permits_wanted=as_permits(self._inquiry.permits_wanted, self._inquiry.rig),
        )

    def _checks_of(self, claims: tuple[ClaimReport, ...]) -> Iterator[CheckReport]:
        """Yield each check, with its comparisons unless its claim has the same ones."""
        by_key = dict(zip(self.tree.branches, claims, strict=True))
        for check, note in self._checks:
            if isinstance(note, Checked) and not check.is_final(by_key[note.claim.key]):
                compared = comparisons(note.claim, note.outcome, self._inquiry)
                yield replace(check, comparisons=compared)
            else:
                yield check

    def _quote(self, branches: list[Branch], wanted: dict[int, list[Read]]) -> float | None:
        reads = (read for branch in branches for read in wanted.get(branch.id, ()))
        if (price_s := quote(reads, self._prices, self._inquiry.rig)) is None:
            return None
        return price_s + sum(b.claim.waiting_s for b in branches if wanted.get(b.id))

    def _claim(
        self, branch: Branch, cost_s: float | None, compared: tuple[Comparison, ...] = ()
    ) -> ClaimReport:
        claim, unit, outcome = branch.claim, branch.claim.unit, branch.outcome
        only_trial = outcome.trials[0] if len(outcome.trials) == 1 else None
        trial = outcome.telling or only_trial
        return ClaimReport(
            id=branch.id,
            parent=self.tree.branches[claim.parent.key].id if claim.parent else 0,
            name=unit.name,
            check=unit.check.text,
            status=outcome.status,
            reason=outcome.reason,
            backbone=claim.backbone,
            discarded=branch.discarded,
            argued=outcome.argument is not None,
            cost_s=cost_s,
            limits=self._limits(branch),
            commanded=trial.state.settings if trial else (),
            evidence=_ids(outcome.evidence),
            assumes=tuple(assumption.name for assumption in unit.assumes),
            analogies=unit.analogies,
            confidence=unit.confidence,
            comparisons=compared,
        )

    def _limits(self, branch: Branch) -> tuple[Limit, ...]:
        bounds: dict[str, tuple[list[Decimal], list[Decimal]]] = {}
        quantities = self._inquiry.rig.quantities
        for name, is_upper, at in branch.claim.unit.check.bounds({}):
            if name in quantities:
                in_unit = at / parse_unit(quantities[name].unit).factor
                bounds.setdefault(name, ([], []))[is_upper].append(in_unit)
        return tuple(
            Limit(
                name,
                float(max(lows)) if lows else None,
                float(min(highs)) if highs else None,
                quantities[name].unit,
            )
            for name, (lows, highs) in bounds.items()
        )


def _ids(readings: Iterable[Reading]) -> tuple[int, ...]:
    return tuple(reading.id for reading in readings)


def _reason(whole: Outcome, objective: list[Branch], ending: Ending) -> str:
    if whole.passed:
        return whole.reason
    if ending.reason and not whole.failed:
        return ending.reason
    # Of the open claims, one that was tried says more than one that it held back.
    telling = min(
        objective, key=lambda b: (not b.outcome.failed, b.outcome.passed, not b.outcome.trials)
    )
    return f"{telling.claim.unit.name}: {telling.outcome.reason}"


def _cause(branch: Branch) -> Cause:
    claim = branch.claim
    assert claim.parent and branch.failure
    return Cause(
        claim=claim.unit.name,
        parent=claim.parent.unit.name,
        confirmed=branch.confirmed,
        reason=branch.failure.reason,
        meaning=claim.unit.meaning,
        remedy=claim.unit.whole_remedy,
        remedy_withheld=branch.remedy_withheld,
    )
