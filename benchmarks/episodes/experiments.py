"""The three experiments. Each is made of lines, which are independent of one another."""

from collections import Counter

from episodes.board import BOARD, LARGE_BOARD
from episodes.harness import HARNESS
from episodes.playing import play
from episodes.price import analysed
from episodes.regulator import OBJECTIVE_ONLY, REPAIR
from episodes.rover import ROVER
from episodes.scenario import draw, draw_broken, draw_healthy, fault_mix
from episodes.scoring import score
from episodes.variants import FLOOR, FULL

SCENARIOS = {each.name: each for each in (OBJECTIVE_ONLY, REPAIR, HARNESS, ROVER, BOARD)}
TO_LEARN = SCENARIOS | {LARGE_BOARD.name: LARGE_BOARD}
LINE, ATTEMPTS, WINDOW, UNITS_PER_PRICE = 25, 50, 10, 5
MEASURED, ENTAILED, OPEN = "measured", "entailed", "open"


def comparison(name, seed, variant, lying):
    scenario = SCENARIOS[name]
    mix = fault_mix(scenario, seed)
    episodes = (draw(scenario, f"{seed}/{n}", mix, lying=lying) for n in range(LINE))
    return [score(*played) for played in play(episodes, variant)]


def learning(name, seed, variant, attempts=range(2 * ATTEMPTS)):
    """Every unit is broken, and the mix of faults changes halfway."""
    scenario = TO_LEARN[name]
    episodes = (
        draw_broken(scenario, f"{seed}/{n}", fault_mix(scenario, seed, changed=n >= ATTEMPTS))
        for n in attempts
    )
    return [score(*played) for played in play(episodes, variant)]


def floor(name, seed):
    """Of the last attempts before the change."""
    return learning(name, seed, FLOOR, range(ATTEMPTS - WINDOW, ATTEMPTS))


def fresh_start(name, seed):
    """The attempts after the change, on a store that has nothing to unlearn."""
    return learning(name, seed, FULL, range(ATTEMPTS, 2 * ATTEMPTS))


def pricing(round_trip_s, seed, variant):
    """How the claims of good units were settled."""
    scenario = analysed(round_trip_s)
    episodes = (draw_healthy(scenario, f"{seed}/{n}") for n in range(UNITS_PER_PRICE))
    claims = (c for _, report in play(episodes, variant) for c in report.claims if not c.parent)
    return Counter(map(_settled_by, claims))


def _settled_by(claim):
    if not claim.status.is_settled:
        return OPEN
    return ENTAILED if claim.argued else MEASURED
