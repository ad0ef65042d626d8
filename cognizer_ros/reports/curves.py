"""The geometry of values against their limits, along a sweep or a watch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from cognizer_ros.core.comparisons import extremes
from cognizer_ros.core.report import Comparison, Status
from cognizer_ros.core.settings import Setting, Settings, show_settings
from cognizer_ros.reports.gauges import Mark, mark_of
from cognizer_ros.reports.measurement import Measurement, show_measured
from cognizer_ros.reports.scale import Scale

WIDTH, HEIGHT = 480, 250
LEFT, RIGHT, TOP, BOTTOM = 62, 466, 24, 208
_MOST_DOTS, _MOST_SERIES, _MOST_VERTICES = 60, 6, 800
_TROUBLED = (Status.FAILED, Status.INCONCLUSIVE)
_Step = tuple[Setting, int]
"""A value of the swept control, and how often the sweep had been there before."""
_Point = tuple[float, Comparison]


@dataclass(frozen=True)
class Series:
    label: str
    is_outdated: bool
    line: str
    dots: list[tuple[float, Mark, str]]
    """Each with its place across, and its words."""
    spread: str
    """The outline of its intervals, where there are too many for dots."""


@dataclass(frozen=True)
class Curve:
    name: str
    across: str
    unit: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    band: str
    limits: list[str]
    series: list[Series]
    left_out: int
    """Series."""


def curves(current: Sequence[Measurement], outdated: Sequence[Measurement]) -> Iterator[Curve]:
    """`outdated` are from before a remedy."""
    earlier = _by_name(outdated)
    for name, points in _by_name(current).items():
        # Of a recording, only the extremes are kept, and all at one moment.
        if len({(_visit(point.comparison), point.at_s) for point in points}) > 1:
            yield _curve(name, points, earlier.get(name, []))


def _by_name(measurements: Sequence[Measurement]) -> dict[str, list[Measurement]]:
    found: dict[str, list[Measurement]] = {}
    for each in measurements:
        found.setdefault(each.comparison.name, []).append(each)
    return found


def _visit(comparison: Comparison) -> tuple[Settings, int]:
    return comparison.commanded, comparison.repeat


def _curve(name: str, points: list[Measurement], outdated: list[Measurement]) -> Curve:
    compared = [point.comparison for point in points]
    taken: dict[str, dict[Setting, None]] = {}
    for setting in (setting for each in compared for setting in each.commanded):
        taken.setdefault(setting.control, {})[setting] = None
    swept = sorted((c for c in taken if len(taken[c]) > 1), key=lambda c: -len(taken[c]))
    is_watch = len({*map(_visit, compared)}) < len(points)
    axis = None if is_watch or not swept else swept.pop(0)
    outdated = outdated if axis else []
    settings = [*taken[axis]] if axis else []

    def step(of: Comparison) -> _Step:
        return next((s for s in of.commanded if s.control == axis), settings[0]), of.repeat

    places = _evenly([*dict.fromkeys(map(step, compared))]) if axis else {}

    def across(point: Measurement) -> float:
        if not axis:
            return point.at_s
        at = step(point.comparison)
        return places.get(at, 0) if places else float(Decimal(at[0].value))

    groups: dict[tuple[bool, str], list[_Point]] = {}
    for is_outdated, point in (*((False, p) for p in points), *((True, p) for p in outdated)):
        label = show_settings(s for s in point.comparison.commanded if s.control in swept)
        groups.setdefault((is_outdated, label), []).append((across(point), point.comparison))
    closest_first = sorted(groups, key=lambda key: min(each.closeness for _, each in groups[key]))
    kept = {
        key: sorted(of, key=lambda point: point[0])
        for key, of in groups.items()
        if key in closest_first[:_MOST_SERIES]
    }
    shown = [point for series in kept.values() for point in series]
    x = Scale.around((at for at, _ in shown), 0.06, LEFT, RIGHT)
    ends = (end for _, c in shown for end in (c.low, c.high, c.low_limit, c.high_limit))
    y = Scale.around(ends, 0.12, BOTTOM, TOP)

    def series(is_outdated: bool, label: str, of: list[_Point]) -> Series:
        of = [of[place] for place in extremes([each for _, each in of], _MOST_VERTICES)]
        placed = [(x(at), mark_of(each, y), each) for at, each in of]
        is_dense = len(placed) > _MOST_DOTS
        dotted = [p for p in placed if not is_dense or p[2].status in _TROUBLED]
        outline = [(at, m.low) for at, m, _ in placed] + [(at, m.high) for at, m, _ in placed[::-1]]
        return Series(
            label,
            is_outdated,
            _path([(at, mark.at) for at, mark, _ in placed]),
            [(at, mark, show_measured(point)) for at, mark, point in dotted[:_MOST_DOTS]],
            _path(outline) if is_dense else "",
        )

    floors, ceilings = _limits([(x(at), each) for at, each in shown], y)
    lower = floors or [(LEFT, BOTTOM), (RIGHT, BOTTOM)]
    upper = ceilings or [(LEFT, TOP), (RIGHT, TOP)]
    unit = settings[0].unit if settings else "s"
    named = [(x(number), setting.shown) for (setting, _), number in places.items()]
    return Curve(
        name=name,
        across=(axis or "time") + f" ({unit})" * bool(unit),
        unit=compared[0].unit,
        x_ticks=named[:: 1 + len(named) // 7] or x.ticks(7),
        y_ticks=y.ticks(6),
        band=_path(lower + upper[::-1]) if floors or ceilings else "",
        limits=[_path(line) for line in (floors, ceilings) if line],
        series=[series(*key, of) for key, of in kept.items()],
        left_out=len(groups) - len(kept),
    )


def _evenly(steps: list[_Step]) -> dict[_Step, int]:
    """Return a place for each step, unless their values can serve as places.

    They cannot if they are words, or if some would coincide. A sweep that returns to a value is
    laid out in the order taken.
    """
    numbers = sorted(s.value for s, _ in steps if isinstance(s.value, Decimal))
    if len(numbers) == len(steps) and not any(repeat for _, repeat in steps):
        gaps = [later - earlier for earlier, later in pairwise(numbers)]
        if not gaps or len(numbers) > _MOST_DOTS or 100 * min(gaps) > sum(gaps):
            return {}
        steps = sorted(steps, key=lambda step: step[0].value)
    return {step: place for place, step in enumerate(steps)}


_Line = list[tuple[float, float]]


def _limits(placed: list[_Point], y: Scale) -> tuple[_Line, _Line]:
    """A limit that is not one value at each place across is not drawn."""

    def line(limits: set[tuple[float, float | None]]) -> _Line:
        known = sorted((at, y(limit)) for at, limit in limits if limit is not None)
        if len({height for _, height in known}) == 1:
            return [(LEFT, known[0][1]), (RIGHT, known[0][1])]
        is_single = known and len(dict(known)) == len(known)
        return [(LEFT, known[0][1]), *known, (RIGHT, known[-1][1])] if is_single else []

    floors = line({(at, each.low_limit) for at, each in placed})
    return floors, line({(at, each.high_limit) for at, each in placed})


def _path(line: _Line) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in line)
