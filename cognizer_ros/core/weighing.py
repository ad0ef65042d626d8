"""What the record says about one trial, and which reading would say more."""

from collections.abc import Iterable
from decimal import Decimal

from cognizer_ros.core.checks.check import Check, Operand
from cognizer_ros.core.checks.spans import truth_over
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.interval import Interval, Truth
from cognizer_ros.core.needs import Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.rig import operands


class Weighing:
    """Takes every reading of the trial's subjects from the world, so none can be left out."""

    def __init__(self, claim: Obligation, trial: Trial, inquiry: Inquiry) -> None:
        self._claim, self._trial, self._inquiry = claim, trial, inquiry
        self.required = claim.standing
        self.readings = {name: inquiry.world.readings(s) for name, s in trial.subjects.items()}
        self.counted = {
            name: [reading for reading in readings if reading.counts(claim.standing)]
            for name, readings in self.readings.items()
        }
        unit = claim.unit
        names_controls = any(check.controls for check in unit.checks)
        self.operands = operands(trial.state.settings) if names_controls else {}
        self.operands.update(trial.totals or ())
        self.disputed: list[str] = []
        for name, readings in self.counted.items():
            if (agreed := agreement(readings)) is not None:
                self.operands[name] = agreed
            elif readings:
                self.disputed.append(name)
        spans = {
            name: [each.operand for r in readings for each in (r, *r.passed_over)]
            for name, readings in self.counted.items()
            if any(reading.passed_over for reading in readings)
        }
        self.fair: Truth = True
        if unit.valid_if:
            self.fair, _ = truth_over(unit.valid_if, self.operands, spans, sought=False)
        once_is_enough = bool(unit.timing.eventually_s) and not unit.timing.for_s
        self.truth, self.operands = truth_over(
            unit.check, self.operands, spans, sought=once_is_enough
        )

    def decisive(self, check: Check) -> list[str]:
        return [name for name in check.decisive(self.operands) if name in self._trial.subjects]

    def _unasked(self, name: str) -> list[Channel]:
        """Channels that could still answer: those that count or, if none does, all."""
        subject = self._trial.subjects[name]
        channels = self._inquiry.rig.channels.get(subject.quantity, ())
        counting = [channel for channel in channels if channel.counts(self.required)]
        answered = self._inquiry.world.answers(subject)
        return [channel for channel in counting or channels if channel.name not in answered]

    def available(self, name: str, *, again: bool = False) -> list[Channel]:
        """Channels that it is worth asking now. With `again`, those that were unavailable too."""
        subject, gaps = self._trial.subjects[name], self._trial.gaps
        if not self._inquiry.world.is_current(subject):
            return []
        return [c for c in self._unasked(name) if again or (name, c.name) not in gaps]

    def finer(self, name: str, channels: Iterable[Channel]) -> list[Channel]:
        """Those of `channels` that are more accurate than any that was read, the finest first."""
        known = self.operands.get(name)
        near = abs(known).high if isinstance(known, Interval) else Decimal(1)
        best = min((r.channel.coarseness(near) for r in self.counted[name]), default=None)
        finer = (c for c in channels if best is None or c.coarseness(near) < best)
        return sorted(finer, key=lambda channel: channel.coarseness(near))

    def wanted(self, *, again: bool = False) -> dict[str, Read]:
        """The next reads, by name. With `again`, those that were unavailable count too."""
        claim, reads = self._claim, self._reads
        if claim.unit.check.totals:  # the point is left before it is known what would decide
            return self.finest(again=again)
        unread = {
            name: self.available(name, again=again)
            for name, found in self.readings.items()
            if not found
        }
        if unread and claim.unit.shape.parts:
            unread = {name: unread[name] for name in self._bearing() if name in unread}
        if first := reads(unread):
            return first
        if self.disputed or self.fair is False or (self.fair and self.truth):
            return {}
        check = claim.unit.check if self.fair else claim.unit.valid_if
        assert check
        spare = {
            name: self.available(name, again=again)
            for name in self.decisive(check)
            if self.counted[name]
        }
        finer = {name: self.finer(name, channels) for name, channels in spare.items()}
        if self.fair and self.truth is False:
            return reads(finer, best=True, confirming=True)
        # Even a coarser interval can cut off the part of a finer one that straddles.
        return reads(finer) or reads(spare)

    def _bearing(self) -> list[str]:
        """The names whose readings could still change the outcome."""
        check, valid_if = self._claim.unit.check, self._claim.unit.valid_if
        names = [*(valid_if.measured if valid_if else ())]
        if self.truth is None:
            names += self.decisive(check)
        if not any(self.counted.get(name) for name in check.measured) and (
            self.truth is not None or not self.decisive(check)
        ):
            names += check.measured  # settings alone settle nothing
        return names

    def finest(self, *, again: bool = False) -> dict[str, Read]:
        """The next reads, where there is no coming back for a better channel."""
        unsettled = (
            name for name, found in self.readings.items() if self.counted[name] or not found
        )
        return self._reads(
            {n: self.finer(n, self.available(n, again=again)) for n in unsettled}, best=True
        )

    def _reads(
        self, choices: dict[str, list[Channel]], *, best: bool = False, confirming: bool = False
    ) -> dict[str, Read]:
        claim, trial, known = self._claim, self._trial, self.operands
        return {
            name: Read(
                claim, trial.state, (*cs,), best, confirming, trial.subjects[name].moment, known
            )
            for name, cs in choices.items()
            if cs
        }


def agreement(readings: list[Reading]) -> Operand | None:
    """What all of them allow, or `None` if that is nothing."""
    agreed: Operand | None = readings[0].operand if readings else None
    for reading in readings[1:]:
        if isinstance(agreed, Interval) and isinstance(reading.operand, Interval):
            agreed = agreed.overlap(reading.operand)
        elif agreed != reading.operand:
            return None
    return agreed
