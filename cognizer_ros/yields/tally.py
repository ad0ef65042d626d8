"""Counts a store's runs into yields. Only a subject's first test of a task is a first pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timezone
from itertools import accumulate, islice

from cognizer_ros.core.settings import Setting
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.store.archive import RUNNING, Archive
from cognizer_ros.store.listing import Selection, listed
from cognizer_ros.yields.capability import distribution, share_interval
from cognizer_ros.yields.figures import Capability, CauseCount, TaskYield, Yields
from cognizer_ros.yields.trial import Blame, Feature, Pool, Result, Trial

USUAL_RUNS, _USUAL_BYTES = 5_000, 100_000_000
_Claim = tuple[str, str]
_Limits = tuple[float | None, float | None]


@dataclass
class _Subject:
    """As its earliest test so far left it. The runs are read from the newest back."""

    name: str
    run: str
    result: Result
    last_result: Result
    blames: dict[Blame, bool]
    claims: frozenset[_Claim]
    values: dict[int, float]
    failed: tuple[int, ...]
    """The features whose values broke their limits."""


@dataclass
class _Line:
    first_at: str
    last_at: str
    tests: int = 0
    subjects: dict[tuple[str, str], _Subject] = field(default_factory=dict)
    features: dict[Feature, int] = field(default_factory=dict)
    """Numbered, and so kept once."""
    limits: dict[int, _Limits] = field(default_factory=dict)
    """By feature. One whose limits differ from run to run has none."""
    claims: dict[frozenset[_Claim], frozenset[_Claim]] = field(default_factory=dict)

    def add(self, trial: Trial, result: Result) -> None:
        report, dossier = trial.report, trial.dossier
        started_at, self.tests = dossier.row["started_at"], self.tests + 1
        self.first_at, self.last_at = min(self.first_at, started_at), max(self.last_at, started_at)
        key = (report.subject, "" if report.subject else report.resumes or report.run)
        claims = frozenset((twig.claim.name, twig.claim.check) for twig in trial.tree.top)
        number = self.features.setdefault
        samples = {number(f, len(self.features)): each for f, each in trial.samples().items()}
        for feature, sample in samples.items():
            if self.limits.setdefault(feature, sample.limits) != sample.limits:
                self.limits[feature] = None, None
        self.subjects[key] = _Subject(
            name=report.subject,
            run=dossier.id,
            result=result,
            last_result=self.subjects[key].last_result if key in self.subjects else result,
            blames=trial.blames(),
            claims=self.claims.setdefault(claims, claims),
            values={feature: sample.value for feature, sample in samples.items()},
            failed=tuple(feature for feature, sample in samples.items() if sample.has_failed),
        )


def tally(archive: Archive, selection: Selection, last: int | None) -> Yields:
    """Of the `last` runs. Without that, of as many as can be read in a few seconds."""
    lines: dict[Pool, _Line] = {}
    rows, seen, size, retracted, no_test = listed(archive, selection), set(), 0, 0, 0
    for row in islice(rows, last or USUAL_RUNS):
        seen.add(row["run"])
        if row["retracted"] is not None:
            retracted += 1
        elif row["status"] == RUNNING or not (trial := Trial(Dossier(archive, row["run"]))).result:
            no_test += 1
        else:
            line = lines.setdefault(trial.pool, _Line(row["started_at"], row["started_at"]))
            line.add(trial, trial.result)
            size += len(trial.dossier.row["report"] or "")
        if not last and size > _USUAL_BYTES:
            break
    has_older = next(rows, None) is not None
    tasks = []
    for pool, line in lines.items():
        is_whole = not has_older and selection == Selection()
        new = [s for s in line.subjects.values() if is_whole or _is_new(s, pool, archive, seen)]
        tasks.append(_task_yield(pool, line, new))
    return Yields(
        tuple(_filters(selection)), len(seen), has_older, retracted, no_test, tuple(tasks)
    )


def _filters(selection: Selection) -> Iterator[str]:
    if selection.task:
        yield f"task '{selection.task}'"
    yield from (f"{name} = {text}" for name, text in selection.meta.items())
    for word, moment in (("since", selection.since), ("until", selection.until)):
        if moment:
            yield f"{word} {moment.astimezone(timezone.utc):%Y-%m-%d %H:%M} UTC"


def _is_new(subject: _Subject, pool: Pool, archive: Archive, seen: set[str]) -> bool:
    """A filter must not turn a retest into a first test."""
    before = Selection(subject=subject.name, before=subject.run)
    rows = listed(archive, before) if subject.name else ()
    others = (r for r in rows if r["goal"] == pool.goal and r["retracted"] is None)
    trials = (Trial(Dossier(archive, row["run"])) for row in others if row["run"] not in seen)
    return not any(trial.result and trial.pool == pool for trial in trials)


def _task_yield(pool: Pool, line: _Line, subjects: list[_Subject]) -> TaskYield:
    results, count = Counter(subject.result for subject in subjects), len(subjects)
    passed = results[Result.PASSED]
    low, high = share_interval(passed, count) if count else (None, None)
    return TaskYield(
        *pool,
        first_at=line.first_at,
        last_at=line.last_at,
        subjects=count,
        unnamed=sum(not subject.name for subject in subjects),
        passed=passed,
        repaired=results[Result.REPAIRED],
        failed=results[Result.FAILED],
        inconclusive=results[Result.INCONCLUSIVE],
        first_pass_yield=passed / count if count else None,
        yield_low=low,
        yield_high=high,
        retests=line.tests - count,
        passed_in_the_end=sum(s.last_result in (Result.PASSED, Result.REPAIRED) for s in subjects),
        causes=tuple(_pareto(subjects)),
        measurements=tuple(sorted(_capabilities(line, subjects), key=_least_capable_first)),
    )


def _pareto(subjects: list[_Subject]) -> Iterator[CauseCount]:
    counts = Counter(blame for subject in subjects for blame in subject.blames)
    confirmed = Counter(b for subject in subjects for b, is_so in subject.blames.items() if is_so)
    ranked, total = sorted(counts, key=lambda blame: (-counts[blame], blame)), counts.total()
    for blame, so_far in zip(ranked, accumulate(map(counts.__getitem__, ranked)), strict=True):
        yield CauseCount(*blame, counts[blame], confirmed[blame], so_far / total)


def _capabilities(line: _Line, subjects: list[_Subject]) -> Iterator[Capability]:
    samples: dict[int, list[float]] = {}
    of_faulty: Counter[int] = Counter()
    outside = Counter(number for subject in subjects for number in subject.failed)
    for subject in subjects:
        for number, value in subject.values.items():
            samples.setdefault(number, []).append(value)
        if _is_faulty(subject):
            of_faulty.update(subject.values.keys())
    # By claim, and for what is only recorded by `None`: the sound and the faulty that had it.
    asked: Counter[tuple[_Claim | None, bool]] = Counter()
    for (claims, is_faulty), count in Counter((s.claims, _is_faulty(s)) for s in subjects).items():
        asked.update({(claim, is_faulty): count for claim in (*claims, None)})
    features = {feature: number for feature, number in line.features.items() if number in samples}
    shared: dict[tuple[str, str], set[Setting]] = {}
    for feature in features:
        shared.setdefault((feature.claim, feature.name), {*feature.commanded}).intersection_update(
            feature.commanded
        )
    for feature, number in features.items():
        claim = (feature.claim, feature.check) if feature.check else None
        values, usual = samples[number], shared[feature.claim, feature.name]
        floor, ceiling = line.limits[number]
        yield Capability(
            claim=feature.claim,
            name=feature.name,
            unit=feature.unit,
            at=tuple(setting for setting in feature.commanded if setting not in usual),
            repeat=feature.repeat,
            low_limit=floor,
            high_limit=ceiling,
            distribution=distribution(values, floor, ceiling, outside[number]),
            stopped_before=asked[claim, True] - of_faulty[number],
            otherwise_missing=asked[claim, False] - (len(values) - of_faulty[number]),
        )


def _is_faulty(subject: _Subject) -> bool:
    return subject.result in (Result.FAILED, Result.REPAIRED)


def _least_capable_first(each: Capability) -> tuple[bool, float, str, str]:
    cpk = each.distribution.cpk
    return cpk is None, cpk or 0.0, each.claim, each.name
