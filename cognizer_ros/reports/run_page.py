"""A run as one HTML file, for someone who was not there."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, NamedTuple

from cognizer_ros.core.report import Cause, Evidence, Recorded, Status, Verdict
from cognizer_ros.core.revive import revive
from cognizer_ros.core.settings import Setting, show_value
from cognizer_ros.reports import curves
from cognizer_ros.reports.claim_tree import ClaimTree, Twig
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.frames import image_format, pictures
from cognizer_ros.reports.gauges import Gauge, gauges
from cognizer_ros.reports.measurement import show_interval
from cognizer_ros.reports.pages import write_page
from cognizer_ros.reports.timeline import Timeline
from cognizer_ros.reports.wording import SHOWN_CAUSES, WORST_FIRST, permit_line, story, summary
from cognizer_ros.store.archive import Row

_FEW_CLAIMS, _MOST_CURVES, _RAW_BYTES = 40, 24, 160
_BINARY = re.compile(rb"[\x00-\x08]")


class Finding(NamedTuple):
    """The way from a failed claim down to its cause, or else the claims that have none."""

    cause: Cause | None
    steps: list[tuple[Twig, str, list[Gauge]]]
    claims: int = 1


def write(dossier: Dossier, file: BinaryIO) -> None:
    report, tree = dossier.report, ClaimTree(dossier.report)
    worst_first = sorted(tree.top, key=lambda t: (WORST_FIRST.index(t.claim.status), t.closeness))
    replies = [*_replies(dossier)]
    frames = [reply for reply in replies if image_format(reply["raw"])]
    troubled = (t for t in tree.twigs.values() if t.claim.status is not Status.PASSED)
    telling = {id_ for twig in troubled for id_ in twig.claim.evidence}
    statuses = Counter(twig.claim.status for twig in tree.top)
    findings = [*_findings(dossier, tree, worst_first)] if dossier.has_verdict else []
    is_open = dossier.has_verdict and report.verdict is Verdict.INCONCLUSIVE
    write_page(
        "run.html",
        file,
        dossier=dossier,
        report=report,
        evidence=tree.evidence,
        findings=findings,
        summary=[*summary(report, with_permits=False)] if is_open else [],
        permits=permit_line(report),
        story=story(report) if report.repairs else [],
        statuses={status: statuses[status] for status in WORST_FIRST if statuses[status]},
        claims=tree.top if len(tree.top) <= _FEW_CLAIMS else worst_first,
        shown_causes=SHOWN_CAUSES,
        few=_FEW_CLAIMS,
        curves=[*islice(_curves(tree, worst_first), _MOST_CURVES + 1)],
        most_curves=_MOST_CURVES,
        frames=len(frames),
        pictures=pictures(dossier, frames, telling),
        timeline=Timeline(dossier),
        routes=Counter(decision.route.value for decision in report.decisions),
        replies=replies,
        commands=[
            (row, revive(Setting, row)) for row in dossier.archive.rows("actions", dossier.id)
        ],
        box=curves,
        gauges_of=gauges,
        amount=_amount,
        as_received=_as_received,
    )


def _replies(dossier: Dossier) -> Iterator[Row]:
    """With only the start of each, since a frame may be megabytes."""
    raw = f"coalesce(substr(CAST(raw AS BLOB), 1, {_RAW_BYTES}), x'') AS raw, length(raw) AS size"
    query = f"SELECT rowid, id, at_s, channel, refusal, {raw} FROM readings WHERE run = ?"
    return dossier.archive.query(f"{query} ORDER BY rowid", (dossier.id,))


def _findings(dossier: Dossier, tree: ClaimTree, worst_first: list[Twig]) -> Iterator[Finding]:
    def step(twig: Twig) -> tuple[Twig, str, list[Gauge]]:
        reason = (twig.failure or twig.claim).reason
        return twig, reason, gauges(twig.as_it_failed)[:1]

    explained = {tree.path_to(cause)[0].claim.id for cause in dossier.report.causes}
    for cause in dossier.report.causes[:SHOWN_CAUSES]:
        *above, (twig, _, drawn) = map(step, tree.path_to(cause))
        has_failure = twig.failure or twig.claim.status is Status.FAILED
        yield Finding(cause, [*above, (twig, cause.reason, drawn if has_failure else [])])
    failed = (t for t in worst_first if t.claim.status is Status.FAILED)
    if unexplained := [twig for twig in failed if twig.claim.id not in explained]:
        yield Finding(None, [*map(step, unexplained[:SHOWN_CAUSES])], len(unexplained))


def _curves(tree: ClaimTree, worst_first: list[Twig]) -> Iterator[tuple[Twig, curves.Curve]]:
    top = tree.top if len(tree.top) <= _FEW_CLAIMS else worst_first
    for twig in (*top, *(twig for twig in tree.twigs.values() if twig.claim.parent)):
        if len(twig.claim.comparisons) > 1:
            current = tree.measurements(twig.claim.comparisons)
            outdated = tree.measurements(twig.as_it_failed if twig.failure else ())
            yield from ((twig, curve) for curve in curves.curves(current, outdated))


def _amount(of: Evidence | Recorded) -> str:
    if of.low is None or of.high is None:
        return "" if of.value is None else show_value(of.value, of.unit)
    return show_interval(of.low, of.high, of.unit)


def _as_received(raw: bytes, size: int) -> str:
    if (kind := image_format(raw)) or _BINARY.search(raw):
        return raw.hex(" ") if size <= 32 else f"{kind or 'binary'}, {size:,} bytes"
    escaped = raw[:_RAW_BYTES].decode("latin-1").encode("unicode_escape").decode()
    return escaped + f"… ({size:,} bytes)" * (size > _RAW_BYTES)
