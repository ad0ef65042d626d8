"""What to do next.

The planner stays in a state while anything waits on it, then moves to the state that has waited
longest. Within a state, devices are read side by side, and one reading serves every claim that
wants it. A `do` or a remedy waits until nothing else does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.needs import Do, Reach, Read, Repair
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import show_settings
from cognizer_ros.planning.agenda import Agenda, Queues
from cognizer_ros.planning.bench import Bench, Job, Keep, Step
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import Way, choose, merit, obstacle_to, ways
from cognizer_ros.planning.transitions import after, transition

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
    if lanes := agenda.most_urgent(stalled=bool(bench.overdue)):
        first, state = lanes[0], bench.state
        if state is not None and (state in first.reads or bench.pausing):
            draft.stay([lane.reads[state] for lane in lanes if state in lane.reads])
        elif first.reads and bench.idle:
            draft.stay([next(iter(first.reads.values()))])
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

    def stay(self, lanes: list[Queues]) -> None:
        """Serve the needs of one state. Claims that count time from reaching it go first."""
        for queues in lanes:
            for need in queues.get((), ()):
                assert isinstance(need, Reach)
                self._reach(need)
        if self.plan.reached:
            return
        for devices, queue in (entry for queues in lanes for entry in queues.items()):
            room = max((self.rig.devices[name].reads_at_once for name in devices), default=0)
            for need in islice(queue, room):
                assert isinstance(need, Read)
                if any(self._has_room(device, shared=True) for device in devices):
                    self._read(need)

    def _reach(self, need: Reach) -> None:
        bench, timing = self.bench, need.claim.timing
        if not all(map(_reads, self._jobs())):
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

    def _read(self, read: Read) -> None:
        # No second channel is asked while one is about to answer the same need.
        if any(job.moment == read.moment and _reads(job) in read.channels for job in self._jobs()):
            return
        options = ways(read, self.bench, self.prices, self.rig)
        if not (available := [way for way in options if self._is_available(way)]):
            cheapest = min(options, key=lambda way: (bool(way.obstacle), way.price_s))
            what = f"reading {cheapest.channel.name}"
            why = cheapest.obstacle or self._too_dear(what, cheapest.price_s)
            self._decide([read], options, None, why)
            self._decline(read, what, cheapest.price_s, cheapest.obstacle)
            return
        way = choose(read, available, self.prices)
        channel = way.channel
        if way.setup:
            job = Job(way.setup, frozenset(self.rig.devices), read.state)
        else:
            routers = (self.rig.controls[s.control].device for s in (*way.routing, *channel.via))
            needed = frozenset((channel.device, *routers))
            steps: tuple[Step, ...] = (*way.routing, channel)
            job = Job(steps, needed, read.state, moment=read.moment, shared=not channel.via)
        if all(self._has_room(device, shared=job.shared) for device in job.devices):
            self.plan.jobs.append(job)
            if not read.moment.sample:
                served = self.agenda.served_by(channel, read.state, read.moment)
                afforded = _AFFORDED[Route.ACT if way.setup else Route.LOOK]
                self._decide(served, options, way, afforded + merit(read, way, available))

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

    def _has_room(self, device: str, *, shared: bool) -> bool:
        jobs = [job for job in self._jobs() if device in job.devices]
        room = self.rig.devices[device].reads_at_once if shared else 1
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

    def _decide(
        self, reads: Sequence[Read], options: list[Way], chosen: Way | None, reason: str
    ) -> None:
        route = Route.ACT if options[0].setup else Route.LOOK
        priced = (Option(route, w.channel.name, w.price_s, self._is_available(w)) for w in options)
        self.plan.decisions.append(
            Decision(
                claims=tuple({read.claim.unit.name: None for read in reads if read.claim}),
                subject=reads[0].quantity,
                route=route if chosen else Route.DESCEND,
                channel=chosen.channel.name if chosen else "",
                options=(*priced, _DESCEND),
                remaining_s=self.remaining_s,
                reason=reason,
            )
        )


def _reads(job: Job) -> Channel | None:
    return step if isinstance(step := job.steps[-1], Channel) else None
