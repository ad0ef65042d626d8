"""What a run takes over from the interrupted one that it continues."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.obligation import Key
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.settings import show_settings
from cognizer_ros.core.unit import Unit


@dataclass(frozen=True)
class Inheritance:
    """Trials and their readings, never a verdict: each is admitted anew."""

    begun: frozenset[tuple[str, str]] = frozenset()
    """Each `do` that may have happened, as its claim's name and its settings."""
    past: frozenset[Key] = frozenset()
    """The claims that speak of a time before the last of those was over."""
    trials: Mapping[Key, tuple[Trial, ...]] = field(default_factory=dict)
    readings: tuple[Reading, ...] = ()
    """Numbered from 1. Their epochs are over."""
    has_left_the_path: bool = False
    """The bench was away from safe at the last `do`, so making it safe was a step not written."""
    can_retrace_the_path: bool = False
    """Up to the last `do` it stayed in one state, so that going back there restores the subject."""

    def has_begun(self, unit: Unit) -> bool:
        return unit.do is not None and (unit.name, show_settings(unit.do.settings)) in self.begun
