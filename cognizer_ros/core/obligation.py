"""A unit at its place in the tree, with all that it inherits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.settings import Point, Settings, joined, overlay, without
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Task
from cognizer_ros.core.unit import Timing, Unit

WRITTEN = "written"
Key = tuple[tuple[int, str, str], ...]
"""Position, backbone and name at each level. Keys sort in the order written."""


@dataclass(frozen=True, eq=False)
class Obligation:
    unit: Unit
    key: Key
    parent: "Obligation | None"
    given: Settings
    points: tuple[Point, ...]
    """The swept settings that it speaks of, its ancestors' included. No remedy overrides these."""
    breadth: tuple[Point, ...]
    """Its points before any narrowing. A total is always across all of them."""
    standing: Standing
    gated: bool
    """It is a gate or lies under one."""
    argued: bool
    """It is checked in place of a measurement that cannot be afforded."""
    moment: Moment = ANY_MOMENT
    """Keeps its readings apart from those begun before the claims that it comes `after` passed."""

    @property
    def timing(self) -> Timing:
        """An assumption waits as long as the claim whose state it is checked in."""
        unit = self.unit
        if not self.parent or unit.gate or unit.given or unit.sweep or unit.do:
            return unit.timing
        return replace(unit.timing, hold_s=max(unit.timing.hold_s, self.parent.timing.hold_s))

    @property
    def waiting_s(self) -> float:
        """The longest that its `do`, `hold` and watch can take, over all its points."""
        acting_s = self.unit.do.duration_s if self.unit.do else 0.0
        return len(self.points) * (acting_s + self.timing.hold_s + self.timing.watch_s)

    @property
    def depth(self) -> int:
        return len(self.key) - 1

    @property
    def backbone(self) -> str:
        """Where it came from. The K of a proposed unit was proposed with it."""
        return next((name for _, name, _ in reversed(self.key) if name != WRITTEN), WRITTEN)

    @property
    def is_proposed(self) -> bool:
        return self.backbone != WRITTEN

    def ancestors(self) -> Iterator["Obligation"]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def narrowed(self, points: tuple[Point, ...]) -> "Obligation":
        return replace(self, points=points)

    def measured_after(self, occasion: int) -> "Obligation":
        return replace(self, moment=Moment(after=occasion))

    def child(self, unit: Unit, position: int, backbone: str, *, argued: bool) -> "Obligation":
        inherited = (Point(),) if unit.gate else self.points
        given = unit.given if unit.gate else overlay(self.given, unit.given)
        combined = (
            Point(joined(without(outer.settings, unit.given), inner.settings, given), inner.repeat)
            for outer in inherited
            for inner in unit.grid
        )
        points = tuple(dict.fromkeys(combined))
        return Obligation(
            unit=unit,
            key=(*self.key, (position, backbone, unit.name)),
            parent=self,
            given=given,
            points=points,
            breadth=points,
            standing=self.standing if unit.standing is None else unit.standing,
            gated=self.gated or unit.gate,
            argued=argued,
            moment=self.moment,
        )


def objective(task: Task) -> tuple[Obligation, ...]:
    """The written claims, then the task's own check."""
    return tuple(
        Obligation(
            unit=unit,
            key=((position, WRITTEN, unit.name),),
            parent=None,
            given=unit.given if unit.gate else overlay(task.given, unit.given),
            points=(grid := unit.grid),
            breadth=grid,
            standing=task.standing if unit.standing is None else unit.standing,
            gated=unit.gate,
            argued=False,
        )
        for position, unit in enumerate(task.claims + ((task.whole,) if task.whole else ()))
    )
