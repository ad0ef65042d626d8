"""All that `solve()` may wait for. It says what must be known, never when or how."""

from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.checks.check import Operands
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.guard import Guard
from cognizer_ros.core.notes import Note
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.settings import State
from cognizer_ros.core.unit import Action, Backbone

Answer = TypeVar("Answer")


class Need(Generic[Answer]):
    def __await__(self) -> Generator["Need[Any]", Answer, Answer]:
        return (yield self)


@dataclass(frozen=True, eq=False)
class Read(Need[Unavailable | None]):
    """An answer from one of `channels` in `state`. It arrives in the world, not in the reply."""

    claim: Obligation | None
    state: State
    channels: tuple[Channel, ...]
    best: bool = False
    """Take the first that can be afforded, not the cheapest."""
    confirming: bool = False
    moment: Moment = ANY_MOMENT
    known: Operands = field(default_factory=dict)
    """What its claim has to go on so far."""
    recorded_for: Obligation | None = None
    """The claim whose `record` it is for. It settles nothing, so it has no `claim` of its own."""

    @property
    def quantity(self) -> str:
        return self.channels[0].quantity

    @property
    def may_descend(self) -> bool:
        """It is a plain look for its claim's own check."""
        if not (claim := self.claim) or self.best or claim.argued:
            return False
        return self.quantity in claim.unit.quantities and not (claim.unit.do or claim.timing)


@dataclass(frozen=True, eq=False)
class Enter(Need[Unavailable | None]):
    """Begin a visit to `state`, once the present one has no work left and all earlier are over."""

    claim: Obligation | None
    state: State
    visit: int | None
    """Its number in the procedure. Diagnosis has none, and comes after all that have."""
    anew: bool = False
    """Even in the present state, no earlier reading may serve it."""
    is_passive: bool = False
    """It joins the visit if another need makes it, and is declined otherwise."""


@dataclass(frozen=True, eq=False)
class Reach(Need[Unavailable | float]):
    """Be in `state`, with time for `claim` to hold and watch. Gives when it had settled."""

    claim: Obligation
    state: State


@dataclass(frozen=True, eq=False)
class Pause(Need[float]):
    """Stay in the present state. Gives the time on the run's clock by then."""

    seconds: float


@dataclass(frozen=True, eq=False)
class Do(Need[Unavailable | str]):
    """Gives what ended it early, if anything did."""

    claim: Obligation
    state: State
    action: Action
    guard: Guard | None = None


@dataclass(frozen=True, eq=False)
class Repair(Need[Unavailable | None]):
    """Put the remedy of `claim` in force. What it asks of a person is done in the `safe` state."""

    claim: Obligation
    safe: State


@dataclass(frozen=True, eq=False)
class Survey(Need[tuple[str, ...]]):
    """The facts that candidate backbones need."""

    anchor: Anchor


@dataclass(frozen=True, eq=False)
class Propose(Need[Backbone | None]):
    anchor: Anchor


@dataclass(frozen=True, eq=False)
class Record(Need[None]):
    note: Note


@dataclass(frozen=True, eq=False)
class All(Need[list[Answer | None]]):
    """Every child, in any order that `after` allows. A child that was dropped gives `None`."""

    children: Sequence[Callable[[], Awaitable[Answer]]]
    after: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For a child, those that must have ended before it starts."""
    until: Callable[[Answer], bool] | None = None
    """An answer for which this is true makes the rest unnecessary."""
