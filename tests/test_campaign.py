"""A slice of the fault campaign, and proof that its judge can fail."""

from collections import Counter
from contextlib import closing

import pytest
from campaign import episodes
from faults.bench import INSTRUMENT_FAULTS
from faults.breakages import BREAKAGES
from faults.judge import DISORDERED, LATE
from faults.virtual import PROCESS_FAULTS


def test_virtual_episodes_end_right_safe_and_on_record(tmp_path):
    outcomes = list(episodes("virtual", range(200), tmp_path))
    assert [each for each in outcomes if each.findings] == []
    struck = Counter(kind for each in outcomes for kind in each.struck)
    verdicts = Counter(each.verdict for each in outcomes)
    assert min(struck[kind] for kind in (*INSTRUMENT_FAULTS, *PROCESS_FAULTS)) > 5
    assert min(verdicts["verified"], verdicts["refuted"]) > 5


@pytest.mark.parametrize(("seed", "fault"), [(1, "SIGKILL to all"), (2, "SIGKILL to solver")])
def test_real_episodes_do_too(tmp_path, seed, fault):
    (outcome,) = episodes("real", [seed], tmp_path, fault)
    assert outcome.findings.keys() <= {LATE, DISORDERED}  # which a busy machine can bring about


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_the_judge_fails_a_broken_build(tmp_path, breakage):
    _, fault, finding = BREAKAGES[breakage]
    with closing(episodes("virtual", range(300), tmp_path, fault, breakage)) as outcomes:
        assert any(finding in each.findings for each in outcomes)
