"""What a solver and a device say to each other. `srv/` and `action/` have the same fields."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from cognizer_ros.core.consultation import Completion, Prompt
from cognizer_ros.core.settings import Value
from cognizer_ros.core.standing import Standing

LEASE_S = 1.5
MOVING_LEASE_S = 0.39
"""While anything moves, so that it stops within half a second of losing its solver."""
MAX_LEASE_S = 10.0


@dataclass(frozen=True, slots=True)
class Observe:
    quantity: str
    holder: str = ""
    request_id: str = ""
    timeout_s: float = 0.0
    watch: str = ""
    mark: bool = False
    frame_later: bool = False


@dataclass(frozen=True, slots=True)
class Sighting:
    value: Value
    raw: bytes


@dataclass(frozen=True, slots=True)
class Observation:
    value: Value | None = None
    standing: Standing | None = None
    raw: bytes = b""
    reason: str = ""
    expired: bool = False
    lost: bool = False
    note: str = ""
    doubt: str = ""
    passed_over: tuple[Sighting, ...] = ()
    frame: str = ""
    noise: Decimal = Decimal(0)
    tokens: int = 0
    unbroken: bool = False


@dataclass(frozen=True, slots=True)
class ObserveMany:
    quantities: tuple[str, ...]
    holder: str = ""
    request_id: str = ""
    timeout_s: float = 0.0
    within_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Observations:
    observations: tuple[Observation, ...]
    took_s: tuple[float, ...]

    @property
    def raw(self) -> bytes:
        return b"".join(seen.raw for seen in self.observations)


@dataclass(frozen=True, slots=True)
class Describe:
    known_revision: str = ""


@dataclass(frozen=True, slots=True)
class Collect:
    frame: str


@dataclass(frozen=True, slots=True)
class Collected:
    raw: bytes = b""


@dataclass(frozen=True, slots=True)
class Instruction:
    control: str
    value: Value | None
    holder: str
    request_id: str = ""
    order: tuple[str, ...] = ()
    timeout_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Intervene(Instruction):
    settle_later: bool = False


@dataclass(frozen=True, slots=True)
class Perform(Instruction):
    duration_s: float = 0.0
    then: Value | None = None


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    accepted: bool = False
    sent: bool = False
    raw: bytes = b""
    reason: str = ""


class Operation(str, Enum):
    ACQUIRE = "acquire"
    RENEW = "renew"
    RELEASE = "release"


@dataclass(frozen=True, slots=True)
class Lease:
    operation: Operation
    holder: str
    instance: str = ""
    duration_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """A control that is not confirmed to be at its safe value."""

    control: str
    reason: str
    held_back: bool = False
    """Its safe value was not sent, because that could break an interlock."""

    def __str__(self) -> str:
        return f"{self.control}: {self.reason}"


@dataclass(frozen=True, slots=True)
class LeaseAnswer:
    held: bool = False
    reason: str = ""
    unsafe: tuple[str, ...] = ()
    unconfirmed: tuple[Unconfirmed, ...] = ()


@dataclass(frozen=True, slots=True)
class Handwork:
    """For a person, not a device. It is accepted once they say that they have done it."""

    text: str
    timeout_s: float


@dataclass(frozen=True, slots=True)
class Consult:
    """For a language model, not a device."""

    prompt: Prompt
    timeout_s: float


Request = Observe | ObserveMany | Intervene | Perform | Lease | Handwork | Consult
Answer = Observation | Observations | Acknowledgement | LeaseAnswer | Completion
