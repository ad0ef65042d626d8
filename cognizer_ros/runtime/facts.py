"""Readings of earlier runs that may stand in for new ones, and which of this run's may later."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import ANY_MOMENT, Reading, Subject
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import State, Value
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.tree import Tree


@dataclass(frozen=True)
class Fact:
    quantity: str
    source: str
    """The instrument and channel that read it, and the settings that it was read under."""
    value: Value
    noise: Decimal
    note: str
    standing: Standing
    run: str
    age_s: float
    """At the start of the run that is offered it, or that found it."""


def source_of(channel: Channel, state: State, rig: Rig) -> str:
    device = rig.devices[channel.device]
    reader = (device.rig, device.identity, channel.name, channel.unit, channel.definition)
    accuracy = (channel.accuracy_relative, channel.accuracy_absolute)
    settings = sorted((s.control, _exact(s.value), s.unit) for s in (*state.settings, *channel.via))
    return repr((*reader, *map(_exact, accuracy), settings))


def _exact(value: Value) -> str:
    return value if isinstance(value, str) else str(value.normalize())


class Facts:
    def __init__(self, facts: Iterable[Fact], inquiry: Inquiry) -> None:
        self._known, self._inquiry = {fact.source: fact for fact in facts}, inquiry
        self._first_asked: dict[str, int] = {}
        """By source, the epoch of the one visit that it may serve."""

    def answering(self, read: Read, spent_s: float) -> tuple[Channel, Subject, Fact] | None:
        if not self._known:
            return None
        inquiry, claim = self._inquiry, read.claim
        subject = inquiry.world.subject(read.quantity, read.state, read.moment)
        is_gate = bool(claim and claim.gated)
        if inquiry.world.changed_in(read.quantity) or not self._stands_still(subject):
            return None
        required = claim.standing if claim else inquiry.task.standing
        for channel in read.channels[:1] if read.best else read.channels:
            fact = self._known.get(source := source_of(channel, read.state, inquiry.rig))
            # A gate protects the hardware as it is now, and a return to a state tests it anew.
            if self._first_asked.setdefault(source, subject.epoch) != subject.epoch or is_gate:
                return None
            if fact and 0 <= fact.age_s + spent_s < channel.keeps_s and fact.standing >= required:
                return channel, subject, fact
        return None

    def left(self, run: str, readings: Iterable[Reading], tree: Tree) -> list[Fact]:
        """Those that still hold after `run`. What a claim that did not pass cited is read anew."""
        world, rig = self._inquiry.world, self._inquiry.rig

        def is_outdated(quantity: str) -> bool:
            is_ours = quantity in rig.channels  # `affects` says nothing of another rig's
            return bool(world.changed_in(quantity)) if is_ours else world.has_changed

        unsound = (branch.outcome for branch in tree.branches.values() if not branch.outcome.passed)
        in_doubt = {reading.channel.quantity for each in unsound for reading in each.evidence}
        facts = {source: f for source, f in self._known.items() if not is_outdated(f.quantity)}
        for reading in readings:
            channel, subject = reading.channel, reading.subject
            if channel.keeps_s and not reading.source_run and self._stands_still(subject):
                source = source_of(channel, subject.state, rig)
                found = (reading.value, reading.noise, reading.note, reading.standing)
                if subject.epoch >= world.changed_in(channel.quantity):
                    facts[source] = Fact(channel.quantity, source, *found, run, -reading.at_s)
        return [fact for fact in facts.values() if fact.quantity not in in_doubt]

    def _stands_still(self, subject: Subject) -> bool:
        settings = subject.state.settings
        return subject.moment == ANY_MOMENT and not any(map(self._inquiry.rig.lasts, settings))
