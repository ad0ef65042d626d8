"""The keys of a file of patterns."""

from typing import Annotated, Literal

from pydantic import Field

from cognizer_ros.files.device_schema import Identifier, UnitSymbol
from cognizer_ros.files.schema import (
    ONE_OR_MORE,
    Label,
    Names,
    PositiveSeconds,
    Section,
    ShortForm,
    one_of,
    short_for,
)
from cognizer_ros.proposers.pattern import (
    Objection,
    Shape,
)

AGAIN = "again"
_Unit = Annotated["UnitSection", short_for("check")]
_OR_AGAIN = ShortForm(lambda do: {AGAIN: ""} if do == AGAIN else do, lambda _: {"const": AGAIN})
_Shape = Annotated[Label, one_of(shape.value for shape in Shape)]
_Objection = Annotated[Label, one_of(objection.value for objection in Objection)]


class UnitSection(Section):
    check: str
    """What the unit claims, in the pattern's own names."""
    valid_if: str | None = None
    """What makes the test a fair one."""
    means: Label | None = None
    """The cause in words, should it fail."""
    each: Literal["link"] | None = None
    """One unit for each link of the subject's chain."""
    given: dict[str, str] = Field(default_factory=dict)
    """Settings: amounts, safe, or expressions such as 0.9 * supply."""
    sweep: dict[str, list[str]] = Field(default_factory=dict)
    """Values by control. It must hold at every point of their grid."""
    do: Annotated[dict[str, str], _OR_AGAIN] = Field(default_factory=dict)
    """An action, or again for the claim's own."""
    hold: PositiveSeconds = 0.0
    """Read only once the state has lasted this long."""
    for_: PositiveSeconds = Field(default=0.0, alias="for")
    """True throughout this time."""
    eventually: PositiveSeconds = 0.0
    """True within this time."""
    assumes: dict[Label, _Unit] = Field(default_factory=dict)
    """Units that are checked if it fails."""
    remedy: dict[str, str] = Field(default_factory=dict)
    """Settings that would mend it."""
    after: Names = Field(default_factory=list)
    """Units above it that must pass first."""


class WhenSection(Section):
    shape: Annotated[list[_Shape], ONE_OR_MORE] = Field(default_factory=lambda: [Shape.LIMIT.value])
    """Of the claim."""
    objection: Annotated[list[_Objection], ONE_OR_MORE] = Field(
        default_factory=lambda: [Objection.FAILED.value]
    )
    """What has become of the claim."""
    role: Names = Field(default_factory=list)
    """Of the claim's subject, or of a control that it acts on."""
    unit: UnitSymbol | None = None
    """Of the claim's subject, or of a control that it acts on."""
    objective: bool = False
    """Only for the task's own claims."""
    if_: str | None = Field(default=None, alias="if")
    """A check over what is known at the counterexample, which must hold."""
    unless: str | None = None
    """A check over what is known at the counterexample, which must not hold."""


class UseSection(Section):
    role: Label | None = None
    """Its role in the rig. By default, its name."""
    control: bool = False
    """It is a control, and no quantity."""
    unit: str | None = None
    """A unit that it must convert to, or subject for that of the claim."""
    words: bool = False
    """It has choices, and no numbers."""


class PatternSection(Section):
    field: Label = "your own"
    """A label, shown with an analogy."""
    when: WhenSection
    """When it applies."""
    uses: dict[Identifier, UseSection] = Field(default_factory=dict)
    """Its names for things in the rig."""
    needs: Names = Field(default_factory=list)
    """Those of its uses to fetch first."""
    candidate: dict[str, str] = Field(default_factory=dict)
    """Settings that are a new answer, which its units test. Tried under --repair."""
    units: dict[Label, _Unit]
    """By name: a check, or a map of keys."""
    entails: bool = False
    """Its units together imply the claim. A wrong one gives a false verdict."""
    transfers: bool = False
    """It may be applied by analogy."""
    presumes: Names = Field(default_factory=list)
    """Patterns that must have found nothing for its cause to be right. By default, all above."""


class PatternsSection(Section):
    patterns: dict[Label, PatternSection]
    """By name, in the order in which they are tried."""
