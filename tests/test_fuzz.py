"""No damage to its input crashes a parser, or makes it misread."""

import random

import pytest
from fuzz_targets import TARGETS, damaged


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_rightly_or_refused(name):
    (parse, seeds), rng = TARGETS[name], random.Random(name)
    rounds, accepted = 300 if name == "translations" else 1500, 0
    for _ in range(rounds):
        accepted += parse(damaged(rng.choice(seeds), seeds, rng))
    assert rounds / 50 < accepted < rounds
