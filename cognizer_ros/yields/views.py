"""Yields in the terminal, and as a page."""

import math
from collections.abc import Iterator
from typing import BinaryIO

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cognizer_ros.core.settings import show_settings
from cognizer_ros.core.text import count
from cognizer_ros.reports.pages import write_page
from cognizer_ros.reports.scale import Scale
from cognizer_ros.reports.terminal import indented, plain_text
from cognizer_ros.yields.figures import Capability, TaskYield, Yields

_SHOWN_CAUSES, _SHOWN_MEASUREMENTS, _FEW_VALUES = 10, 20, 30
_BIAS = (
    "A run stops at its first failure, so the subjects that failed elsewhere are missing from a "
    "biased sample, and its Cpk may flatter. With --all, a run goes on past a failure."
)


def write(yields: Yields, file: BinaryIO) -> None:
    words = (_scope, _counts, _label, _limits, _spread, _caveats, _rate, _period, _tone)
    named = {each.__name__.removeprefix("_"): each for each in words}
    write_page("yield.html", file, yields=yields, bias=_BIAS, scale=Scale, **named)


def render(yields: Yields) -> RenderableType:
    parts = [part for task in yields.tasks for part in _of_task(task)]
    if any(each.stopped_before for task in yields.tasks for each in task.measurements):
        parts.append(Text(_BIAS, "yellow"))
    return Group(*parts, plain_text(_scope(yields), "dim"))


def _of_task(task: TaskYield) -> Iterator[RenderableType]:
    yield plain_text(f"{task.task} ({task.standing.word}): {task.goal}", "bold")
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold", no_wrap=True)
    facts.add_column(overflow="fold")
    facts.add_row("first-pass yield", ", ".join(_rate(task)))
    for row in _counts(task):
        facts.add_row(*row)
    facts.add_row("from", _period(task))
    yield from (indented(facts), "")
    if task.causes:
        yield from (indented(_causes(task)), "")
    if task.measurements:
        yield from (indented(_measurements(task)), "")


def _causes(task: TaskYield) -> Table:
    table = _table("cause", ">subjects", "", ">so far")
    for cause in task.causes[:_SHOWN_CAUSES]:
        name = (cause.meaning or cause.claim) + f" ({cause.kind})" * (cause.kind != "cause")
        bar = Text("█" * math.ceil(20 * cause.subjects / task.causes[0].subjects), "red")
        table.add_row(plain_text(name), f"{cause.subjects:,}", bar, f"{cause.cumulative:.0%}")
    if more := task.causes[_SHOWN_CAUSES:]:
        table.add_row(f"… {len(more):,} more", f"{sum(cause.subjects for cause in more):,}")
    return table


def _measurements(task: TaskYield) -> Table:
    table = _table("measurement", ">Cpk", "distribution")
    for each in task.measurements[:_SHOWN_MEASUREMENTS]:
        cpk, tone = (
            each.distribution.cpk,
            {"failed": "red", "inconclusive": "yellow"}.get(_tone(each), ""),
        )
        about = Text("\n").join([plain_text(_label(each)), plain_text(_spread(each), "dim")])
        remarks = [Text(caveat, "yellow") for caveat in _caveats(each)]
        shape = Text("\n").join([_sparkline(each), plain_text(_limits(each), "dim"), *remarks])
        table.add_row(about, Text("-" if cpk is None else f"{cpk:.2f}", tone), shape)
    if more := task.measurements[_SHOWN_MEASUREMENTS:]:
        table.add_row(f"… {len(more):,} more, with --json or -o")
    return table


def _table(*headings: str) -> Table:
    table = Table(box=None, padding=(0, 2, 0, 0), header_style="bold")
    for heading in headings:
        side = "right" if heading.startswith(">") else "left"
        table.add_column(heading.removeprefix(">"), justify=side, overflow="fold")  # type: ignore[arg-type]
    return table


def _sparkline(each: Capability) -> Text:
    bins = each.distribution.histogram
    counts = [bins.below + bins.counts[0], *bins.counts[1:-1], bins.counts[-1] + bins.above]
    cells = [" ▁▂▃▄▅▆▇█"[math.ceil(8 * number / max(counts))] for number in counts]
    edge = Scale(bins.low, bins.high, 0, len(cells))
    for limit, mark in ((each.high_limit, "]"), (each.low_limit, "[")):
        if limit is not None:
            cells.insert(round(edge(limit)), mark)
    return Text("".join(cells), "cyan")


def _scope(yields: Yields) -> str:
    text = ", ".join((count(yields.runs, "run"), *yields.filters))
    if yields.has_older:
        text = f"The latest {text}; --last reads more"
    left_out = {"retracted": yields.retracted, "that tested nothing": yields.no_test}
    told = " and ".join(f"{number:,} {why}" for why, number in left_out.items() if number)
    return f"{text}." + f" Left out: {told}." * bool(told)


def _period(task: TaskYield) -> str:
    return f"{task.first_at[:16]} to {task.last_at[:16]} UTC".replace("T", " ", 2)


def _rate(task: TaskYield) -> tuple[str, str]:
    if task.first_pass_yield is None:
        return "none", "every run was a retest"
    # Rounded down, so that one failure in many thousands does not read as none.
    rate = f"{1000 * task.passed // task.subjects / 10:.1f} %"
    interval = f"{100 * (task.yield_low or 0):.1f} to {100 * (task.yield_high or 0):.1f} %"
    return rate, f"{task.passed:,} of {count(task.subjects, 'subject')} (95 % interval: {interval})"


def _counts(task: TaskYield) -> Iterator[tuple[str, str]]:
    others = {
        "failed": task.failed,
        "passed after repair": task.repaired,
        "inconclusive": task.inconclusive,
    }
    if any(others.values()):
        yield "the others", ", ".join(f"{n:,} {words}" for words, n in others.items() if n)
    if task.retests or task.repaired:
        yield (
            "in the end",
            f"{task.passed_in_the_end:,} passed, with {count(task.retests, 'retest')}",
        )
    if task.unnamed:
        yield "no --subject", f"{count(task.unnamed, 'run')}, each taken for a first test"


def _label(each: Capability) -> str:
    name = each.name if each.claim in ("", each.name) else f"{each.claim}: {each.name}"
    name += f" at {show_settings(each.at)}" * bool(each.at)
    return name + f", visit {each.repeat + 1}" * bool(each.repeat)


def _limits(each: Capability) -> str:
    low, high = each.low_limit, each.high_limit
    outside = f", {each.distribution.outside:,} outside" * bool(each.distribution.outside)
    if low is None and high is None:
        return f"no fixed limit{outside}"
    span = (
        f"at most {high:.10g}"
        if low is None
        else f"at least {low:.10g}"
        if high is None
        else f"{low:.10g} to {high:.10g}"
    )
    return f"{span} {each.unit}".rstrip() + outside


def _spread(each: Capability) -> str:
    found = each.distribution
    digits = 3 + math.log10(1 + abs(found.mean) / found.deviation) if found.deviation else 10
    mean = f"n {found.count:,}, mean {found.mean:.{int(digits)}g} {each.unit}".rstrip()
    return mean if found.deviation is None else f"{mean}, sd {found.deviation:.3g}"


def _caveats(each: Capability) -> Iterator[str]:
    if each.stopped_before:
        yield f"biased: {count(each.stopped_before, 'failing run')} stopped before it"
    if each.otherwise_missing:
        yield f"missing from {count(each.otherwise_missing, 'other run')}"
    if each.distribution.cpk is not None and each.distribution.count < _FEW_VALUES:
        yield "too few values to rely on"


def _tone(each: Capability) -> str:
    """By the customary bounds."""
    if (cpk := each.distribution.cpk) is None:
        return "not_run"
    return "failed" if cpk < 1 else "inconclusive" if cpk < 1.33 else "passed"
