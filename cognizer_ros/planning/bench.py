"""The hardware as the planner sees it."""

from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.needs import Do
from cognizer_ros.core.settings import Setting, State


@dataclass(frozen=True)
class Wait:
    seconds: float


Step = Setting | Channel | Wait


@dataclass(frozen=True, eq=False)
class Job:
    """Steps to be taken one after another, by devices that do nothing else meanwhile."""

    steps: tuple[Step, ...]
    devices: frozenset[str]
    state: State
    do: Do | None = None


@dataclass
class Bench:
    commanded: dict[str, Setting] = field(default_factory=dict)
    """What was last acknowledged. A control that is absent could be anything."""
    state: State | None = None
    jobs: list[Job] = field(default_factory=list)
    """Those under way."""
    lost: dict[str, str] = field(default_factory=dict)
    """Devices that are out of reach, and why."""

    @property
    def busy(self) -> set[str]:
        return {device for job in self.jobs for device in job.devices}
