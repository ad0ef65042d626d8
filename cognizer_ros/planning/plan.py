"""What to do next.

The itinerary picks the state. Within it, devices are read side by side, each in the order of what
is likeliest to end the run per second, and one reading serves every claim that wants it. A `do` or
a remedy waits until nothing else does.
"""

from collections.abc import Callable

from cognizer_ros.core.needs import Do, Reach, Repair
from cognizer_ros.core.report import Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import show_settings
from cognizer_ros.planning.agenda import Agenda
from cognizer_ros.planning.bench import Bench, Job, Keep, Step
from cognizer_ros.planning.draft import Plan
from cognizer_ros.planning.itinerary import Itinerary
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.reading import ReadingDraft
from cognizer_ros.planning.routes import obstacle_to
from cognizer_ros.planning.stop import Stop
from cognizer_ros.planning.transitions import after, transition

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
        lasted_s = 0.0 if setup else bench.settled_with_s - self.remaining_s
        price = self.prices.of_settings(setup) + max(0.0, timing.hold_s - lasted_s) + timing.for_s
        obstacle = obstacle_to(setup, bench, self.rig)
        route = Route.ACT if setup else Route.LOOK
        if not self.decide_on(need, "waiting in its state", route, price, obstacle):
            return
        if setup:
            self.plan.jobs.append(Job(setup, frozenset(self.rig.devices), need.state))
        else:
            self.plan.reached.append((need, lasted_s))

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
        if self.decide_on(change, show_settings(action.settings), Route.ACT, price, obstacle):
            steps = (*setup, *first, *middle, *undo)
            self.plan.jobs.append(Job(steps, frozenset(rig.devices), state, change))
