"""What to do next.

The planner stays in a state while anything waits on it, then moves to the state that has waited
longest. Within a state, devices are read side by side, and one reading serves every claim that
wants it. A `do` or a remedy waits until nothing else does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.needs import Do, Read, Repair
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import show_settings
from cognizer_ros.planning.agenda import Agenda, Queues
from cognizer_ros.planning.bench import Bench, Job, Step, Wait
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import Way, choose, obstacle_to, ways
from cognizer_ros.planning.transitions import after, transition

_DESCEND = Option(Route.DESCEND, "", None, available=True)


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    declined: list[tuple[Read | Do, Unavailable]] = field(default_factory=list)
    repair: Repair | None = None
    decisions: list[Decision] = field(default_factory=list)


Planner = Callable[[Agenda, Bench, Prices, float, Rig], Plan]


def plan(agenda: Agenda, bench: Bench, prices: Prices, remaining_s: float, rig: Rig) -> Plan:
    """Changes none of its arguments. Call it again whenever one of them has changed."""
    draft = _Draft(agenda, bench, prices, remaining_s, rig)
    if lane := agenda.most_urgent():
        if bench.state is not None and bench.state in lane.reads:
            draft.read(lane.reads[bench.state])
        elif lane.reads and not bench.busy:
            draft.read(next(iter(lane.reads.values())))
        elif not bench.busy:
            draft.change(min(lane.changes, key=lambda change: change.claim.key))
    return draft.plan


@dataclass
class _Draft:
    agenda: Agenda
    bench: Bench
    prices: Prices
    remaining_s: float
    rig: Rig
    plan: Plan = field(default_factory=Plan)

    def read(self, queues: Queues) -> None:
        busy = set(self.bench.busy)
        for devices, queue in queues.items():
            if busy.issuperset(devices):
                continue
            read = next(iter(queue))
            if any((device, read.quantity) in self._reading() for device in devices):
                continue
            options = ways(read, self.bench, self.prices, self.rig)
            if not (available := [way for way in options if self._is_available(way)]):
                self._decide([read], options, None)
                cheapest = min(options, key=lambda way: (bool(way.obstacle), way.price_s))
                what = f"reading {cheapest.channel.name}"
                self._decline(read, what, cheapest.price_s, cheapest.obstacle)
                continue
            way = choose(read, available, self.prices)
            if way.setup:
                job = Job(way.setup, frozenset(self.rig.devices), read.state)
            else:
                routers = (
                    self.rig.controls[s.control].device for s in (*way.routing, *way.channel.via)
                )
                needed = frozenset((way.channel.device, *routers))
                job = Job((*way.routing, way.channel), needed, read.state)
            if busy.isdisjoint(job.devices):
                busy |= job.devices
                self.plan.jobs.append(job)
                self._decide(self.agenda.served_by(way.channel, read.state), options, way)

    def change(self, change: Do | Repair) -> None:
        if isinstance(change, Repair):
            self.plan.repair = change
            return
        rig, action, state = self.rig, change.action, change.state
        setup = transition(self.bench.commanded, state.settings, rig)
        # Sent even if already in force: it is an action, not a state.
        acting = after(self.bench.commanded, setup + action.settings)
        undo = transition(acting, state.settings, rig)
        # The last command took effect when it was sent, not when it had settled.
        wait = max(0.0, action.duration_s - rig.controls[action.settings[-1].control].settle_s)
        settings = setup + action.settings + undo
        price = self.prices.of_settings(settings) + wait
        obstacle = obstacle_to(settings, self.bench, rig)
        available = not obstacle and price <= self.remaining_s
        what = show_settings(action.settings)
        self.plan.decisions.append(
            Decision(
                claims=(change.claim.unit.name,),
                subject=what,
                route=Route.ACT if available else Route.DESCEND,
                channel="",
                options=(Option(Route.ACT, "", price, available), _DESCEND),
                remaining_s=self.remaining_s,
            )
        )
        if available:
            steps: tuple[Step, ...] = (*setup, *action.settings, Wait(wait), *undo)
            self.plan.jobs.append(Job(steps, frozenset(rig.devices), state, change))
        else:
            self._decline(change, f"doing {what}", price, obstacle)

    def _reading(self) -> set[tuple[str, str]]:
        """Channels that are about to answer, so that no second one is asked for the same need."""
        steps = (job.steps[-1] for job in (*self.bench.jobs, *self.plan.jobs))
        return {(step.device, step.quantity) for step in steps if isinstance(step, Channel)}

    def _is_available(self, way: Way) -> bool:
        return not way.obstacle and way.price_s <= self.remaining_s

    def _decline(self, need: Read | Do, what: str, price_s: float, obstacle: str | None) -> None:
        too_dear = f"{what} costs {price_s:.2g} s, and {self.remaining_s:.2g} s were left"
        reason = Unavailable(obstacle or too_dear, not obstacle, final=isinstance(need, Do))
        self.plan.declined.append((need, reason))

    def _decide(self, reads: Sequence[Read], options: list[Way], chosen: Way | None) -> None:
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
            )
        )
