"""Seeded random rigs, worlds and tasks on virtual time."""

import json
import random

import pytest
from faults.cases import Case, amount
from worlds import world_of

from cognizer_ros.core.needs import Read
from cognizer_ros.planning.agenda import Agenda
from cognizer_ros.planning.experience import Experience
from cognizer_ros.planning.plan import plan
from cognizer_ros.runtime.protocol import Cancel

SEEDS = range(600)


def troubled_run(seed):
    """A tight budget, broken channels, lost calls and a cancel, each some of the time."""
    episode = Case(seed)
    rng = episode.random
    world = world_of(episode, broken={channel for channel in episode.error if rng.random() < 0.05})
    budget_s = rng.choice([60, 60, 60, 2, 0.7, 0.1])
    if rng.random() < 0.1:
        world.bench.at(rng.uniform(0.01, 2), Cancel)
    if rng.random() < 0.1:
        world.bench.at(rng.uniform(0.01, 2), lambda: world.bench.station.revoke(["d0"]))
    if rng.random() < 0.2:
        world.bench.delay = lambda call: (
            None if call.sent_at > 0.1 and rng.random() < 0.03 else rng.uniform(0, 0.003)
        )
    options = {"repair": rng.random() < 0.5, "settle_all": rng.random() < 0.5}
    if rng.random() < 0.3:
        world.experience = misleading(episode)
    return episode, world, budget_s, world.run(episode.task(budget_s), **options)


def misleading(episode):
    """What runs on other boards, with other latencies, left behind."""
    rng, other = episode.random, world_of(episode, experience=Experience())
    for _ in range(3):
        other.truth = lambda world: {quantity: rng.uniform(-9, 9) for quantity in episode.weights}
        other.latency = {channel: rng.choice([0.001, 0.5]) for channel in episode.latency}
        other.run(episode.task(60))
    return other.experience


@pytest.fixture(scope="module")
def runs():
    return {seed: troubled_run(seed) for seed in SEEDS}


def having(runs, verdict):
    found = {seed: run for seed, run in runs.items() if run[3]["verdict"] == verdict}
    assert len(found) > len(SEEDS) / 10
    return found.items()


def test_never_verified_when_the_world_violates_the_objective(runs):
    for seed, (episode, _, _, result) in having(runs, "verified"):
        assert episode.satisfied(result["repairs"]), seed
    assert any(result["repaired"] for _, (*_, result) in having(runs, "verified"))


def test_never_refuted_when_the_world_satisfies_it(runs):
    for seed, (episode, *_) in having(runs, "refuted"):
        assert not episode.satisfied(), seed


def test_always_ends_within_budget_and_safe(runs):
    for seed, (_, world, budget_s, result) in runs.items():
        assert result["spent_s"] <= budget_s, seed
        assert result["safe"] and world.is_safe(), seed


def test_every_reading_was_taken_in_the_state_that_it_is_filed_under(runs):
    for seed, (episode, _, _, result) in runs.items():
        for reading in result["evidence"]:
            settings = {control: amount(text) for control, text in reading["commanded"].items()}
            true = episode.truth(settings)[reading["quantity"]]
            assert reading["low"] <= true <= reading["high"], seed


def erratic(rng):
    """A planner that takes any waiting read, on any of its channels, with no thought for cost."""

    def planner(agenda, bench, prices, remaining_s, rig):
        reads = [need for need in agenda.everything() if isinstance(need, Read)]
        if not reads:
            return plan(agenda, bench, prices, remaining_s, rig)
        read, only = rng.choice(reads), Agenda(rig, prices, agenda.odds, settle_all=True)
        if not bench.jobs:
            channels = read.channels if read.best else (rng.choice(read.channels),)
            only.add(Read(read.claim, read.state, channels, read.best, moment=read.moment))
        return plan(only, bench, prices, remaining_s, rig)

    return planner


@pytest.mark.parametrize("order", ["written", "any"])
@pytest.mark.parametrize("repair", [False, True])
def test_with_all_and_ample_budget_every_schedule_gives_the_same_verdicts(repair, order):
    reordered = 0
    for seed in SEEDS[:120]:
        episode, answers, orders = Case(seed), [], set()
        task = json.dumps(json.loads(episode.task(90_000)) | {"order": order})
        for planner in (plan, erratic(random.Random(1)), erratic(random.Random(2))):
            world = world_of(episode)
            result = world.run(task, planner=planner, settle_all=True, repair=repair)
            claims = {c["name"]: c["status"] for c in result["claims"] if not c["parent"]}
            answers.append((result["verdict"], claims, sorted(result.causes)))
            orders.add(str(world.reads))
        assert answers[0] == answers[1] == answers[2], seed
        reordered += len(orders) > 1
    assert reordered > 60
