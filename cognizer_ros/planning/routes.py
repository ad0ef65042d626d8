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
        routing = transition(commanded, rig.route(channel), rig)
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


def shortlist(read: Read, prices: Prices) -> list[tuple[Channel, float]]:
    """The channels that can decide, with their prices once in the state; the one to try first."""
    channels = read.channels[:1] if read.best else _able(read) or read.channels
    priced = [
        (c, prices.of_read(c) + (prices.of_settings(c.via) if c.via else 0)) for c in channels
    ]
    if len(priced) > 1:
        # Precision is rarely quicker, so a guess at its price does not undercut a coarser channel.
        coarsest = max(channel.coarseness() for channel in channels)
        priced.sort(key=lambda p: (prices.is_guess(p[0]) and p[0].coarseness() < coarsest, p[1]))
    return priced


def _able(read: Read) -> Sequence[Channel]:
    """A reading that is wider than its claim's band cannot pass, and a failure needs the finest."""
    if len(read.channels) == 1 or not read.claim:
        return read.channels
    bounds = read.claim.unit.check.bounds(read.known)
    limits = {is_upper: at for name, is_upper, at in bounds if name == read.quantity}
    if len(limits) < 2:
        return read.channels
    centre, half = (limits[True] + limits[False]) / 2, (limits[True] - limits[False]) / 2
    return [channel for channel in read.channels if channel.coarseness(centre) < half]


def choose(read: Read, available: Sequence[Way], prices: Prices, assigned: Channel | None) -> Way:
    if len(available) == 1 or read.best:
        return available[0]
    liked = (assigned, *(channel for channel, _ in shortlist(read, prices)))
    preferred = (way for channel in liked for way in available if way.channel is channel)
    return next(preferred, None) or min(available, key=lambda way: way.price_s)


def merit(read: Read, chosen: Way, available: Sequence[Way], prices: Prices) -> str:
    """Why `choose` took it, as the end of a sentence."""
    if read.confirming:
        return "; a failure is confirmed on the most accurate channel"
    if len(available) == 1:
        return ""
    if read.best:
        return "; it is the most accurate channel"
    if chosen.price_s > (cheapest := min(available, key=lambda way: way.price_s)).price_s:
        if cheapest.channel not in _able(read):
            return f"; {cheapest.channel.name} is too coarse to decide"
        if prices.is_guess(cheapest.channel):
            return f"; the price of {cheapest.channel.name} is only a guess"
        return "; it is being read anyway, or its device is free sooner"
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
        way = choose(read, possible, prices, None)
        commanded = after(commanded, way.setup + way.routing)
        total = (total or 0.0) + way.price_s
    return total
