"""A result that a person reads in five seconds, and the live tree that comes before it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cognizer_ros.core.report import (
    ClaimReport,
    Decision,
    Option,
    Progress,
    Recorded,
    Report,
    Route,
    Status,
    Verdict,
)
from cognizer_ros.core.settings import Settings, show_estimate, show_settings
from cognizer_ros.core.si import from_float
from cognizer_ros.core.standing import Standing

_MARKS = {
    Status.PASSED: ("✓", "green"),
    Status.FAILED: ("✗", "red"),
    Status.INCONCLUSIVE: ("?", "yellow"),
    Status.NOT_RUN: ("·", "dim"),
}
_COLOURS = {Verdict.VERIFIED: "green", Verdict.REFUTED: "red", Verdict.INCONCLUSIVE: "yellow"}
_WORST_FIRST = [Status.FAILED, Status.INCONCLUSIVE, Status.NOT_RUN, Status.PASSED]
_SHOWN_CLAIMS, _SHOWN_CAUSES = 20, 5


def headline(report: Report) -> str:
    repaired = report.repaired and report.verdict is Verdict.VERIFIED
    standing = "nothing measured" if report.standing is None else report.standing.word
    return f"{report.verdict.value}{' after repair' * repaired} ({standing})"


def render(report: Report, *, why: bool = False) -> RenderableType:
    """Users' text only ever goes into `Text`, where it cannot be taken for markup."""
    parts: list[RenderableType] = []
    if not report.safe:
        parts.append(Text("SAFE STATE NOT CONFIRMED. Check the bench now.", "bold white on red"))
        parts += [_indented(Text(entry, "red")) for entry in report.unsafe]
    style = f"bold {_COLOURS[report.verdict]}"
    subject = (f"{report.subject} " if report.subject else "", "bold")
    parts.append(Text.assemble(subject, (headline(report), style), ": ", report.goal))
    summary = Table.grid(padding=(0, 2))
    summary.add_column(style="bold", no_wrap=True)
    summary.add_column(overflow="fold")
    for label, text in _summary(report):
        summary.add_row(label, Text(text))
    if summary.row_count:
        parts.append(_indented(summary))
    if report.repairs:
        parts += ["", *_story(report)]
    safe = "left safe" if report.safe else "NOT CONFIRMED SAFE"
    readings = f"{len(report.evidence)} reading{'s' * (len(report.evidence) != 1)}"
    spent = f"{report.spent_s:.2f} s of {report.budget_s:g} s"
    footer = Text(f"{spent}, {readings}, {safe}, run {report.run}", "dim")
    if report.claims:
        parts += ["", _tree(report.claims)]
    if report.recorded:
        parts += ["", _records(report.recorded, report.settings)]
    descents = [d for d in report.decisions if d.route is Route.DESCEND and d.channel]
    if decisions := report.decisions if why else descents[:_SHOWN_CAUSES]:
        parts += ["", _choices(decisions)]
    return Group(*parts, "", footer)


class LiveTree:
    def __init__(self) -> None:
        self._claims: dict[int, ClaimReport] = {}
        self._budget = "starting the nodes"

    def update(self, progress: Progress) -> None:
        self._claims.update((claim.id, claim) for claim in progress.claims)
        if progress.budget_s:
            left_s = max(0.0, progress.budget_s - progress.spent_s)
            bar = ("━" * round(20 * left_s / progress.budget_s)).ljust(20, "·")
            self._budget = f"{bar} {left_s:.1f} s left of {progress.budget_s:g} s"

    def __rich__(self) -> RenderableType:
        return Group(Text(self._budget, "cyan"), _tree(list(self._claims.values())))


def _summary(report: Report) -> Iterator[tuple[str, str]]:
    if report.verdict is not Verdict.VERIFIED:
        yield "why", report.reason
    for cause in report.causes[:_SHOWN_CAUSES]:
        kind = "confirmed cause" if cause.confirmed else "suspected cause"
        if cause.meaning:
            yield kind, cause.meaning
        yield "" if cause.meaning else kind, f"{cause.claim}: {cause.reason}"
        if cause.remedy_withheld:
            yield "remedy", f"{show_settings(cause.remedy)} ({cause.remedy_withheld})"
    for problem in [*{call.problem: None for call in report.consultations if call.problem}][:2]:
        if problem not in report.reason:
            yield "model", problem
    if report.repairs:
        yield "settings in force", show_settings(report.settings)
    if report.verdict is not Verdict.INCONCLUSIVE or not report.claims:
        return
    settled = (Status.PASSED, Status.FAILED)
    still_open = [c for c in report.claims if not c.parent and c.status not in settled]
    names = ", ".join(claim.name for claim in still_open[:_SHOWN_CAUSES])
    more = len(still_open) - _SHOWN_CAUSES
    yield "open", f"{names} and {more} more" if more > 0 else names
    checked = {claim.name for claim in report.claims if claim.status in settled}
    assumed = {name: None for claim in still_open for name in claim.assumes if name not in checked}
    if assumed:
        yield "assumed", ", ".join([*assumed][:_SHOWN_CAUSES])
    if report.cost_s is not None:
        yield "would cost", f"about {report.cost_s:.3g} s more"
    if report.standing is Standing.SIMULATED and report.standing < report.required_standing:
        yield "hint", "pass --accept simulated to count simulated evidence"


def _story(report: Report) -> Iterator[RenderableType]:
    """Each failure, remedy and re-check in turn: the tree alone shows only how it ended."""
    steps = [
        (r.at_s, 0, Text(f"↻ remedy: {show_settings(r.settings)}", "cyan")) for r in report.repairs
    ]
    failing: set[str] = set()
    for check in report.checks:
        if check.whole or check.status is Status.NOT_RUN:
            continue
        again = check.claim in failing
        if check.status is Status.FAILED or again:
            name = f"{check.claim}, checked again" if again else check.claim
            line = Text.assemble(_MARKS[check.status], f" {name}: {check.reason}")
            steps.append((check.at_s, 1 if again else -1, line))
        failing = (
            failing | {check.claim} if check.status is Status.FAILED else failing - {check.claim}
        )
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for at_s, _, line in sorted(steps, key=lambda step: step[:2])[:_SHOWN_CLAIMS]:
        table.add_row(f"{at_s:.2f} s", line)
    yield _indented(table)


def _tree(claims: Iterable[ClaimReport]) -> RenderableType:
    children: dict[int, list[ClaimReport]] = {}
    for claim in claims:
        children.setdefault(claim.parent, []).append(claim)
    top = children.get(0, [])
    shown = sorted(top, key=lambda claim: _WORST_FIRST.index(claim.status))[:_SHOWN_CLAIMS]
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", max_width=44)
    table.add_column(overflow="fold", style="dim")

    def add(claim: ClaimReport, depth: int) -> None:
        name = Text.assemble("  " * depth, _MARKS[claim.status], f" {claim.name}")
        cost = "" if claim.cost_s is None or depth else f"; would cost {claim.cost_s:.3g} s"
        table.add_row(name, Text(claim.reason + cost))
        for backbone, units in groupby(children.get(claim.id, []), lambda c: c.backbone):
            first, *rest = islice(units, _SHOWN_CLAIMS)
            if backbone != claim.backbone:
                label = Text(f"{'  ' * (depth + 1)}{backbone}", "italic")
                table.add_row(label, "discarded: it found no cause" * first.discarded)
            for inner in (first, *rest):
                add(inner, depth + 1)

    for claim in sorted(shown, key=lambda claim: claim.id):
        add(claim, 0)
    if len(top) > len(shown):
        statuses = [claim.status for claim in top]
        counts = (f"{statuses.count(s)} {s.value}" for s in _WORST_FIRST if s in statuses)
        table.add_row(f"… {len(top)} claims", ", ".join(counts))
    return _indented(table)


def _records(records: Sequence[Recorded], usual: Settings) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for style in ("", "", "dim"):
        table.add_column(style=style, overflow="fold")
    for (claim, name), group in groupby(records[:_SHOWN_CLAIMS], lambda r: (r.claim, r.name)):
        points = [*group]
        shared = set.intersection(*({*each.commanded} for each in points))
        shared -= {
            s for s in shared for other in usual if s.control == other.control and s != other
        }
        for each in points:
            error = from_float(((each.high or 0) - (each.low or 0)) / 2)
            value = (
                each.reason if each.value is None else show_estimate(each.value, error, each.unit)
            )
            point = show_settings(s for s in each.commanded if s not in shared)
            table.add_row(
                Text(name), Text(value), Text(", ".join(filter(None, (claim, point))) or " ")
            )
    if len(records) > _SHOWN_CLAIMS:
        table.add_row(f"… {len(records)} recorded")
    return _indented(table)


def _choices(decisions: Iterable[Decision]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for style in ("cyan", "", "dim"):
        table.add_column(style=style, overflow="fold")
    for decision in decisions:
        options = ", ".join(map(_option, decision.options))
        subject = (
            decision.subject + f" for {decision.claims[0]}" if decision.claims else decision.subject
        )
        table.add_row(decision.route.value, Text(subject), Text(f"{decision.reason} [{options}]"))
    return _indented(table)


def _option(option: Option) -> str:
    price = "" if option.price_s is None else f"{option.price_s:.2g} s"
    parts = (option.route.value, option.channel, price, "" if option.available else "(ruled out)")
    return " ".join(filter(None, parts))


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)
