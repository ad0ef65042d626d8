"""A pattern, as data: a way in which claims of some kind fail, or follow from other things."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from cognizer_ros.core.unit import Timing

SUBJECT = "subject"
LIMITS = ("low", "high", "limit", "seen")
STAGES = ("first", "previous", "middle")
LINK = ("upstream", "downstream")
TRAVEL = "commanded_travel"
BUILT_IN = (SUBJECT, *LIMITS, *STAGES, *LINK, "links", TRAVEL)
"""Names that a pattern may use without declaring them."""


class Shape(str, Enum):
    ANY = "any"
    LIMIT = "limit"
    AT_LEAST = "at least"
    AT_MOST = "at most"
    BAND = "band"
    ACTION = "action"


class Objection(str, Enum):
    FAILED = "failed"
    TOO_LOW = "too low"
    TOO_HIGH = "too high"
    STOPPED = "stopped"
    COMPLETED = "completed"
    UNAFFORDABLE = "unaffordable"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class When:
    shapes: frozenset[Shape]
    objections: frozenset[Objection]
    roles: tuple[str, ...] = ()
    unit: str | None = None
    objective_only: bool = False
    provided: str | None = None
    unless: str | None = None


@dataclass(frozen=True)
class Use:
    """A quantity or a control that the pattern looks for in the rig."""

    role: str
    is_control: bool = False
    unit: str | None = None
    """`SUBJECT` for that of the claim, and `None` for any."""
    takes_words: bool = False


@dataclass(frozen=True)
class Template:
    """A unit in the pattern's own names."""

    name: str
    check: str
    valid_if: str | None = None
    meaning: str = ""
    per_link: bool = False
    given: Mapping[str, str] = field(default_factory=dict)
    sweep: Mapping[str, list[str]] = field(default_factory=dict)
    do: Mapping[str, str] = field(default_factory=dict)
    do_s: float = 0.0
    until: str | None = None
    repeats_action: bool = False
    timing: Timing = field(default_factory=Timing)
    assumes: tuple["Template", ...] = ()
    remedy: Mapping[str, str] = field(default_factory=dict)
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pattern:
    name: str
    field: str
    when: When
    uses: Mapping[str, Use]
    needs: tuple[str, ...]
    units: tuple[Template, ...]
    candidate: Mapping[str, str]
    entails: bool
    transfers: bool
    presumes: tuple[str, ...] | None = None
    """Those that must have found nothing for its cause to be right. `None` for all above it."""


def promoted(patterns: Sequence[Pattern], favourites: Sequence[str]) -> Sequence[Pattern]:
    """With `favourites` as early as they may come, which is behind all that they presume."""
    if not favourites:
        return patterns
    places = {pattern.name: place for place, pattern in enumerate(patterns)}
    order: dict[int, None] = {}
    for favourite in (places[name] for name in favourites if name in places):
        needed = {favourite}
        for place in range(favourite, -1, -1):
            if place in needed and (presumes := patterns[place].presumes) is None:
                needed.update(range(place))
                break
            if place in needed:
                needed.update(places[n] for n in presumes or () if places.get(n, place) < place)
        order |= dict.fromkeys(sorted(needed))
    return [patterns[place] for place in order | dict.fromkeys(range(len(patterns)))]
