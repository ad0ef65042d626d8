"""A quick slice of `benchmarks/results.py`, and that each variant lacks what it is said to."""

from dataclasses import replace

import pytest
from episodes import experiments
from episodes.estimates import share
from episodes.experiments import ENTAILED, MEASURED, OPEN, SCENARIOS
from episodes.playing import play
from episodes.scenario import Episode
from episodes.scoring import score
from episodes.variants import FULL, NO_MEMORY


def unit(name, faults, **keys):
    scenario = SCENARIOS[name]
    return Episode(scenario, "seed", scenario.nominal, faults, **keys)


def scored(episode, variant=FULL):
    return score(*next(play([episode], variant)))


def test_no_verdict_is_wrong_with_honest_instruments_and_most_causes_are_right():
    scores = [s for name in SCENARIOS for s in experiments.comparison(name, 0, FULL, lying=False)]
    assert {s.verdict for s in scores} == {"verified", "refuted", "inconclusive"}
    assert not any(s.is_wrong for s in scores)
    assert share([scores], lambda s: s.is_right_cause, lambda s: s.is_single_fault).value > 0.9


NO_RIPPLE_READING = unit("board", {"rail0 capacitor": 0.1}, dead="scope.rail0_ripple")


@pytest.mark.parametrize(
    ("variant", "episode", "verdict"),
    [
        ("proposer fills gaps", NO_RIPPLE_READING, "inconclusive"),
        ("blended confidence, 0.65", NO_RIPPLE_READING, "inconclusive"),
        ("no whole-answer check", unit("harness", {"socket": 0.5}), "refuted"),
        ("no parent re-check", unit("repair", {"lossy lead": 3, "no heat sink": 48}), "refuted"),
    ],
)
def test_without_a_mechanism_a_broken_unit_is_verified(variant, episode, verdict):
    weakened, full = scored(episode, variant), scored(episode)
    assert (weakened.verdict, weakened.is_wrong) == ("verified", True)
    assert (full.verdict, full.is_wrong) == (verdict, False)


@pytest.mark.parametrize("variant", ["fixed decomposition", "no pattern library"])
def test_without_a_growing_tree_a_deep_cause_is_missed(variant):
    episode = unit("regulator", {"lossy lead": 3})
    assert scored(episode).is_right_cause and not scored(episode, variant).is_right_cause


def test_only_memory_makes_the_same_diagnosis_cheaper():
    episode = unit("board", {"rail3 capacitor": 0.45})
    episodes = [replace(episode, seed=f"{n}") for n in range(6)]
    learned, fresh = ([*play(episodes, variant)][-1][1] for variant in (FULL, NO_MEMORY))
    assert learned.causes[0].claim == fresh.causes[0].claim
    assert learned.spent_s < 0.7 * fresh.spent_s


def test_an_instrument_that_breaks_its_accuracy_can_cause_a_wrong_verdict():
    episode = unit("rover", {}, liar="lidar.position")
    assert any(scored(replace(episode, seed=f"{n}")).is_wrong for n in range(6))


def test_argument_takes_over_only_where_measuring_cannot_be_afforded():
    assert {*experiments.pricing(0.1, 0, FULL)} == {MEASURED}
    assert {*experiments.pricing(40, 0, FULL)} == {ENTAILED, OPEN}
