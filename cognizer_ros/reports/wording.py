"""What every view of a result says about it, in the same words."""

from collections.abc import Iterator
from typing import NamedTuple

from cognizer_ros.core.report import Evidence, Report, Status, Verdict
from cognizer_ros.core.settings import show_settings
from cognizer_ros.core.si import show_age
from cognizer_ros.core.standing import Standing

MARKS = {Status.PASSED: "✓", Status.FAILED: "✗", Status.INCONCLUSIVE: "?", Status.NOT_RUN: "·"}
WORST_FIRST = [Status.FAILED, Status.INCONCLUSIVE, Status.NOT_RUN, Status.PASSED]
SHOWN_CAUSES = 5


class Step(NamedTuple):
    at_s: float
    status: Status | None
    """Of a check. A remedy has none."""
    text: str


def origin(reading: Evidence) -> str:
    """Of a fact that was kept from an earlier run."""
    return reading.source_run and f"{show_age(reading.age_s)} old, from run {reading.source_run}"


def seconds(time_s: float) -> str:
    return f"{time_s * 1000:.3g} ms" if 0 < time_s < 0.1 else f"{time_s:.2f} s"


def headline(report: Report) -> str:
    standing = None if report.standing is None else report.standing.word
    return verdict_in_words(report.verdict.value, standing, repaired=report.repaired)


def verdict_in_words(verdict: str, standing: str | None, *, repaired: bool) -> str:
    after = " after repair" * (repaired and verdict == Verdict.VERIFIED)
    return f"{verdict}{after} ({standing or 'nothing measured'})"


def permit_line(report: Report) -> str:
    """Return the line of a task file that would let diagnosis tell more, if there is one."""
    wanted = ", ".join(f"{each.control}: {each.shown}" for each in report.permits_wanted)
    return wanted and f"permit: {{{wanted}}}"


def summary(report: Report, *, with_permits: bool = True) -> Iterator[tuple[str, str]]:
    """Each line with its label."""
    if report.verdict is not Verdict.VERIFIED:
        yield "why", report.reason
    for cause in report.causes[:SHOWN_CAUSES]:
        kind = "confirmed cause" if cause.confirmed else "suspected cause"
        if cause.meaning:
            yield kind, cause.meaning
        yield "" if cause.meaning else kind, f"{cause.claim}: {cause.reason}"
        if cause.remedy_withheld:
            yield "remedy", f"{show_settings(cause.remedy)} ({cause.remedy_withheld})"
    if with_permits and report.permits_wanted:
        yield "hint", f"{permit_line(report)} would tell more"
    for problem in [*{call.problem: None for call in report.consultations if call.problem}][:2]:
        if problem not in report.reason:
            yield "model", problem
    if report.repairs:
        yield "settings in force", show_settings(report.settings)
    if report.verdict is not Verdict.INCONCLUSIVE or not report.claims:
        return
    still_open = [c for c in report.claims if not c.parent and not c.status.is_settled]
    names = ", ".join(claim.name for claim in still_open[:SHOWN_CAUSES])
    more = len(still_open) - SHOWN_CAUSES
    yield "open", f"{names} and {more} more" if more > 0 else names
    checked = {claim.name for claim in report.claims if claim.status.is_settled}
    assumed = {name: None for claim in still_open for name in claim.assumes if name not in checked}
    if assumed:
        yield "assumed", ", ".join([*assumed][:SHOWN_CAUSES])
    if report.cost_s is not None:
        yield "would cost", f"about {report.cost_s:.3g} s more"
    if report.standing is Standing.SIMULATED and report.standing < report.required_standing:
        yield "hint", "pass --accept simulated to count simulated evidence"


def story(report: Report) -> list[Step]:
    """Each failure, remedy and re-check in turn: the tree alone shows only how it ended."""
    steps = [
        (0, Step(r.at_s, None, f"remedy: {show_settings(r.settings)}")) for r in report.repairs
    ]
    failing: set[str] = set()
    for check in report.checks:
        if check.whole or check.status is Status.NOT_RUN:
            continue
        again = check.claim in failing
        if check.status is Status.FAILED or again:
            name = f"{check.claim}, checked again" if again else check.claim
            step = Step(check.at_s, check.status, f"{name}: {check.reason}")
            steps.append((1 if again else -1, step))
        (failing.add if check.status is Status.FAILED else failing.discard)(check.claim)
    return [step for _, step in sorted(steps, key=lambda each: (each[1].at_s, each[0]))]
