"""The events that drive a run, and the commands that it gives back."""

from dataclasses import dataclass

from cognizer_ros.core.entries import Entry
from cognizer_ros.core.errors import CognizerError
from cognizer_ros.core.report import Report
from cognizer_ros.runtime.requests import Answer, Request


@dataclass(frozen=True, eq=False)
class Call:
    """Send this to a device, and bring back a `Reply` if one comes."""

    device: str
    request: Request
    sent_at: float


@dataclass(frozen=True, slots=True)
class Interrupt:
    """End this `Perform` early. Its reply still comes."""

    call: Call


@dataclass(frozen=True, slots=True)
class Log:
    """Write this to the ledger, before any `Call` of the same step is sent."""

    entry: Entry
    at_s: float


@dataclass(frozen=True, slots=True)
class Finish:
    result: Report | CognizerError


Command = Call | Interrupt | Log | Finish


@dataclass(frozen=True, slots=True)
class Reply:
    call: Call
    answer: Answer


@dataclass(frozen=True, slots=True)
class Cancel:
    reason: str = "cancelled"


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed."""


Event = Reply | Cancel | Tick
