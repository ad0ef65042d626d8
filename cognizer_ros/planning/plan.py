"""What to do next.

The itinerary picks the state. Within it, devices are read side by side, each in the order of what
is likeliest to end the run per second, and one reading serves every claim that wants it. A `do` or
a remedy waits until nothing else does.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import ANY_MOMENT, Moment
from cognizer_ros.core.needs import Do, Reach, Read, Repair
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import show_settings
from cognizer_ros.planning.agenda import Agenda
from cognizer_ros.planning.bench import Batch, Bench, Job, Keep, Step
from cognizer_ros.planning.itinerary import Itinerary
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import Way, choose, merit, obstacle_to, ways
from cognizer_ros.planning.stop import Errand, Stop
from cognizer_ros.planning.transitions import after, transition

_IN_VIEW = 8
_LINKS_PER_BATCH, _LONGEST_BATCH_S, _MOST_IN_BATCH = 50, 0.1, 255
_DESCEND = Option(Route.DESCEND, "", None, available=True)
_AFFORDED = {
    Route.LOOK: "a look can be afforded",
    Route.ACT: "the bench is in another state, and changing that can be afforded",
}


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    declined: list[tuple[Read | Reach | Do, Unavailable]] = field(default_factory=list)
    reached: list[tuple[Reach, float]] = field(default_factory=list)
    """Each with how long its state has lasted."""
    repair: Repair | None = None
    decisions: list[Decision] = field(default_factory=list)


Planner = Callable[[Agenda, Bench, Prices, float, Rig], Plan]


def plan(agenda: Agenda, bench: Bench, prices: Prices, remaining_s: float, rig: Rig) -> Plan:
    """Changes none of its arguments. Call it again whenever one of them has changed."""
    draft = _Draft(agenda, bench, prices, remaining_s, rig)
    if not (lanes := agenda.most_urgent(stalled=bool(bench.overdue))):
        return draft.plan
    first, state = lanes[0], bench.state
    itinerary = Itinerary(first, bench.commanded, prices, rig)
    if state is not None and (state in first.stops or bench.pausing):
        may_leave = bench.has_read_here and not bench.pausing
        if not (may_leave and (detour := itinerary.detour(state))):
            draft.stay([lane.stops[state] for lane in lanes if state in lane.stops])
        elif bench.idle:
            draft.stay([first.stops[detour]])
    elif first.stops and bench.idle:
        draft.stay([first.stops[itinerary.next_state()]])
    elif bench.idle:
        draft.change(min(first.changes, key=lambda change: change.claim.key))
    return draft.plan


@dataclass
class _Draft:
    agenda: Agenda
    bench: Bench
    prices: Prices
    remaining_s: float
    rig: Rig
    plan: Plan = field(default_factory=Plan)
    _asked: set[tuple[str, Moment]] = field(default_factory=set)

    def stay(self, stops: list[Stop]) -> None:
        """Serve the needs of one state. Claims that count time from reaching it go first."""
        for stop in stops:
            for need in stop.reaches:
                self._reach(need)
        if self.plan.reached:
            return
        for device, queue in (entry for stop in stops for entry in stop.queues.items()):
            if self._has_room(device, shared=True) and not self._holds_back(queue[0][2], stops[0]):
                errands = (errand for *_, errand in self._routed_first(queue))
                for errand in islice(filter(self._is_open, errands), self._room(device)):
                    self._read(errand, errands)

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

    def _routed_first(
        self, queue: list[tuple[float, int, Errand]]
    ) -> Iterable[tuple[float, int, Errand]]:
        """While a multiplexer is set for a read that is near the front, that goes first."""
        commanded = self.bench.commanded
        for entry in queue[:_IN_VIEW] if queue[0][2].channel.via else ():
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

    def _reach(self, need: Reach) -> None:
        bench, timing = self.bench, need.claim.timing
        if not all(job.channels for job in self._jobs()):
            return  # the state is still being set
        setup = transition(bench.commanded, need.state.settings, self.rig)
        lasted_s = 0.0 if setup else bench.settled_with_s - self.remaining_s
        price = self.prices.of_settings(setup) + max(0.0, timing.hold_s - lasted_s) + timing.for_s
        obstacle = obstacle_to(setup, bench, self.rig)
        route = Route.ACT if setup else Route.LOOK
        if not self._decide_on(need, "waiting in its state", route, price, obstacle):
            return
        if setup:
            self.plan.jobs.append(Job(setup, frozenset(self.rig.devices), need.state))
        else:
            self.plan.reached.append((need, lasted_s))

    def _read(self, errand: Errand, later: Iterator[Errand]) -> None:
        read = self._unserved(errand)
        assert read
        options = ways(read, self.bench, self.prices, self.rig)
        if not (available := [way for way in options if self._is_available(way)]):
            cheapest = min(options, key=lambda way: (bool(way.obstacle), way.price_s))
            what = f"reading {cheapest.channel.name}"
            why = cheapest.obstacle or self._too_dear(what, cheapest.price_s)
            self.plan.decisions.append(self._decision([read], options, None, why))
            self._decline(read, what, cheapest.price_s, cheapest.obstacle)
            return
        way = choose(read, available, self.prices, errand.channel)
        channel = way.channel
        routers = (self.rig.controls[s.control].device for s in (*way.routing, *channel.via))
        needed = frozenset(self.rig.devices if way.setup else (channel.device, *routers))
        is_bare = not (way.setup or channel.via)
        if not all(self._has_room(device, shared=is_bare) for device in needed):
            return
        steps: tuple[Step, ...] = way.setup or (*way.routing, channel)
        self._asked.add((channel.name, read.moment))
        if not read.moment.sample:
            self.plan.decisions.append(self._taking(way, read, options))
        if is_bare and read.moment == ANY_MOMENT and self._room(channel.device) == 1:
            steps = (
                self._batch(channel, errand.chance, later if channel is errand.channel else ()),
            )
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
            if channel.via or may_be_wasted or not (read := self._unserved(errand)):
                continue
            options = ways(read, self.bench, self.prices, self.rig)
            way = next(way for way in options if way.channel is channel)
            decisions.append(self._taking(way, read, options))
            channels.append(channel)
            self._asked.add((channel.name, ANY_MOMENT))
            chance, total_s = chance + errand.chance, total_s + price_s
        return Batch(tuple(channels), 2 * total_s + link_s, tuple(decisions))

    def change(self, change: Do | Repair) -> None:
        if isinstance(change, Repair):
            self.plan.repair = change
            return
        rig, action, state = self.rig, change.action, change.state
        setup = transition(self.bench.commanded, state.settings, rig)
        # Sent even if already in force: it is an action, not a state.
        first, last = action.settings[:-1], action.settings[-1]
        control = rig.controls[last.control]
        # The last command took effect when it was sent, not when it had settled.
        wait = max(0.0, action.duration_s - control.settle_s)
        middle: tuple[Step, ...] = (last, Keep(wait, change.guard))
        settings = setup + action.settings
        if control.max_time_s:
            back = next(setting for setting in state.settings if setting.control == last.control)
            middle = (Keep(action.duration_s, change.guard, (last, back)),)
            settings += (back,)
        undo = transition(after(self.bench.commanded, settings), state.settings, rig)
        price = self.prices.of_settings(settings + undo) + wait
        obstacle = obstacle_to(settings + undo, self.bench, rig)
        if self._decide_on(change, show_settings(action.settings), Route.ACT, price, obstacle):
            steps = (*setup, *first, *middle, *undo)
            self.plan.jobs.append(Job(steps, frozenset(rig.devices), state, change))

    def _decide_on(
        self, need: Reach | Do, what: str, route: Route, price_s: float, obstacle: str | None
    ) -> bool:
        """Record the choice between its one way and descending. True if that way is open."""
        available = not obstacle and price_s <= self.remaining_s
        why = "looking cannot settle it" if isinstance(need, Do) else _AFFORDED[route]
        self.plan.decisions.append(
            Decision(
                claims=(need.claim.unit.name,),
                subject=what,
                route=route if available else Route.DESCEND,
                channel="",
                options=(Option(route, "", price_s, available), _DESCEND),
                remaining_s=self.remaining_s,
                reason=why if available else obstacle or self._too_dear("it", price_s),
            )
        )
        if not available:
            self._decline(
                need, f"doing {what}" if isinstance(need, Do) else what, price_s, obstacle
            )
        return available

    def _jobs(self) -> tuple[Job, ...]:
        return (*self.bench.jobs, *self.plan.jobs)

    def _room(self, device: str) -> int:
        return self.rig.devices[device].reads_at_once

    def _has_room(self, device: str, *, shared: bool) -> bool:
        jobs = [job for job in self._jobs() if device in job.devices]
        room = self._room(device) if shared else 1
        return len(jobs) < room and all(job.shared for job in jobs)

    def _is_available(self, way: Way) -> bool:
        return not way.obstacle and way.price_s <= self.remaining_s

    def _decline(
        self, need: Read | Reach | Do, what: str, price_s: float, obstacle: str | None
    ) -> None:
        why = obstacle or self._too_dear(what, price_s)
        self.plan.declined.append((need, Unavailable(why, not obstacle, isinstance(need, Do))))

    def _too_dear(self, what: str, price_s: float) -> str:
        return f"{what} costs {price_s:.2g} s, and {self.remaining_s:.2g} s were left"

    def _taking(self, way: Way, read: Read, options: list[Way]) -> Decision:
        served = self.agenda.served_by(way.channel, read.state, read.moment)
        available = [option for option in options if self._is_available(option)]
        afforded = _AFFORDED[Route.ACT if way.setup else Route.LOOK]
        reason = afforded + merit(read, way, available, self.prices)
        return self._decision(served or [read], options, way, reason)

    def _decision(
        self, reads: Sequence[Read], options: list[Way], chosen: Way | None, reason: str
    ) -> Decision:
        route = Route.ACT if options[0].setup else Route.LOOK
        priced = (Option(route, w.channel.name, w.price_s, self._is_available(w)) for w in options)
        return Decision(
            claims=tuple({read.claim.unit.name: None for read in reads if read.claim}),
            subject=reads[0].quantity,
            route=route if chosen else Route.DESCEND,
            channel=chosen.channel.name if chosen else "",
            options=(*priced, _DESCEND),
            remaining_s=self.remaining_s,
            reason=reason,
        )
