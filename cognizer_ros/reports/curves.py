"""The geometry of values against their limits, along a sweep or a watch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from cognizer_ros.core.report import Status
from cognizer_ros.core.settings import Setting, show_settings
from cognizer_ros.reports.gauges import Mark, by_name, mark_of
from cognizer_ros.reports.measurement import Measurement
from cognizer_ros.reports.scale import Scale

WIDTH, HEIGHT = 480, 250
LEFT, RIGHT, TOP, BOTTOM = 62, 466, 24, 208
_MOST_DOTS, _MOST_SERIES, _MOST_VERTICES = 60, 6, 800
_TROUBLED = (Status.FAILED, Status.INCONCLUSIVE)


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
    earlier = by_name(outdated)
    for name, points in by_name(current).items():
        # Of a recording, only the extremes are kept, and all at one moment.
        if len({(point.commanded, point.readings[-1].at_s) for point in points}) > 1:
            yield _curve(name, points, earlier.get(name, []))


def _curve(name: str, points: list[Measurement], outdated: list[Measurement]) -> Curve:
    taken: dict[str, dict[Setting, None]] = {}
    for setting in (setting for point in points for setting in point.commanded):
        taken.setdefault(setting.control, {})[setting] = None
    swept = sorted((c for c in taken if len(taken[c]) > 1), key=lambda c: -len(taken[c]))
    is_watch = len({point.commanded for point in points}) < len(points)
    axis = None if is_watch or not swept else swept.pop(0)
    outdated = outdated if axis else []
    settings = [*taken[axis]] if axis else []
    words = _evenly(settings)

    def across(point: Measurement) -> float:
        if not axis:
            return point.readings[-1].at_s
        setting = next((s for s in point.commanded if s.control == axis), settings[0])
        return words.get(setting, 0) if words else float(Decimal(setting.value))

    groups: dict[tuple[bool, str], list[Measurement]] = {}
    for is_outdated, point in (*((False, p) for p in points), *((True, p) for p in outdated)):
        label = show_settings(setting for setting in point.commanded if setting.control in swept)
        groups.setdefault((is_outdated, label), []).append(point)
    closest_first = sorted(groups, key=lambda key: min(each.margin for each in groups[key]))
    kept = {
        k: sorted(v, key=across) for k, v in groups.items() if k in closest_first[:_MOST_SERIES]
    }
    shown = [point for series in kept.values() for point in series]
    x = Scale.around(map(across, shown), 0.06, LEFT, RIGHT)
    ends = (end for p in shown for end in (p.low, p.high, p.floor, p.ceiling))
    y = Scale.around(ends, 0.12, BOTTOM, TOP)

    def series(is_outdated: bool, label: str, of: list[Measurement]) -> Series:
        of = _thinned(of)
        placed = [(x(across(point)), mark_of(point, y), point) for point in of]
        is_dense = len(placed) > _MOST_DOTS
        dotted = [p for p in placed if not is_dense or p[2].status in _TROUBLED]
        outline = [(at, m.low) for at, m, _ in placed] + [(at, m.high) for at, m, _ in placed[::-1]]
        return Series(
            label,
            is_outdated,
            _path([(at, mark.at) for at, mark, _ in placed]),
            [(at, mark, point.shown) for at, mark, point in dotted[:_MOST_DOTS]],
            _path(outline) if is_dense else "",
        )

    floors, ceilings = _limits([(x(across(point)), point) for point in shown], y)
    lower = floors or [(LEFT, BOTTOM), (RIGHT, BOTTOM)]
    upper = ceilings or [(LEFT, TOP), (RIGHT, TOP)]
    unit = settings[0].unit if settings else "s"
    named = [(x(number), setting.shown) for setting, number in words.items()]
    return Curve(
        name=name,
        across=(axis or "time") + f" ({unit})" * bool(unit),
        unit=points[0].unit,
        x_ticks=named[:: 1 + len(named) // 7] or x.ticks(7),
        y_ticks=y.ticks(6),
        band=_path(lower + upper[::-1]) if floors or ceilings else "",
        limits=[_path(line) for line in (floors, ceilings) if line],
        series=[series(*key, of) for key, of in kept.items()],
        left_out=len(groups) - len(kept),
    )


def _evenly(settings: list[Setting]) -> dict[Setting, int]:
    """A place for each, if they are words or so unevenly spaced that some would coincide."""
    numbers = sorted(s.value for s in settings if isinstance(s.value, Decimal))
    if len(numbers) == len(settings):
        gaps = [later - earlier for earlier, later in pairwise(numbers)]
        if not gaps or len(numbers) > _MOST_DOTS or 100 * min(gaps) > sum(gaps):
            return {}
        settings = sorted(settings, key=lambda setting: setting.value)
    return {setting: place for place, setting in enumerate(settings)}


_Line = list[tuple[float, float]]


def _limits(placed: list[tuple[float, Measurement]], y: Scale) -> tuple[_Line, _Line]:
    """A limit that is not one value at each place across is not drawn."""

    def line(limits: set[tuple[float, float | None]]) -> _Line:
        known = sorted((at, y(limit)) for at, limit in limits if limit is not None)
        if len({height for _, height in known}) == 1:
            return [(LEFT, known[0][1]), (RIGHT, known[0][1])]
        is_single = known and len(dict(known)) == len(known)
        return [(LEFT, known[0][1]), *known, (RIGHT, known[-1][1])] if is_single else []

    return line({(at, p.floor) for at, p in placed}), line({(at, p.ceiling) for at, p in placed})


def _thinned(points: list[Measurement]) -> list[Measurement]:
    """The extremes of each stretch, so that no excursion is lost."""
    if len(points) <= _MOST_VERTICES:
        return points
    stride, kept = 1 + 2 * len(points) // _MOST_VERTICES, set()
    for start in range(0, len(points), stride):
        stretch = range(start, min(start + stride, len(points)))
        kept |= {
            min(stretch, key=lambda i: points[i].low),
            max(stretch, key=lambda i: points[i].high),
        }
    return [points[index] for index in sorted(kept)]


def _path(line: _Line) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in line)
