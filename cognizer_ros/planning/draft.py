"""A plan in the making, and what its parts have in common."""

from dataclasses import dataclass, field

from cognizer_ros.core.needs import Do, Enter, Reach, Repair
from cognizer_ros.core.outcome import Unavailable
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.core.rig import Rig
from cognizer_ros.planning.agenda import Agenda, Waiting
from cognizer_ros.planning.bench import Bench, Job
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import Way

DESCEND = Option(Route.DESCEND, "", None, available=True)
AFFORDED = {
    Route.LOOK: "a look can be afforded",
    Route.ACT: "the bench is in another state, and changing that can be afforded",
}


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    declined: list[tuple[Waiting | Enter, Unavailable]] = field(default_factory=list)
    reached: list[Reach | Enter] = field(default_factory=list)
    """Those whose state the bench is in."""
    repair: Repair | None = None
    decisions: list[Decision] = field(default_factory=list)


@dataclass
class Draft:
    agenda: Agenda
    bench: Bench
    prices: Prices
    remaining_s: float
    rig: Rig
    plan: Plan = field(default_factory=Plan)

    def decide_on(
        self,
        need: Reach | Enter | Do | Repair,
        what: str,
        route: Route,
        price_s: float,
        obstacle: str | None,
    ) -> bool:
        """Record the choice between its one way and descending. True if that way is open."""
        available = not obstacle and price_s <= self.remaining_s
        why = AFFORDED[route] if isinstance(need, Reach | Enter) else "looking cannot settle it"
        self.plan.decisions.append(
            Decision(
                claims=(need.claim.unit.name,) if need.claim else (),
                subject=what,
                route=route if available else Route.DESCEND,
                channel="",
                options=(Option(route, "", price_s, available), DESCEND),
                remaining_s=self.remaining_s,
                reason=why if available else obstacle or self.too_dear("it", price_s),
            )
        )
        if not available:
            self.decline(need, f"doing {what}" if isinstance(need, Do) else what, price_s, obstacle)
        return available

    def jobs(self) -> tuple[Job, ...]:
        return (*self.bench.jobs, *self.plan.jobs)

    def room(self, device: str) -> int:
        return self.rig.devices[device].reads_at_once

    def has_room(self, device: str, *, shared: bool) -> bool:
        jobs = [job for job in self.jobs() if device in job.devices]
        room = self.room(device) if shared else 1
        return len(jobs) < room and all(job.shared for job in jobs)

    def is_available(self, way: Way) -> bool:
        return not way.obstacle and way.price_s <= self.remaining_s

    def decline(
        self, need: Waiting | Enter, what: str, price_s: float, obstacle: str | None
    ) -> None:
        why = obstacle or self.too_dear(what, price_s)
        self.plan.declined.append((need, Unavailable(why, not obstacle, isinstance(need, Do))))

    def too_dear(self, what: str, price_s: float) -> str:
        return f"{what} costs {price_s:.2g} s, and {self.remaining_s:.2g} s were left"
