"""All that a running source sent between two samples of a watch, and whether any was missed."""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from decimal import Decimal
from typing import Generic

from cognizer_ros.core.settings import Value
from cognizer_ros.core.text import count
from cognizer_ros.drivers.base import Deadline, RefusedError, Sample
from cognizer_ros.drivers.live.finding import Finding, Interpreter, IrrelevantError
from cognizer_ros.drivers.live.inbox import Inbox, Item
from cognizer_ros.drivers.live.rhythm import LEAST_GAP_S, Rhythm

Numbering = Callable[[Item], tuple[Hashable, int] | None]
"""Gives an item's sender, and the number that the sender gave it, where these are known."""
_LONGEST_BATCH_S = 1.0
"""A reading that is slower than its source skips items after this long, to stay up to date."""


class Watch(Generic[Item]):
    def __init__(
        self,
        inbox: Inbox[Item],
        interpret: Interpreter[Item],
        number: Numbering[Item],
        period_s: float | None,
        *,
        is_guard: bool,
    ) -> None:
        """`is_guard` says that an action may depend on it, so a fault must be reported at once."""
        self.inbox, self.is_guard = inbox, is_guard
        self.objection: RefusedError | None = None
        """Why the latest item gave no value, if it gave none."""
        self._interpret, self._number, self._period_s = interpret, number, period_s
        self._began_at = time.monotonic()
        self._first_at: float | None = None
        self._has_sampled = False
        self._rhythms: dict[str, Rhythm] = {}
        self._numbers: dict[Hashable, int] = {}
        """By each sender that has given a value: the number of its latest item."""
        self._unreported: dict[Value, Finding] = {}
        """Since the last sample: the extremes or each word, and the latest value, which is last."""
        self._words: set[str] = set()
        self._low, self._high = Decimal("inf"), Decimal("-inf")

    @property
    def has_values(self) -> bool:
        return bool(self._unreported)

    @property
    def heard_at(self) -> float:
        """When the stream that has been silent for longest was last heard."""
        times = (rhythm.latest.received_at for rhythm in self._rhythms.values())
        return min(times, default=self._began_at)

    def read(self, items: list[Item], deadline: Deadline) -> None:
        """Take in these items. If one shows a gap, raise that, and keep the values of the rest."""
        limit_s = LEAST_GAP_S if self.is_guard and self._has_sampled else _LONGEST_BATCH_S
        skip_at, faults = time.monotonic() + limit_s, []
        for index, item in enumerate(items):
            deadline.check()
            if time.monotonic() > skip_at and (skipped := len(items) - index - 1):
                reason = f"gap: {count(skipped, 'message')} came faster than they could be read"
                faults += [RefusedError(reason), *self._read_one(items[-1])]
                break
            faults += self._read_one(item)
        if faults:
            raise faults[0]

    def is_complete(self, asked_at: float) -> bool:
        """Whether the values account for all the time up to a request, so a sample may be given."""
        rhythms = self._rhythms.values()
        return (
            self.has_values
            and all(r.period_s is not None if self.is_guard else r.is_judged for r in rhythms)
            and not (self.is_guard and any(r.is_late for r in rhythms))
            and all(r.latest.taken_at >= asked_at - r.allowance_s for r in rhythms)
            and any(r.latest.taken_at >= asked_at - (r.period_s or 0.0) for r in rhythms)
        )

    def require_punctual(self, now: float) -> None:
        """Raise if a stream has missed its periods by `now`."""
        for rhythm in self._rhythms.values():
            if rhythm.is_overdue(now):
                raise RefusedError(rhythm.describe_gap(now - rhythm.latest.received_at))
            if rhythm.period_s is not None and rhythm.is_late:
                raise RefusedError(rhythm.describe_lag())

    def require_younger_than(self, limit_s: float) -> None:
        """Raise if a stream's latest message was older than that when it came."""
        for rhythm in self._rhythms.values():
            if rhythm.latest.age_s > limit_s:
                raise RefusedError(rhythm.describe_lag())

    def sample(self, *, unbroken: bool) -> Sample:
        """Hand over the values since the last sample."""
        if not self._has_sampled:  # the wait for a first message may have been for discovery
            waited_s = (self._first_at or 0.0) - self._began_at
            unbroken &= all(waited_s <= rhythm.allowance_s for rhythm in self._rhythms.values())
        *others, last = self._unreported.values()
        self._unreported, self._has_sampled = {}, True
        passed_over = tuple(map(self._as_sample, others))
        return replace(self._as_sample(last), passed_over=passed_over, unbroken=unbroken)

    def _read_one(self, item: Item) -> list[RefusedError]:
        """Return the faults that this item shows."""
        faults = []
        try:
            result = self._interpret(item)
        except RefusedError as error:
            faults.append(result := error)
        else:
            if self._rhythms and not isinstance(result, Finding | IrrelevantError):
                faults.append(result)
        if numbered := self._number(item):
            sender, number = numbered
            if (lost := number - self._numbers.get(sender, number) - 1) > 0:
                faults.append(RefusedError(f"gap: {count(lost, 'message')} did not arrive"))
            if sender in self._numbers or isinstance(result, Finding):
                self._numbers[sender] = number
        if isinstance(result, RefusedError):
            self.objection = result
            return faults
        self.objection = None
        self._keep(result)
        for timestamp in result.timestamps:
            self._first_at = self._first_at or timestamp.taken_at
            if (rhythm := self._rhythms.get(timestamp.stream)) is None:
                self._rhythms[timestamp.stream] = Rhythm(timestamp, self._period_s)
            elif gap_s := rhythm.add(timestamp):
                faults.append(RefusedError(rhythm.describe_gap(gap_s)))
        return faults

    def _keep(self, finding: Finding) -> None:
        kept = self._unreported
        kept.pop(finding.value, None)
        kept[finding.value] = finding
        if not isinstance(finding.value, str):
            for value in kept.keys() - {min(kept), max(kept), finding.value}:
                del kept[value]

    def _as_sample(self, finding: Finding) -> Sample:
        """Of a stream of frames, those are kept that show a value not seen before."""
        value = finding.value
        if isinstance(value, str):
            is_new = value not in self._words
            self._words.add(value)
        else:
            is_new = not self._low <= value <= self._high
            self._low, self._high = min(self._low, value), max(self._high, value)
        return finding.sample(with_frame=is_new)
