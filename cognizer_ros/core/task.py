"""What is asked, and the limits within which it is to be answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from cognizer_ros.core.checks.check import Formula
from cognizer_ros.core.report import Consulted
from cognizer_ros.core.settings import Settings, Value, overlay
from cognizer_ros.core.standing import DEFAULT_STANDING, Standing
from cognizer_ros.core.unit import Unit

DEFAULT_BUDGET_S = 60.0
MAX_DEPTH = 8


@dataclass(frozen=True)
class Permit:
    """What a proposed experiment may do with a control."""

    control: str
    values: tuple[Value, ...] = ()
    """The ends of a range, or each word. With none, whatever the control takes."""


@dataclass(frozen=True)
class Task:
    goal: str
    """A label. The objective is `claims` together with `whole`."""
    claims: tuple[Unit, ...] = ()
    whole: Unit | None = None
    given: Settings = ()
    needs: tuple[str, ...] = ()
    budget_s: float = DEFAULT_BUDGET_S
    standing: Standing = DEFAULT_STANDING
    params: Settings = ()
    """For the record: their values are in the units already."""
    permits: tuple[Permit, ...] = ()
    patterns: tuple[str, ...] | None = None
    """The only ones that may be used, if it names any."""
    record: tuple[Formula, ...] = ()
    subject: str = ""
    """The unit under test."""
    meta: Settings = ()
    drafting: tuple[Consulted, ...] = ()
    """The calls by which a model wrote it. They count against its budget."""
    why_no_claims: str = ""
    """Of a task that only looks."""
    regime: int = 0
    resumes: str = ""
    any_order: bool = False
    """The subject has no memory, so its states may be merged and reordered."""

    def units(self) -> Iterator[Unit]:
        """Every unit that is written, assumptions included."""
        ahead = [*([self.whole] if self.whole else []), *reversed(self.claims)]
        while ahead:
            yield (unit := ahead.pop())
            ahead.extend(reversed(unit.assumes))

    @property
    def asks(self) -> bool:
        return any(unit.ask for unit in self.units())

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The controls that a run may touch, in the order written."""
        order = self.given
        in_checks = {name: None for each in self.record for name in each.expression.controls}
        for unit in self.units():
            for group in unit.written:
                if {s.control for s in group} - {s.control for s in order}:
                    order = overlay(order, group)
            in_checks |= {name: None for check in unit.expressions for name in check.controls}
        permitted = {permit.control: None for permit in self.permits}
        return tuple({setting.control: None for setting in order} | in_checks | permitted)


@dataclass(frozen=True)
class Policy:
    """How a run explores."""

    repair: bool = False
    settle_all: bool = False
    backbones: int = 12
    """How many are tried at one node."""
    depth: int = MAX_DEPTH
    seconds_per_token: float = 0.001

    def price_s(self, consulted: Consulted) -> float:
        return consulted.seconds + consulted.tokens * self.seconds_per_token
