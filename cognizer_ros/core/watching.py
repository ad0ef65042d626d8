"""Sampling a claim's quantities for its `for` and `eventually`, and noticing what went unseen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cognizer_ros.core.admission import admit_sample
from cognizer_ros.core.evidence import Moment, Reading
from cognizer_ros.core.gathering import gather
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import All, Pause
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.turns import ALLOWED_ROUNDS, Reservation
from cognizer_ros.core.weighing import Weighing
from cognizer_ros.core.window import Window

_SAMPLES = 2000
"""Aimed at for one watch, within the periods below."""
_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 0.005, 0.25
_JITTER_S = 0.4
"""A gap that is allowed however quick the source is. Fast DDS may sleep for 0.33 s."""


class Watch:
    """One claim's watch in one state. Its time counts from `start_s` on the run's clock."""

    def __init__(self, claim: Obligation, trial: Trial, start_s: float, inquiry: Inquiry) -> None:
        self._claim, self._trial, self._start_s, self._inquiry = claim, trial, start_s, inquiry
        watch_s = claim.timing.watch_s
        self._number = next(inquiry.occasions)
        self._period_s = min(max(watch_s / _SAMPLES, _SHORTEST_PERIOD_S), _LONGEST_PERIOD_S)
        self._least_gap_s = max(ALLOWED_ROUNDS * self._period_s, min(_JITTER_S, watch_s / 2))
        self._follows_action = any(each.unit.do for each in (claim, *claim.ancestors()))
        self._counts = dict.fromkeys(claim.unit.quantities, 0)
        self._latest: dict[str, Reading] = {}
        self._awaited: set[str] = set()

    async def run(self, now_s: float) -> Trial:
        """Wait for the start, and sample until the claim is decided."""
        claim, inquiry, start_s = self._claim, self._inquiry, self._start_s
        channels = (c for q in self._counts for c in inquiry.rig.channels.get(q, ()))
        devices = frozenset(name for c in channels for name in inquiry.rig.devices_for(c))
        until_s = start_s + claim.timing.watch_s
        window, samples = Window(claim.timing), list[Trial]()
        with inquiry.turns.reserved(
            Reservation(claim.key, devices, start_s, until_s, self._least_gap_s)
        ):
            began_s = await Pause(start_s - now_s)
            while True:
                taken = await self._take_round()
                now_s = await Pause(0.0)
                for sample in self._samples(taken, began_s, now_s):
                    samples.append(sample)
                    outcome = admit_sample(claim, sample, inquiry)
                    window.see_sample(sample, outcome.status, outcome.reason)
                    answers = (inquiry.world.answers(sample.subjects[q]) for q in self._counts)
                    if window.status or sample.blocked or not all(answers):
                        return replace(sample, blocked=None, samples=tuple(samples))
                began_s = await Pause(began_s + self._period_s - now_s)

    async def _take_round(self) -> list[list[Trial]]:
        """Read each quantity once, and quick ones again for as long as a slow one takes."""
        self._awaited = {*self._counts}
        if len(self._counts) == 1:
            return [await self._follow(*self._counts)]
        followed = await All([partial(self._follow, quantity) for quantity in self._counts])
        return [each for each in followed if each]

    async def _follow(self, quantity: str) -> list[Trial]:
        taken = [await self._read(quantity)]
        self._awaited.remove(quantity)
        while self._awaited and self._inquiry.world.readings(taken[-1].subjects[quantity]):
            await Pause(self._period_s)
            if self._awaited:
                taken.append(await self._read(quantity))
        return taken

    async def _read(self, quantity: str) -> Trial:
        count, trial, inquiry = self._counts[quantity], self._trial, self._inquiry
        self._counts[quantity] += 1
        moment = Moment(self._number, count, watched=True, mark=not (count or self._follows_action))
        subject = inquiry.world.subject(quantity, trial.state, moment)
        alone = replace(trial, subjects={quantity: subject})
        alone = await gather(alone, lambda t: Weighing(self._claim, t, inquiry).finest())
        if not (readings := inquiry.world.readings(subject)):
            return alone
        reading, earlier = readings[0], self._latest.get(quantity)
        self._latest[quantity] = reading
        if not earlier:  # its own routing lies ahead of its first request
            inquiry.turns.took(self._number, reading, inquiry.rig)
        unseen_s = self._unseen_s(reading, earlier)
        if earlier:  # a reply that stalled must not excuse itself
            inquiry.turns.took(self._number, reading, inquiry.rig)
        # An unbroken sample speaks of all that came since the one before it.
        asked_s = earlier.at_s if earlier and reading.unbroken else reading.asked_s
        return replace(alone, asked_s=asked_s, at_s=readings[-1].at_s, unseen_s=unseen_s)

    def _unseen_s(self, reading: Reading, earlier: Reading | None) -> float:
        """Return the length of the gap ahead of `reading`, or 0 if it is short enough to allow."""
        if earlier and earlier.unbroken:
            is_continued = reading.unbroken and reading.channel is earlier.channel
            return 0.0 if is_continued else max(reading.at_s - earlier.at_s, _SHORTEST_PERIOD_S)
        since_s = earlier.at_s if earlier else self._start_s
        gap_s = (reading.at_s if earlier else reading.asked_s) - since_s
        if gap_s <= self._least_gap_s:
            return 0.0
        round_s = self._inquiry.turns.round_s(reading.channel, since_s, self._inquiry.rig)
        return gap_s if gap_s > ALLOWED_ROUNDS * round_s else 0.0

    def _samples(self, taken: list[list[Trial]], began_s: float, now_s: float) -> Iterator[Trial]:
        """Pair each reading of a quick quantity with the one reading of a slow one."""
        for index in range(max(map(len, taken))):
            parts = [reads[min(index, len(reads) - 1)] for reads in taken]
            times = [(began_s, now_s) if p.asked_s is None else (p.asked_s, p.at_s) for p in parts]
            yield replace(
                self._trial,
                subjects={n: s for part in (self._trial, *parts) for n, s in part.subjects.items()},
                gaps={key: gap for part in parts for key, gap in part.gaps.items()},
                blocked=next((part.blocked for part in parts if part.blocked), None),
                asked_s=min(asked_s for asked_s, _ in times) - self._start_s,
                at_s=max(at_s for _, at_s in times) - self._start_s,
                unseen_s=max(reads[index].unseen_s for reads in taken if index < len(reads)),
            )
