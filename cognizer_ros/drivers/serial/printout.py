"""Accounts for every line that an instrument prints by itself, on behalf of any number of watches.

Lines are taken in whenever the port is read, for whatever reason. Between reads they queue up in
the kernel, so their times are not known, and a gap shows as too few lines for the time that passed.
"""

import statistics
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import Deadline, RefusedError, Sample
from cognizer_ros.drivers.live.rhythm import allowed_silence_s
from cognizer_ros.drivers.serial.line import SerialLine
from cognizer_ros.drivers.serial.replies import ReplyFormat
from cognizer_ros.drivers.serial.sampling import last_with_extremes

_KEPT_LINES, _KEPT_PERIODS = 20_000, 64
_OVERRUN = "overrun: it printed more than could be read, so lines may be lost"


@dataclass(frozen=True, slots=True)
class _Entry:
    """A line of one quantity, or a break in its lines."""

    number: int
    """Counts the lines of all quantities."""
    read_at: float
    raw: bytes
    value: Value | None = None
    problem: str = ""


@dataclass
class _History:
    entries: deque[_Entry] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    total: int = 0


@dataclass
class _Watch:
    taken: int
    """How many of its quantity's entries it has accounted for."""
    first_line: int
    """The number of the first line that was surely begun after the watch."""
    heard_at: float
    has_heard: bool = False
    periods: deque[float] = field(default_factory=lambda: deque(maxlen=_KEPT_PERIODS))
    unjudged: list[tuple[float, int]] = field(default_factory=list)
    """Stretches of time, each with the number of lines that came in it."""

    @property
    def period_s(self) -> float:
        return statistics.median_low(self.periods)

    @property
    def allowance_s(self) -> float:
        return allowed_silence_s(self.period_s)

    def hear(self, read_at: float, count: int) -> None:
        self.unjudged.append((elapsed_s := read_at - self.heard_at, count))
        if self.has_heard:
            self.periods.append(elapsed_s / count)
        self.heard_at, self.has_heard = read_at, True

    def gap_s(self) -> float:
        """Return the length of a gap among the stretches not yet judged, or 0."""
        if len(self.periods) < 2:  # a single interval cannot be told from a gap
            return 0.0
        stretches, self.unjudged = self.unjudged, []
        silences = (elapsed_s - (count - 1) * self.period_s for elapsed_s, count in stretches)
        longest_s = max(silences, default=0.0)
        return longest_s if longest_s > self.allowance_s else 0.0


class Printout:
    def __init__(self, line: SerialLine, formats: Mapping[str, ReplyFormat]) -> None:
        """`formats` has every quantity, since a line that is another's is none of this one's."""
        self._line, self._formats = line, formats
        self._histories: dict[str, _History] = {}
        self._watches: dict[tuple[str, str], _Watch] = {}
        self._lines = 0
        line.overhear(self._take_line, self._take_overrun)

    def forget(self) -> None:
        """End all watches, as a new run begins."""
        self._histories.clear()
        self._watches.clear()

    def interrupt(self, problem: str, now: float) -> None:
        """Spoil the next sample of every watch."""
        for quantity in self._histories:
            self._add(quantity, _Entry(self._lines, now, b"", problem=problem))

    def sample(self, quantity: str, name: str, deadline: Deadline) -> Sample:
        """Return the latest value, with the extremes since the watch's previous sample."""
        history = self._histories.setdefault(quantity, _History())
        if (watch := self._watches.get((quantity, name))) is None:
            self._line.drop_backlog(deadline)
            watch = _Watch(history.total, self._lines + 2, deadline.clock.now())
            self._watches[quantity, name] = watch
        self._line.port.heard, asked_at = b"", deadline.clock.now()
        self._line.poll(deadline)
        entries = self._take(watch, history)
        # The first sample waits for a second line, to learn the period.
        while not (entries and watch.periods):
            self._wait(watch, asked_at, deadline)
            entries += self._take(watch, history)
        if gap_s := watch.gap_s():
            raise self._gap(watch, gap_s)
        values = [(each.value, each.raw) for each in entries if each.value is not None]
        return replace(last_with_extremes(values), unbroken=True)

    def _take(self, watch: _Watch, history: _History) -> list[_Entry]:
        """Return the values that are new to a watch. Raise if anything else is among them."""
        count, watch.taken = history.total - watch.taken, history.total
        new = [*islice(reversed(history.entries), count)][::-1]
        for read_at, together in groupby(new, key=lambda entry: entry.read_at):
            watch.hear(read_at, len([*together]))
        if len(new) < count:
            raise RefusedError(_OVERRUN)
        # The line under way as the watch began may be cut, or hold a value from before.
        new = [entry for entry in new if entry.number >= watch.first_line or not entry.raw]
        if bad := next((entry for entry in new if entry.problem), None):
            raise RefusedError(bad.problem, bad.raw)
        return new

    def _wait(self, watch: _Watch, asked_at: float, deadline: Deadline) -> None:
        """Read the port once more, unless it was silent for too long when it was last read."""
        port, silent_until = self._line.port, self._line.read_at
        if watch.periods and silent_until - watch.heard_at > watch.allowance_s:
            gap_s, watch.heard_at = silent_until - watch.heard_at, silent_until
            watch.has_heard = False
            raise self._gap(watch, gap_s)
        if silent_until > max(asked_at, watch.heard_at) + port.wiring.timeout_s:
            raise self._line.nothing_fits()
        self._line.poll(deadline, until=float("inf"))

    def _gap(self, watch: _Watch, gap_s: float) -> RefusedError:
        problem = f"gap: it printed no value for {gap_s:.2g} s"
        return RefusedError(
            f"{problem}, though its period is {watch.period_s:.2g} s", self._line.port.heard
        )

    def _take_line(self, line: bytes, now: float) -> None:
        self._lines += 1
        if not self._histories:
            return
        owners = [name for name, form in self._formats.items() if form.is_meant(line)]
        for quantity in self._histories:
            form = self._formats[quantity]
            if quantity in owners or (not owners and form.may_be_meant(line)):
                try:
                    entry = _Entry(self._lines, now, line, form.parse(line))
                except RefusedError as error:
                    entry = _Entry(self._lines, now, line, problem=str(error))
                self._add(quantity, entry)

    def _take_overrun(self, now: float) -> None:
        self.interrupt(_OVERRUN, now)

    def _add(self, quantity: str, entry: _Entry) -> None:
        self._histories[quantity].entries.append(entry)
        self._histories[quantity].total += 1
