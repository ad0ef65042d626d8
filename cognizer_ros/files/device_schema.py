"""The keys that every driver's devices have in a rig file. A driver adds its own."""

from abc import abstractmethod
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.checks.syntax import KEYWORDS
from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import parse_amount, parse_unit
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Driver
from cognizer_ros.files.schema import (
    TEXT,
    Label,
    Names,
    PositiveSeconds,
    Seconds,
    Section,
    ShortForm,
    StandingWord,
    reporting,
    written_like,
)

_LONGEST_NAME = 64


def _identifier(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"use up to {_LONGEST_NAME} letters, digits and '_', starting with a letter."
        )
    if name in KEYWORDS:
        raise InputError("is a word of the check language. Rename it.")
    return name


def parse_range(ends: tuple[str, str] | None, unit: str) -> tuple[Decimal, Decimal]:
    if ends is None:
        raise InputError(f"has no limits. Add 'range: [0 {unit}, 1 {unit}]' or 'choices'.")
    low, high = (parse_amount(end, unit) for end in ends)
    if low > high:
        raise InputError(f"the range runs backwards. Did you mean [{ends[1]}, {ends[0]}]?")
    return low, high


def _replies(choices: object) -> object:
    if isinstance(choices, list) and all(isinstance(choice, str) for choice in choices):
        return {choice: choice for choice in choices}
    return choices


Identifier = Annotated[
    str,
    AfterValidator(reporting(_identifier)),
    written_like("^[A-Za-z_][A-Za-z0-9_]*$", "supply_2"),
]
_Replies = Annotated[
    dict[Label, str], ShortForm(_replies, lambda _: {"type": "array", "items": TEXT})
]
UnitSymbol = Annotated[str, AfterValidator(reporting(lambda symbol: parse_unit(symbol).symbol))]


class QuantitySection(Section):
    unit: UnitSymbol = ""
    """Such as V or m/s. None for a plain number."""
    role: Label | None = None
    """What it is in the system, for patterns: output, input, supply, load and so on."""
    group: Label | None = None
    """The part of the system in which it has that role, such as one rail."""
    fed_by: Identifier | None = None
    """The quantity that is one stage upstream."""

    def usual_place(self) -> tuple[str, str]:
        """The role and group that follow from how it is read."""
        return "", ""


class ObserveSection(QuantitySection):
    choices: _Replies = Field(default_factory=dict)
    """Each word, and how the source spells it. A list if the two are the same."""
    accuracy: str | None = None
    """Such as 60 mV or 0.5 % + 2 mA. Without it a reading is taken as exact."""
    via: dict[str, str] = Field(default_factory=dict)
    """Settings that route the read, such as those of a multiplexer."""
    price: Seconds | None = None
    """A first estimate of the time of one read."""
    setpoint: bool | None = None
    """It reads a setting back, which never counts as evidence."""
    keeps: str | None = None
    """How long a reading serves later runs on the same subject."""

    def is_relative(self) -> bool:
        """Whether it reads a change since a mark."""
        return False


def _any_text(keys: Any) -> Any:
    is_text = isinstance(keys, dict) and str(keys.get("text")).lower() == "true"
    return keys | {"choices": {ANY_TEXT: ""}} if is_text else keys


class TextualObserve(ObserveSection):
    """With `text: true`, it gives any text."""

    text: bool = False
    """It gives any text."""
    _with_text = model_validator(mode="before")(_any_text)


class ActSection(Section):
    unit: UnitSymbol = ""
    """The unit that its value is sent in."""
    choices: dict[Label, str] = Field(default_factory=dict)
    """Each word, and what the driver sends for it."""
    range: tuple[str, str] | None = None
    """[low, high]. No caller can set it outside of that."""
    safe: str
    """The value to start from and return to, or hold to leave it as it is."""
    settle: Seconds = 0.0
    """How long to wait after setting it."""
    max_time: PositiveSeconds | None = None
    """The longest that it may be away from safe. A control that has one is a motion."""
    price: Seconds = 0.0
    """A first estimate of the time to set it."""
    affects: Names = Field(default_factory=list)
    """The quantities that a do or a remedy on it outdates. Otherwise all."""
    open_to_models: bool = False
    """A language model may set it without being given leave."""
    role: Label | None = None
    """What it is in the system, for patterns: supply, load, drive and so on."""
    group: Label | None = None
    """The part of the system in which it has that role."""

    def resolution(self) -> Decimal:
        """The smallest step that the driver can express; 0 for any."""
        return Decimal(0)

    def is_read_back(self) -> bool:
        """Whether its driver, a `ReadBackDriver`, can tell that a setting still stands."""
        return False

    def rest(self) -> str | None:
        """A word that is its safe value, though it otherwise takes numbers."""
        return None


class TextualAct(ActSection):
    """With `text: true`, it takes any text. `choices` may be a list."""

    choices: _Replies = Field(default_factory=dict)
    text: bool = False
    """It takes any text."""
    _with_text = model_validator(mode="before")(_any_text)


class DeviceSection(Section):
    driver: str
    """The kind of device, which decides its other keys."""
    standing: StandingWord = Standing.MEASURED
    """A cap on the standing of its readings."""
    timeout: PositiveSeconds = 1.0
    """For one whole reply."""
    observe: Mapping[Identifier, ObserveSection] = Field(default_factory=dict)
    """The quantities that it reads, by name."""
    act: Mapping[Identifier, ActSection] = Field(default_factory=dict)
    """The controls that it sets, by name."""

    @abstractmethod
    def make_driver(self, description: Description) -> Driver:
        """Must touch nothing: `cognizer check` calls it too. May raise `InputError`."""

    def reads_at_once(self) -> int:
        """More than one only for a `LiveDriver`."""
        return 1

    def is_robot(self) -> bool:
        """Whether controls that a task does not name are left alone, and not started from safe."""
        return False

    def link_keys(self) -> set[str]:
        """Return the keys that only say how it is reached, and have no bearing on any value."""
        return {"timeout", "standing"}

    def link_timeout_s(self) -> float:
        """The longest that opening it, or one command, may take."""
        return self.timeout

    def best_standing(self) -> Standing:
        """The most that this kind of source can give."""
        return Standing.MEASURED

    def address(self) -> tuple[str, str] | None:
        """The key and value of what only one device can have, such as its port."""
        return None

    def reads_setpoint(self, quantity: str) -> bool:
        """Whether it can be told from the rig that this reads a setting back."""
        return False
