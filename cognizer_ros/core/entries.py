"""What a run hands to its ledger as it goes."""

from dataclasses import dataclass
from enum import Enum

from cognizer_ros.core.evidence import Reading, Refusal
from cognizer_ros.core.inquiry import Kept
from cognizer_ros.core.notes import Note
from cognizer_ros.core.obligation import Key
from cognizer_ros.core.report import CheckReport, Consulted, Decision, RepairReport
from cognizer_ros.core.settings import Setting


class Phase(str, Enum):
    COMMANDED = "commanded"
    ACKNOWLEDGED = "acknowledged"
    FAILED = "failed"
    MADE_SAFE = "made safe"
    NOT_CONFIRMED_SAFE = "not confirmed safe"


@dataclass(frozen=True, slots=True)
class Acted:
    setting: Setting
    phase: Phase
    reason: str = ""
    raw: bytes = b""


@dataclass(frozen=True, slots=True)
class Priced:
    """One measured round trip, of a channel or a control."""

    name: str
    seconds: float


class Activity(str, Enum):
    READ = "read"
    SET = "set"
    MOVE = "move"
    ASK = "ask"
    CONSULT = "consult"


@dataclass(frozen=True, slots=True)
class Called:
    """The stretch of the budget that one call took."""

    device: str
    """Empty for a person's remedy, and for a model."""
    activity: Activity
    subject: str
    began_s: float
    ended_s: float
    answered: bool


@dataclass(frozen=True, slots=True)
class Keeping:
    """Where the values to be recorded at one point of a claim, or of the task, are found."""

    claim: Key
    kept: Kept


Derived = Note | Keeping
"""These have no row of their own. They are steps of the run's derivation."""
Tabled = (
    Reading | Refusal | Acted | Priced | Called | Decision | CheckReport | RepairReport | Consulted
)
Entry = Tabled | Derived
