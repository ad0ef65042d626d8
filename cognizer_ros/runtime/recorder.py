"""Makes evidence of what devices answer. Nothing else makes a `Reading`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.entries import Entry
from cognizer_ros.core.evidence import Reading, Refusal, Subject
from cognizer_ros.core.needs import Do
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.settings import State, Value, overlay
from cognizer_ros.core.world import World
from cognizer_ros.runtime.facts import Fact
from cognizer_ros.runtime.requests import Observation
from cognizer_ros.runtime.vigil import Vigil


@dataclass(frozen=True)
class Recorder:
    world: World
    readings: list[Reading]
    log: Callable[[Entry], None]
    clock_s: Callable[[], float]

    def record(
        self,
        channel: Channel,
        seen: Observation,
        subject: Subject,
        notes: Sequence[str] = (),
        took_s: float = 0.0,
    ) -> Reading | Refusal:
        """`notes` are for the values that were passed over. It was asked for `took_s` ago."""
        if seen.value is None or seen.standing is None or seen.doubt:
            self.log(refusal := Refusal(channel, subject, seen.reason or seen.doubt, seen.raw))
            return refusal
        standing = min(seen.standing, channel.standing)

        def keep(
            value: Value, raw: bytes, note: str, others: tuple[Reading, ...] = (), frame: str = ""
        ) -> Reading:
            number, at_s = len(self.readings) + 1, self.clock_s()
            reading = Reading(
                number,
                channel,
                subject,
                value,
                standing,
                raw,
                at_s,
                note,
                others,
                frame,
                seen.noise,
                asked_s=at_s - took_s,
                unbroken=seen.unbroken,
            )
            self.readings.append(reading)
            self.log(reading)
            return reading

        noted = zip_longest(seen.passed_over, notes)
        others = tuple(keep(s.value, s.raw, note or "between two samples") for s, note in noted)
        return keep(seen.value, seen.raw, seen.note, others, seen.frame)

    def recall(self, channel: Channel, subject: Subject, fact: Fact) -> Reading:
        """What a device answered in an earlier run, at no more than the standing that it had."""
        at_s = self.clock_s()
        reading = Reading(
            len(self.readings) + 1,
            channel,
            subject,
            fact.value,
            min(fact.standing, channel.standing),
            at_s=at_s,
            note=fact.note,
            noise=fact.noise,
            source_run=fact.run,
            age_s=fact.age_s + at_s,
        )
        self.readings.append(reading)
        self.log(reading)
        return reading

    def inherit(self, readings: Sequence[Reading]) -> None:
        """What devices answered in the run that this one continues."""
        self.world.inherit(readings)
        for reading in readings:
            self.readings.append(reading)
            self.log(reading)

    def ending(self, do: Do, vigil: Vigil) -> Unavailable | str:
        """Keep the last that was seen of an `until`, and say what it did."""
        state = State(overlay(do.state.settings, do.action.settings))
        last = [
            self.record(channel, seen, self.world.subject(channel.quantity, state, vigil.moment))
            for channel, seen in vigil.latest.items()
        ]
        if vigil.ended_after_s is None:
            return ""
        ending = f"stopped after {vigil.ended_after_s:.2f} s: {', '.join(map(str, last))}"
        return Unavailable(ending, final=True, attempted=True) if vigil.blind else ending
