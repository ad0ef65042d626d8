"""What a driver is: it moves bytes and values. Ranges, leases and safety are not its job."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from typing import Protocol, runtime_checkable

from cognizer_ros.core.consultation import Completion, Prompt
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.core.standing import Standing

POLL_S = 0.02
"""The longest that anything blocks without asking whether it should stop."""


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


class SteadyClock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class RefusedError(DeviceError):
    """No value, or no acknowledgement. The bytes that did arrive are kept."""

    def __init__(self, reason: str, raw: bytes = b"") -> None:
        super().__init__(reason)
        self.raw = raw
        self.tokens = 0
        self.is_unsent = False
        """A command is known not to have gone out."""


class UnreachableError(RefusedError):
    """The instrument is missing, silent, or not the one expected."""


class ExpiredError(RefusedError):
    """The caller's time ran out before the instrument's did."""


@contextmanager
def keeping(raw: bytes) -> Iterator[None]:
    """Have a refusal carry the bytes that it is about."""
    try:
        yield
    except RefusedError as error:
        raise RefusedError(str(error), raw) from None


@contextmanager
def before_sending() -> Iterator[None]:
    """What fails here holds back the instrument's later safe settings, so that none overtakes."""
    try:
        yield
    except RefusedError as error:
        error.is_unsent = True
        raise


@dataclass(frozen=True)
class Deadline:
    """How long a caller will wait. A driver calls `check` at least every `POLL_S`."""

    clock: Clock
    at: float = float("inf")
    interrupted: Callable[[], bool] = lambda: False

    def within(self, seconds: float) -> "Deadline":
        return replace(self, at=min(self.at, self.clock.now() + seconds))

    def check(self, raw: bytes = b"") -> None:
        if self.interrupted():
            raise RefusedError("interrupted: the lease ended, or the rig is being made safe", raw)
        if self.clock.now() >= self.at:
            raise ExpiredError("the time allowed ran out", raw)

    def sleep(self, seconds: float) -> None:
        end = self.clock.now() + seconds
        while (left := end - self.clock.now()) > 1e-9:
            self.check()
            self.clock.sleep(max(0.0, min(left, POLL_S, self.at - self.clock.now())))


Complete = Callable[[Prompt, Deadline], Completion]
"""Reaches a language model. It raises nothing, and ends by the deadline."""


@dataclass(frozen=True)
class Recognition:
    """How a driver knows its instrument, where another one could turn up at the same address."""

    accepts: Callable[[str], bool]
    """Whether the driver would take an instrument with that identity for its own."""
    model: str
    serial_number: str
    has_fixed_address: bool
    """Its address stays with it when it is plugged in elsewhere, or in another order."""


@dataclass(frozen=True)
class Identity:
    text: str
    standing: Standing = Standing.MEASURED
    """The most that the instrument's own account of itself allows."""
    round_trip_s: float | None = None
    """A guess at the price of a call, where the time that `open` took says nothing about it."""
    recognition: Recognition | None = None


@dataclass(frozen=True)
class Sample:
    value: Value
    raw: bytes
    standing: Standing = Standing.MEASURED
    note: str = ""
    doubt: str = ""
    """Why the value may be frozen."""
    passed_over: tuple["Sample", ...] = ()
    """The extremes, or the other words, since the sample before it in the same watch."""
    frame: Callable[[], bytes] | None = None
    """Makes `raw`, where that is slow to make or to send."""
    noise: Decimal = Decimal(0)
    """Of a mean: how far it may be from that of endless samples."""
    tokens: int = 0
    """That a language model spent on it."""
    unbroken: bool = False
    """In a watch: the driver saw every value since the sample before it, and no gap."""

    def bytes_now(self) -> bytes:
        return self.frame() if self.frame else self.raw


@dataclass(frozen=True)
class Occasion:
    """What a source that runs by itself must know about a read. Times are on the steady clock."""

    watch: str = ""
    mark: bool = False
    changed_at: float = float("-inf")
    """When a command to any device of the rig last settled."""
    moved_at: float | None = None
    """When one that may affect this quantity last left safe, in this lease."""


class Driver(Protocol):
    """Called by one thread at a time. Every method but `close` may raise `RefusedError`."""

    def open(self, deadline: Deadline) -> Identity:
        """Connect if need be, and make sure that this is the right instrument."""

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        """A value acquired after this call began, in the unit of its channel."""

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        """Return, with what it said, once the instrument is known to have taken the command."""

    def close(self) -> None: ...


@runtime_checkable
class LiveDriver(Protocol):
    """A driver whose sources run by themselves. `sense` replaces `read`, on many threads."""

    def sense(self, quantity: str, occasion: Occasion, deadline: Deadline) -> Sample: ...


@runtime_checkable
class WatchingDriver(Protocol):
    """A driver that can see more than one value in a read. In a watch, `watch` replaces `read`."""

    def watch(self, quantity: str, name: str, deadline: Deadline) -> Sample:
        """Return the last value, and the others as `passed_over`. `name` tells watches apart."""


@runtime_checkable
class ForgetfulDriver(Protocol):
    """A driver whose instrument can lose its settings, by a restart or an unplugging."""

    def losses(self, deadline: Deadline) -> int:
        """How often that has happened. It looks, but does not wait."""


@runtime_checkable
class SelfOpeningDriver(Protocol):
    """A driver whose `write` connects and identifies if need be, with less delay than `open`.

    After a crash, any other driver is opened before it is told to make safe.
    """

    @property
    def opens_on_write(self) -> bool: ...


@runtime_checkable
class ReadBackDriver(Protocol):
    """A driver that can ask its instrument whether a setting still stands."""

    def read_back(self, setting: Setting, deadline: Deadline) -> bytes:
        """Return what the instrument said. Raise `RefusedError` unless it is at `setting`."""


def not_at(setting: Setting, found: str, raw: bytes) -> RefusedError:
    """Return the refusal for a read-back that shows `found` in place of `setting`."""
    return RefusedError(f"{setting.control} is at {found}, not {setting.shown}", raw)


class Progress(Enum):
    STEADY = auto()
    """The command lasts until the next."""
    UNDER_WAY = auto()
    FINISHED = auto()


@runtime_checkable
class MotionDriver(Protocol):
    """A driver whose commands go on after `write` has returned."""

    def progress(self, control: str) -> Progress:
        """Returns at once. Raises `RefusedError` if the last command is no longer carried out."""
