"""Which reads of one state go out now, and in which calls."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import READ_BACK, Moment
from cognizer_ros.core.needs import Read
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.planning.bench import Batch, Job, Step
from cognizer_ros.planning.draft import AFFORDED, DESCEND, Draft
from cognizer_ros.planning.routes import Way, choose, merit, ways
from cognizer_ros.planning.stop import Errand, Stop

_IN_VIEW = 8
_LONGEST_GIVING_WAY_S = 1.0
"""A gate waits for a watch only if that ends within this time."""
_LINKS_PER_BATCH, _LONGEST_BATCH_S, _MOST_IN_BATCH = 50, 0.1, 255

_Queue = list[tuple[float, int, Errand]]


@dataclass
class ReadingDraft(Draft):
    _asked: set[tuple[str, Moment]] = field(default_factory=set)

    def serve(self, stops: list[Stop]) -> None:
        for device in {device: None for stop in stops for device in stop.queues}:
            queues = [stop.queues[device] for stop in stops if device in stop.queues]
            errands = self._in_turn(device, queues, stops[0])
            for errand in islice(filter(self._is_open, errands), self.room(device)):
                if self.has_room(device, shared=True):
                    self._read(errand, errands)

    def _in_turn(self, device: str, queues: list[_Queue], first: Stop) -> Iterator[Errand]:
        """Watches go first, but after each round of theirs one other read has its turn."""
        if not self.has_room(device, shared=True):
            return
        watches = self.bench.turns.count(device)
        others = chain.from_iterable(
            self._due(queue, has_more=queue is not queues[-1], but_watches=bool(watches))
            for queue in queues
            if not self._holds_back(queue[0][2], first)
        )
        if watches:
            if self.bench.samples_in_a_row[device] >= watches:
                yield from islice(others, 1)
            yield from (e for *_, e in takewhile(lambda entry: entry[2].moment.watched, queues[0]))
        yield from others

    def _due(self, queue: _Queue, *, has_more: bool, but_watches: bool) -> Iterator[Errand]:
        """Yield those that need not wait. A long queue that waits is not searched to its end."""
        waiting = 0
        for *_, errand in self._routed_first(queue):
            if errand.moment.watched and but_watches:
                continue
            if not self._must_wait(errand, has_more=has_more):
                yield errand
            elif (waiting := waiting + 1) > _IN_VIEW:
                return

    def _must_wait(self, errand: Errand, *, has_more: bool) -> bool:
        """Return whether a read would blind a watch, or is a read-back that comes too early."""
        channel, bench, rig = errand.channel, self.bench, self.rig
        if errand.moment.watched or not (bench.turns or errand.moment == READ_BACK):
            return False
        if any(read.confirming for read in errand.reads) and not self.agenda.settle_all:
            return False
        if errand.moment == READ_BACK and has_more:
            return True
        busy = frozenset(name for name in rig.devices_for(channel) if self.room(name) == 1)
        unknown_s = rig.devices[channel.device].timeout_s * self.prices.is_guess(channel)
        claims = [*filter(None, (read.claim or read.recorded_for for read in errand.reads))]
        watches = bench.turns.disturbed_by(busy, bench.now_s, errand.price_s + unknown_s)
        if any(claim.gated for claim in claims):
            return any(each.until_s <= bench.now_s + _LONGEST_GIVING_WAY_S for each in watches)
        # A claim written ahead of a watch speaks of the time before it, so it does not wait.
        return any(all(claim.key >= each.claim for claim in claims) for each in watches)

    def _holds_back(self, slow: Errand, stop: Stop) -> bool:
        """A read cannot be taken back, and would hold up what follows a likelier failure."""
        for device, queue in stop.queues.items():
            ending = at_s = 0.0
            for *_, errand in queue[:_IN_VIEW] if device != slow.channel.device else ():
                if errand.rank >= slow.rank:
                    break
                ending, at_s = ending + errand.chance, at_s + errand.price_s
                if ending * (slow.price_s - at_s) > (1 - ending) * at_s:
                    return True
        return False

    def _routed_first(self, queue: _Queue) -> Iterable[tuple[float, int, Errand]]:
        """While a multiplexer is set for a read that is near the front, that goes first."""
        commanded = self.bench.commanded
        for entry in (
            queue[:_IN_VIEW] if queue[0][2].channel.via and not queue[0][2].moment.watched else ()
        ):
            if (via := entry[2].channel.via) and all(commanded.get(s.control) == s for s in via):
                return chain([entry], queue)
        return queue

    def _is_open(self, errand: Errand) -> bool:
        return self._unserved(errand) is not None

    def _unserved(self, errand: Errand) -> Read | None:
        """No second channel is asked while one is about to answer the same need."""
        for read in errand.reads:
            keys = [(channel.name, read.moment) for channel in read.channels]
            if self.bench.asked.isdisjoint(keys) and self._asked.isdisjoint(keys):
                return read
        return None

    def _read(self, errand: Errand, later: Iterator[Errand]) -> None:
        read = self._unserved(errand)
        assert read
        options = ways(read, self.bench, self.prices, self.rig)
        if not (available := [way for way in options if self.is_available(way)]):
            cheapest = min(options, key=lambda way: (bool(way.obstacle), way.price_s))
            what = f"reading {cheapest.channel.name}"
            why = cheapest.obstacle or self.too_dear(what, cheapest.price_s)
            self.plan.decisions.append(self._decision([read], options, None, why))
            self.decline(read, what, cheapest.price_s, cheapest.obstacle)
            return
        way = choose(read, available, self.prices, errand.channel)
        channel = way.channel
        route = self.rig.route(channel)
        routers = (self.rig.controls[s.control].device for s in (*way.routing, *route))
        needed = frozenset(self.rig.devices if way.setup else (channel.device, *routers))
        is_bare = not (way.setup or route)
        if not all(self.has_room(device, shared=is_bare) for device in needed):
            return
        steps: tuple[Step, ...] = way.setup or (*way.routing, channel)
        self._asked.add((channel.name, read.moment))
        if not read.moment.sample and read.moment != READ_BACK:
            self.plan.decisions.append(self._taking(way, read, options))
        if is_bare and not read.moment.occasion and self.room(channel.device) == 1:
            # A batch would hold up a watch for longer than one read does.
            watches = self.bench.turns.disturbed_by(needed, self.bench.now_s, math.inf)
            joins = channel is errand.channel and not watches
            alike = takewhile(lambda each: each.moment == read.moment, later) if joins else ()
            steps = (self._batch(channel, errand.chance, alike),)
        self.plan.jobs.append(Job(steps, needed, read.state, moment=read.moment, shared=is_bare))

    def _batch(self, first: Channel, chance: float, later: Iterable[Errand]) -> Batch:
        """A read joins while the call that it saves is worth more than the verdict it may delay."""
        link_s = self.prices.of_link(first.device, guess=True)
        longest_s = min(_LINKS_PER_BATCH * link_s, _LONGEST_BATCH_S, self.remaining_s / 4)
        channels, decisions, total_s = [first], [], self.prices.of_reading(first)
        for errand in islice(later, _MOST_IN_BATCH):
            channel, price_s = errand.channel, self.prices.of_reading(errand.channel)
            if total_s + price_s > longest_s or chance * (total_s + price_s) > 2 * link_s:
                break
            may_be_wasted = price_s > link_s and all(c.may_be_moot for c in errand.reads.values())
            if self.rig.route(channel) or may_be_wasted or not (read := self._unserved(errand)):
                continue
            options = ways(read, self.bench, self.prices, self.rig)
            way = next(way for way in options if way.channel is channel)
            decisions.append(self._taking(way, read, options))
            channels.append(channel)
            self._asked.add((channel.name, errand.moment))
            chance, total_s = chance + errand.chance, total_s + price_s
        return Batch(tuple(channels), 2 * total_s + link_s, tuple(decisions))

    def _taking(self, way: Way, read: Read, options: list[Way]) -> Decision:
        served = self.agenda.served_by(way.channel, read.state, read.moment)
        available = [option for option in options if self.is_available(option)]
        afforded = AFFORDED[Route.ACT if way.setup else Route.LOOK]
        reason = afforded + merit(read, way, available, self.prices)
        return self._decision(served or [read], options, way, reason)

    def _decision(
        self, reads: Sequence[Read], options: list[Way], chosen: Way | None, reason: str
    ) -> Decision:
        route = Route.ACT if options[0].setup else Route.LOOK
        priced = (Option(route, w.channel.name, w.price_s, self.is_available(w)) for w in options)
        return Decision(
            claims=tuple({read.claim.unit.name: None for read in reads if read.claim}),
            subject=reads[0].quantity,
            route=route if chosen else Route.DESCEND,
            channel=chosen.channel.name if chosen else "",
            options=(*priced, DESCEND),
            remaining_s=self.remaining_s,
            reason=reason,
        )
