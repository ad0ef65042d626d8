"""Units and backbones: what is proposed. Nothing in this file is evidence."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from cognizer_ros.core.checks.check import Check, Formula
from cognizer_ros.core.checks.parts import Part, split
from cognizer_ros.core.settings import Point, Setting, Settings
from cognizer_ros.core.standing import Standing

ASK = "ask"


@dataclass(frozen=True)
class Action:
    """A `do`: its settings are applied, kept for a while, and taken back."""

    settings: Settings
    duration_s: float = 0.0
    until: Check | None = None
    """Ends it early, as soon as this may be true."""


@dataclass(frozen=True)
class Timing:
    """When a claim speaks, in seconds. With none of these, of any one moment in its state."""

    hold_s: float = 0.0
    eventually_s: float = 0.0
    for_s: float = 0.0

    @property
    def watch_s(self) -> float:
        return self.eventually_s + self.for_s

    def __bool__(self) -> bool:
        return bool(self.hold_s or self.watch_s)


@dataclass(frozen=True, eq=False)
class Unit:
    """One claim that can be checked on its own. Its support, V, is in its outcome."""

    name: str
    check: Check
    valid_if: Check | None = None
    given: Settings = ()
    sweep: tuple[Settings, ...] = ()
    """One axis per control, each holding that control's settings."""
    do: Action | None = None
    repeatable: bool = False
    witnesses: tuple[str, ...] = ()
    """Quantities to read around a repeated `do`, for the other patterns that would repeat it."""
    timing: Timing = Timing()
    assumes: tuple["Unit", ...] = ()
    """K."""
    analogies: tuple[str, ...] = ()
    """Q."""
    meaning: str = ""
    """What is wrong if it fails, in words."""
    remedy: Settings = ()
    ask: str = ""
    """What a person is to do, as its remedy or beside it."""
    named: tuple[Formula, ...] = ()
    """The task's named expressions that its check was written with."""
    record: tuple[Formula, ...] = ()
    gate: bool = False
    after: tuple[str, ...] = ()
    standing: Standing | None = None
    confidence: float | None = None
    """The proposer's own. It is stored, and nothing may consult it."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return (self.check, self.valid_if) if self.valid_if else (self.check,)

    @property
    def expressions(self) -> tuple[Check, ...]:
        return (*self.checks, *(formula.expression for formula in self.record))

    @property
    def whole_remedy(self) -> Settings:
        return (Setting(ASK, self.ask), *self.remedy) if self.ask else self.remedy

    @property
    def grid(self) -> tuple[Point, ...]:
        """Its points in the order written, with the first control changing slowest."""
        points, seen = [], Counter[Settings]()
        for settings in product(*self.sweep):
            points.append(Point(settings, seen[settings]))
            seen[settings] += 1
        return tuple(points)

    @cached_property
    def quantities(self) -> tuple[str, ...]:
        return tuple({name: None for check in self.checks for name in check.quantities})

    @cached_property
    def shape(self) -> Part:
        return split(self.check)

    @cached_property
    def earlier(self) -> tuple[str, ...]:
        return tuple({name: None for check in self.checks for name in check.earlier})

    def and_assumptions(self) -> Iterator["Unit"]:
        """Itself, and the assumptions that speak of its `do` for want of their own."""
        yield self
        for assumption in self.assumes:
            if not assumption.do:
                yield from assumption.and_assumptions()

    @property
    def written(self) -> tuple[Settings, ...]:
        """Each group of settings in it, one value per control."""
        swept = tuple(axis[0] for axis in self.sweep)
        return self.given, swept, self.do.settings if self.do else (), self.remedy

    @property
    def controls(self) -> set[str]:
        in_checks = {name for check in self.expressions for name in check.controls}
        return in_checks | {setting.control for group in self.written for setting in group}


@dataclass(frozen=True)
class Backbone:
    """One way to expand an anchor into units."""

    name: str
    units: tuple[Unit, ...]
    entails: bool = False
    """Its units together imply the anchor's claim. For a reviewed pattern to say, not a model."""
    has_candidate: bool = False
    """The remedy of its first unit is a new answer, and its units speak of that answer."""
