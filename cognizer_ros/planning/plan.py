"""What to do next.

The written order picks the state or, under `order: any`, the itinerary does. Within a state,
devices are read side by side, each in the order of what is likeliest to end the run per second, and
one reading serves every claim that wants it. A `do` or a remedy waits until nothing else does.
"""

from collections.abc import Callable

from cognizer_ros.core.needs import Do, Enter, Reach, Repair
from cognizer_ros.core.report import Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import show_settings
from cognizer_ros.planning.actions import action_steps
from cognizer_ros.planning.agenda import Agenda
from cognizer_ros.planning.bench import Bench, Job
from cognizer_ros.planning.draft import Draft, Plan
from cognizer_ros.planning.itinerary import Itinerary
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.reading import ReadingDraft
from cognizer_ros.planning.routes import obstacle_to
from cognizer_ros.planning.stop import Stop
from cognizer_ros.planning.transitions import transition

Planner = Callable[[Agenda, Bench, Prices, float, Rig], Plan]


def plan(agenda: Agenda, bench: Bench, prices: Prices, remaining_s: float, rig: Rig) -> Plan:
    """Changes none of its arguments. Call it again whenever one of them has changed."""
    draft = _Draft(agenda, bench, prices, remaining_s, rig)
    if not (lanes := agenda.most_urgent(stalled=bool(bench.overdue))):
        return draft.plan
    first, state = lanes[0], bench.state
    itinerary = Itinerary(first, bench.commanded, prices, rig)
    if state is not None and (state in first.stops or bench.pausing):
        # Readings count only once the settings have been read back, in the same visit.
        reads_back = rig.reads_back and any(
            rig.controls[s.control].read_back for s in state.settings
        )
        may_leave = bench.has_read_here and not bench.pausing and not reads_back
        if not (may_leave and (detour := itinerary.detour(state))):
            draft.stay([lane.stops[state] for lane in lanes if state in lane.stops])
        elif bench.idle:
            draft.stay([first.stops[detour]])
    elif first.stops and bench.idle:
        draft.stay([first.stops[itinerary.next_state()]])
    elif bench.idle:
        draft.change(min(first.changes, key=lambda change: change.claim.key))
    return draft.plan


def plan_visit(
    need: Enter, agenda: Agenda, bench: Bench, prices: Prices, remaining_s: float, rig: Rig
) -> Plan:
    """Plan the way into the next visit of a run that keeps the written order."""
    draft = Draft(agenda, bench, prices, remaining_s, rig)
    left = bench.state.settings if bench.state else ()
    if not (setup := transition(bench.commanded, need.state.settings, rig, left)):
        return Plan(reached=[need])
    price, obstacle = prices.of_settings(setup), obstacle_to(setup, bench, rig)
    if draft.decide_on(need, "entering its state", Route.ACT, price, obstacle):
        draft.plan.jobs.append(Job(setup, frozenset(rig.devices), need.state, enter=need))
    return draft.plan


class _Draft(ReadingDraft):
    def stay(self, stops: list[Stop]) -> None:
        """Serve the needs of one state. Claims that count time from reaching it go first."""
        for stop in stops:
            for need in stop.reaches:
                self._reach(need)
        if not self.plan.reached:
            self.serve(stops)

    def _reach(self, need: Reach) -> None:
        bench, timing = self.bench, need.claim.timing
        if not all(job.channels for job in self.jobs()):
            return  # the state is still being set
        setup = transition(bench.commanded, need.state.settings, self.rig)
        lasted_s = 0.0 if setup else bench.now_s - bench.settled_s
        price = self.prices.of_settings(setup) + max(0.0, timing.hold_s - lasted_s) + timing.for_s
        obstacle = obstacle_to(setup, bench, self.rig)
        route = Route.ACT if setup else Route.LOOK
        if not self.decide_on(need, "waiting in its state", route, price, obstacle):
            return
        if setup:
            self.plan.jobs.append(Job(setup, frozenset(self.rig.devices), need.state))
        else:
            self.plan.reached.append(need)

    def _hand_over(self, repair: Repair) -> None:
        """Nobody is asked to touch the bench until it is safe, and has settled."""
        rig, commanded = self.rig, self.bench.commanded
        order = (*(s.control for s in (self.bench.state or repair.safe).settings), *commanded)
        safing = transition(commanded, rig.safe(dict.fromkeys(order)), rig)
        price = self.prices.of_settings(safing) + self.prices.of_handwork(repair.claim.unit.ask)
        obstacle = obstacle_to(safing, self.bench, rig)
        if self.decide_on(repair, repair.claim.unit.ask, Route.ACT, price, obstacle):
            self.plan.jobs.append(Job((*safing, repair), frozenset(rig.devices), repair.safe))

    def change(self, change: Do | Repair) -> None:
        if isinstance(change, Repair):
            if change.claim.unit.ask:
                self._hand_over(change)
            else:
                self.plan.repair = change
            return
        rig, action = self.rig, change.action
        steps, settings, unsettled_s = action_steps(
            self.bench.commanded, change.state, action, change.guard, rig
        )
        price = max(0.0, self.prices.of_settings(settings) - unsettled_s) + action.duration_s
        obstacle = obstacle_to(settings, self.bench, rig)
        if self.decide_on(change, show_settings(action.settings), Route.ACT, price, obstacle):
            self.plan.jobs.append(Job(steps, frozenset(rig.devices), change.state, change))
