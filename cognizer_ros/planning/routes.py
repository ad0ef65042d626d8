"""The priced ways to meet one read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.needs import Read
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, State
from cognizer_ros.planning.bench import Bench
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.transitions import Commanded, after, transition


@dataclass(frozen=True)
class Way:
    channel: Channel
    setup: Settings
    """What puts the bench in the state. Empty when looking is enough."""
    routing: Settings
    price_s: float
    obstacle: str | None
    """Why it cannot be taken at any price."""


def ways(read: Read, bench: Bench, prices: Prices, rig: Rig) -> list[Way]:
    setup = transition(bench.commanded, read.state.settings, rig)
    commanded = after(bench.commanded, setup) if setup else bench.commanded
    found = []
    for channel in read.channels:
        routing = transition(commanded, channel.via, rig)
        price = prices.of_settings(setup + routing) + prices.of_read(channel)
        obstacle = bench.lost.get(channel.device) or obstacle_to(setup + routing, bench, rig)
        found.append(Way(channel, setup, routing, price, obstacle))
    return found


def obstacle_to(steps: Settings, bench: Bench, rig: Rig) -> str | None:
    for step in steps:
        if reason := bench.lost.get(rig.controls[step.control].device):
            return reason
    interlock = rig.forbids(bench.commanded, steps) if steps else None
    return interlock and f"interlock '{interlock}' forbids it"


def choose(read: Read, available: Sequence[Way], prices: Prices) -> Way:
    if read.best:
        return available[0]
    # Precision is rarely quicker, so a guess at its price does not undercut a coarser channel.
    coarsest = max(way.channel.coarseness() for way in available)
    return min(
        available,
        key=lambda way: (
            prices.is_guess(way.channel) and way.channel.coarseness() < coarsest,
            way.price_s,
        ),
    )


def merit(read: Read, chosen: Way, available: Sequence[Way]) -> str:
    """Why `choose` took it, as the end of a sentence."""
    if read.confirming:
        return "; a failure is confirmed on the most accurate channel"
    if len(available) == 1:
        return ""
    if read.best:
        return "; it is the most accurate channel"
    if chosen.price_s > min(way.price_s for way in available):
        return "; the price of the finer channel is only a guess"
    return "; it is the cheapest channel"


def quote(
    reads: Iterable[Read], prices: Prices, rig: Rig, start: Commanded | None = None
) -> float | None:
    """What these reads would cost state by state, from `start` or an untouched bench."""
    commanded = start or {}
    total = None
    by_state: dict[State, dict[str, Read]] = {}
    for read in reads:
        by_state.setdefault(read.state, {})[read.quantity] = read
    for read in (read for shared in by_state.values() for read in shared.values()):
        options = ways(read, Bench(dict(commanded)), prices, rig)
        if not (possible := [way for way in options if not way.obstacle]):
            return None
        way = choose(read, possible, prices)
        commanded = after(commanded, way.setup + way.routing)
        total = (total or 0.0) + way.price_s
    return total
