"""What earlier runs learned. It steers the order of work, and is never evidence."""

from dataclasses import dataclass, field

Tally = tuple[float, float]
"""How often something failed, and how often it was checked. Older runs count for less."""


@dataclass(frozen=True)
class Experience:
    prices: dict[str, float] = field(default_factory=dict)
    """Of one rig."""
    runs: float = 0.0
    """Of one task on it."""
    failures: dict[str, dict[str, Tally]] = field(default_factory=dict)
    """By claim and case, only for those that have failed of late."""
