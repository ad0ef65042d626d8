"""What earlier runs learned. It steers the order of work, and is never evidence.

A lesson holds what one run saw and nothing that it was told, so any run can be left out later.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypedDict

from cognizer_ros.core.settings import State, show_settings

MEMORY = 0.95
"""What a run counts for, against the one after it."""
FORGOTTEN = 0.05

Tally = tuple[float, float]
"""How often something failed, and how often it was checked. Older runs count for less."""
PriceLesson = Mapping[str, Sequence[float]]
"""By name: the seconds measured, and the weight that is left to what was known before."""


class ClaimLesson(TypedDict):
    checked: float
    """The share of the claims that were settled. One that was not reached has not passed."""
    cases: dict[str, dict[str, bool]]
    """By claim and case, whether it failed."""
    gone: list[str]
    """Claims that the task no longer has."""
    missed: list[str]
    """Cases that passed, of a quantity that failed in another. A stored lesson may lack it."""


@dataclass(frozen=True)
class Experience:
    prices: dict[str, float] = field(default_factory=dict)
    """Of one rig."""
    runs: float = 0.0
    """Of one task."""
    failures: dict[str, dict[str, Tally]] = field(default_factory=dict)
    """By claim and case, only for those that have failed of late."""
    explored: str = ""
    """A claim to look at early whatever its record, which may be clean only for want of a look."""
    missed: dict[str, float] = field(default_factory=dict)
    """By case, how often it passed while its quantity failed in another state."""

    def with_prices(self, lesson: PriceLesson) -> "Experience":
        prices = dict(self.prices)
        for name, (seconds, weight) in lesson.items():
            if seconds or name in prices:
                prices[name] = round(seconds + weight * (prices.get(name, seconds) - seconds), 6)
        return replace(self, prices=prices)

    def with_claims(self, lesson: ClaimLesson) -> "Experience":
        failures = {n: dict(cases) for n, cases in self.failures.items() if n not in lesson["gone"]}
        for name, cases in lesson["cases"].items():
            known = failures.setdefault(name, {})
            for case, failed in cases.items():
                count, checks = known.pop(case, (0.0, self.runs))
                if (count := count * MEMORY + failed) > FORGOTTEN:
                    known[case] = (round(count, 6), round(checks * MEMORY + 1, 6))
        share = lesson["checked"]
        runs = round(self.runs * MEMORY**share + share, 6)
        missed = {case: count * MEMORY**share for case, count in self.missed.items()}
        missed |= {case: missed.get(case, 0.0) + 1 for case in lesson.get("missed", ())}
        return replace(
            self,
            runs=runs,
            failures={name: cases for name, cases in failures.items() if cases},
            missed={case: round(count, 6) for case, count in missed.items() if count > FORGOTTEN},
        )


def case_of(quantities: Iterable[str], state: State) -> str:
    return f"{' '.join(quantities)} at {show_settings(state.settings)}".strip()


def split_case(case: str) -> tuple[str, str]:
    """Its quantities and its settings."""
    quantities, _, settings = f"{case} ".partition(" at ")
    return quantities, settings.strip()
