"""A result that a person reads in five seconds, and the live tree that comes before it."""

from collections.abc import Iterable, Sequence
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
    by_parent,
)
from cognizer_ros.core.settings import Settings, show_estimate, show_settings
from cognizer_ros.core.si import from_float
from cognizer_ros.core.text import count, printable
from cognizer_ros.reports.wording import MARKS, SHOWN_CAUSES, WORST_FIRST, headline, story, summary

_MARKS = {
    Status.PASSED: (MARKS[Status.PASSED], "green"),
    Status.FAILED: (MARKS[Status.FAILED], "red"),
    Status.INCONCLUSIVE: (MARKS[Status.INCONCLUSIVE], "yellow"),
    Status.NOT_RUN: (MARKS[Status.NOT_RUN], "dim"),
}
_COLOURS = {Verdict.VERIFIED: "green", Verdict.REFUTED: "red", Verdict.INCONCLUSIVE: "yellow"}
_SHOWN_CLAIMS = 20


def plain_text(text: str, style: str = "") -> Text:
    """Neither markup nor a terminal's escapes: an instrument's reply may hold either."""
    return Text(printable(text, "?"), style)


def render(report: Report, *, why: bool = False) -> RenderableType:
    parts: list[RenderableType] = []
    if not report.safe:
        parts.append(Text("SAFE STATE NOT CONFIRMED. Check the bench now.", "bold white on red"))
        parts += [indented(plain_text(entry, "red")) for entry in report.unsafe]
    style = f"bold {_COLOURS[report.verdict]}"
    subject = (f"{report.subject} " if report.subject else "", "bold")
    parts.append(Text.assemble(subject, (headline(report), style), ": ", report.goal))
    lines = Table.grid(padding=(0, 2))
    lines.add_column(style="bold", no_wrap=True)
    lines.add_column(overflow="fold")
    for label, text in summary(report):
        lines.add_row(label, plain_text(text))
    if lines.row_count:
        parts.append(indented(lines))
    if report.repairs:
        parts += ["", _story(report)]
    safe = "left safe" if report.safe else "NOT CONFIRMED SAFE"
    readings = count(len(report.evidence), "reading")
    spent = f"{report.spent_s:.2f} s of {report.budget_s:g} s"
    footer = Text(f"{spent}, {readings}, {safe}, run {report.run}", "dim")
    if report.claims:
        parts += ["", _tree(report.claims)]
    if report.recorded:
        parts += ["", _records(report.recorded, report.settings)]
    descents = [d for d in report.decisions if d.route is Route.DESCEND and d.channel]
    if decisions := report.decisions if why else descents[:SHOWN_CAUSES]:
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


def _story(report: Report) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for at_s, status, text in story(report)[:_SHOWN_CLAIMS]:
        line = Text.assemble(_MARKS[status], " ", plain_text(text)) if status else None
        table.add_row(f"{at_s:.2f} s", line or plain_text(f"↻ {text}", "cyan"))
    return indented(table)


def _tree(claims: Iterable[ClaimReport]) -> RenderableType:
    children = by_parent(claims)
    top = children.get(0, [])
    shown = sorted(top, key=lambda claim: WORST_FIRST.index(claim.status))[:_SHOWN_CLAIMS]
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", max_width=44)
    table.add_column(overflow="fold", style="dim")

    def add(claim: ClaimReport, depth: int) -> None:
        name = Text.assemble("  " * depth, _MARKS[claim.status], f" {claim.name}")
        cost = "" if claim.cost_s is None or depth else f"; would cost {claim.cost_s:.3g} s"
        table.add_row(name, plain_text(claim.reason + cost))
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
        counts = (f"{statuses.count(s)} {s.value}" for s in WORST_FIRST if s in statuses)
        table.add_row(f"… {len(top)} claims", ", ".join(counts))
    return indented(table)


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
                plain_text(name),
                plain_text(value),
                plain_text(", ".join(filter(None, (claim, point))) or " "),
            )
    if len(records) > _SHOWN_CLAIMS:
        table.add_row(f"… {len(records)} recorded")
    return indented(table)


def _choices(decisions: Iterable[Decision]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for style in ("cyan", "", "dim"):
        table.add_column(style=style, overflow="fold")
    for decision in decisions:
        options = ", ".join(map(_option, decision.options))
        subject = (
            decision.subject + f" for {decision.claims[0]}" if decision.claims else decision.subject
        )
        table.add_row(
            decision.route.value, plain_text(subject), plain_text(f"{decision.reason} [{options}]")
        )
    return indented(table)


def _option(option: Option) -> str:
    price = "" if option.price_s is None else f"{option.price_s:.2g} s"
    parts = (option.route.value, option.channel, price, "" if option.available else "(ruled out)")
    return " ".join(filter(None, parts))


def indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)
