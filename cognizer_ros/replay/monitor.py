"""Follows one claim through a recording, and keeps the few moments that tell how it went.

It settles nothing: those moments go to `admit`, like any other readings.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from cognizer_ros.core.checks.parts import split
from cognizer_ros.core.report import Status
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.unit import Unit
from cognizer_ros.core.window import Window
from cognizer_ros.replay.track import NOT_YET, Entry, NoValue, Span, Track

_MOST_WORDS = 16
_Spans = list[Span | NoValue]


@dataclass(frozen=True)
class Snapshot:
    time: int
    entries: Mapping[str, Entry]
    """By quantity, the one in force."""


@dataclass
class Streak:
    """Moments in a row at which the check came out the same."""

    status: Status
    first: Snapshot
    last: Snapshot
    extremes: dict[str, dict[Any, Entry]] = field(default_factory=dict)
    """By quantity: its least and its greatest number, or some of its words."""


def obstacle(unit: Unit, tracks: Mapping[str, Track], given: Settings = ()) -> str:
    """Why no recording can speak of it."""
    written = (*given, *unit.given, *(axis[0] for axis in unit.sweep))
    controls = [*(s.control for s in written), *(c for each in unit.checks for c in each.controls)]
    if unit.do or unit.earlier:
        return "it needs a `do`, and a recording cannot be acted on"
    if controls:
        return f"it needs {controls[0]} set, and a recording cannot be acted on"
    if unread := [name for name in unit.quantities if name not in tracks]:
        return f"nothing measures {unread[0]}"
    return ""


class Monitor:
    """A stretch is judged at once, over the span of its values, and halved if that cannot tell."""

    def __init__(self, unit: Unit, tracks: Mapping[str, Track], origin: int, moment: int = 0):
        """The claim's times count from `origin`, which is not before `moment` of this block."""
        self.unit, self.start = unit, origin + round(unit.timing.hold_s * 1e9)
        self.status: Status | None = None
        """Once no later moment can change it."""
        self.streak: Streak | None = None
        self.doubt: Snapshot | None = None
        """The first moment that could not be judged."""
        self.assumptions: list[Monitor] = []
        """Once it has a counterexample."""
        self._all_tracks, self._tracks = tracks, [tracks[name] for name in unit.quantities]
        self._leaves = [leaf for check in unit.checks for leaf in split(check).leaves()]
        self._window = Window(unit.timing) if unit.timing.watch_s else None
        self._from, self._has_begun = moment, False
        self._times: Sequence[int] = ()

    def family(self) -> Iterator["Monitor"]:
        yield self
        for assumption in self.assumptions:
            yield from assumption.family()

    def follow(self, times: Sequence[int]) -> None:
        """Through the block that the tracks hold, whose moments have these times."""
        if not self.status:
            self._times, first, self._from = times, self._from, 0
            if not self._has_begun:
                first = bisect_left(times, self.start, first)
                self._has_begun = first < len(times)
                if self._has_begun:
                    self._mind_silence(self._snapshot(first - 1, self.start))
            self._judge(first, len(times) - 1)
        for assumption in self.assumptions:
            assumption.follow(times)

    def seconds(self, time: int) -> float:
        return (time - self.start) / 1e9

    def _mind_silence(self, before: Snapshot) -> None:
        """A silence that began before the claim's time has no moment of its own in it."""
        held = (entry.held for entry in before.entries.values())
        if any(isinstance(each, NoValue) and each.is_silence for each in held):
            self.doubt = before
            if self._window:
                self._window.see(0.0, Status.INCONCLUSIVE, "")

    def _judge(self, first: int, last: int) -> None:
        """The moments from `first` to `last` at which one of its quantities has news."""
        begins, ends = last + 1, -1
        for track in self._tracks:
            moments = track.moments
            if (index := bisect_left(moments, first)) < len(moments):
                begins = min(begins, moments[index])
            ends = max(ends, moments[track.index_at(last)])
        if self.status or begins > ends:
            return
        spans: _Spans = []
        for track in self._tracks:
            if (span := track.span(track.index_at(begins), track.index_at(ends))) is None:
                break
            spans.append(span)
        else:
            status = self._status(spans)
            if status is Status.NOT_RUN or (status and self._see(status, begins, ends, spans)):
                return
        middle = (begins + ends) // 2
        self._judge(begins, middle)
        self._judge(middle + 1, ends)

    def _status(self, spans: _Spans) -> Status | None:
        """That of every moment within `spans`, if they all have the same."""
        unit = self.unit
        named = zip(unit.quantities, spans, strict=True)
        known = {name: span.operand for name, span in named if isinstance(span, Span)}
        fair = unit.valid_if.truth(known) if unit.valid_if else True
        truth = unit.check.truth(known)
        if fair and truth is not None:
            return Status.PASSED if truth else Status.FAILED
        if fair is False:
            return Status.INCONCLUSIVE
        lacks = [span for span in spans if isinstance(span, NoValue)]
        if not lacks or any(
            leaf.holds(known) is None and known.keys() >= {*leaf.check.quantities}
            for leaf in self._leaves
        ):
            varies = any(isinstance(span, Span) and span.least != span.greatest for span in spans)
            return None if varies else Status.INCONCLUSIVE
        # A recorder subscribes to its topics one by one, so the first to come waits for the rest.
        only_waits = truth is not False and all(lack is NOT_YET for lack in lacks)
        return Status.NOT_RUN if only_waits else Status.INCONCLUSIVE

    def _see(self, status: Status, first: int, last: int, spans: _Spans) -> bool:
        """False if the claim ends within the stretch, and it has yet to be found where."""
        ending: Status | None = status if status is Status.FAILED else None
        if window := copy(self._window):
            for moment in {first: None, last: None}:
                window.see(self.seconds(self._times[moment]), status, "")
            ending = window.status
        if ending and first < last:
            return False
        self._window, self.status = window, ending
        streak, latest = self.streak, self._snapshot(last, self._times[last])
        if not streak or streak.status is not status:
            streak = self.streak = Streak(status, self._snapshot(first, self._times[first]), latest)
        streak.last = latest
        if status is Status.INCONCLUSIVE:
            self.doubt = self.doubt or streak.first
        else:
            self._widen(streak, first, spans)
        if ending is Status.FAILED:
            self._blame(last)
        return True

    def _snapshot(self, moment: int, time: int) -> Snapshot:
        tracks = zip(self.unit.quantities, self._tracks, strict=True)
        return Snapshot(time, {name: track.entry(track.index_at(moment)) for name, track in tracks})

    def _widen(self, streak: Streak, first: int, spans: _Spans) -> None:
        for name, track, span in zip(self.unit.quantities, self._tracks, spans, strict=True):
            if isinstance(span, NoValue):
                continue
            kept = streak.extremes.setdefault(name, {})
            if isinstance(span.operand, str):
                if span.least not in kept and len(kept) < _MOST_WORDS:
                    kept[span.least] = track.entry(track.index_at(first))
                continue
            if min not in kept or span.least < kept[min].held:
                kept[min] = track.first_with(span.least, track.index_at(first))
            if max not in kept or span.greatest > kept[max].held:
                kept[max] = track.first_with(span.greatest, track.index_at(first))

    def _blame(self, moment: int) -> None:
        """An assumption speaks of the counterexample's moment, or has times that count from it."""
        time = self._times[moment]
        for unit in (each for each in self.unit.assumes if not obstacle(each, self._all_tracks)):
            self.assumptions.append(inner := Monitor(unit, self._all_tracks, time, moment))
            if not unit.timing:
                inner._times, then = self._times, inner._snapshot(moment, time)
                inner.status, inner.streak = Status.NOT_RUN, Streak(Status.NOT_RUN, then, then)
                inner._blame(moment)
