"""The hardware as the planner sees it."""

from collections import Counter
from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.guard import Guard
from cognizer_ros.core.needs import Do, Enter, Repair
from cognizer_ros.core.report import Decision
from cognizer_ros.core.settings import Setting, State
from cognizer_ros.core.turns import Turns


@dataclass(frozen=True)
class Keep:
    """The middle of a `do`."""

    seconds: float
    guard: Guard | None
    motion: tuple[Setting, Setting] | None = None
    """A setting for its device to make and time, and the one to go back to."""


@dataclass(frozen=True)
class Send:
    """A command of a timed `do`, whose answer does not wait for its control to settle."""

    setting: Setting
    guard: Guard | None = None
    waits: bool = False
    """It goes out only once the commands before it have settled."""
    is_undoing: bool = False


@dataclass(frozen=True)
class Batch:
    """Reads of one device in one call. It begins none once `within_s` has passed."""

    channels: tuple[Channel, ...]
    within_s: float
    decisions: tuple[Decision, ...]
    """One for each, to be recorded if it is made."""


Step = Setting | Send | Channel | Batch | Keep | Repair
"""A repair is the wait for the person who carries it out."""


@dataclass(frozen=True, eq=False)
class Job:
    """Steps to be taken one after another."""

    steps: tuple[Step, ...]
    devices: frozenset[str]
    state: State
    do: Do | None = None
    moment: Moment = ANY_MOMENT
    shared: bool = False
    """A bare read, beside which its device may take others."""
    enter: Enter | None = None
    """The visit that it begins."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        """Those that it ends by reading."""
        last = self.steps[-1]
        if isinstance(last, Channel):
            return (last,)
        return last.channels if isinstance(last, Batch) else ()


@dataclass
class Bench:
    commanded: dict[str, Setting] = field(default_factory=dict)
    """What was last acknowledged. A control that is absent could be anything."""
    state: State | None = None
    jobs: list[Job] = field(default_factory=list)
    """Those under way."""
    lost: dict[str, str] = field(default_factory=dict)
    """Devices that are out of reach, and why."""
    asked: set[tuple[str, Moment]] = field(default_factory=set)
    """The channels that those are to read."""
    has_read_here: bool = False
    overdue: set[Job] = field(default_factory=set)
    """Reads under way that may not come back within the budget."""
    pausing: bool = False
    """A claim is waiting in this state."""
    now_s: float = 0.0
    settled_s: float = 0.0
    """When this state had settled. Both are on the run's clock, which tokens do not move."""
    turns: Turns = field(default_factory=Turns)
    samples_in_a_row: Counter[str] = field(default_factory=Counter)
    """By device, how many reads watches have had since it last read for anything else."""

    @property
    def idle(self) -> bool:
        return not self.jobs and not self.pausing
