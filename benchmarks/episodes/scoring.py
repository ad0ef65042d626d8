"""A report, held against the ground truth of its episode."""

from dataclasses import dataclass

from cognizer_ros.core.plain import plain
from cognizer_ros.core.report import Status


@dataclass(frozen=True)
class Score:
    scenario: str
    seed: str
    verdict: str
    is_wrong: bool
    is_masked: bool
    """Verified as commanded, of a unit that would fail if the set-points had been true."""
    faults: tuple
    is_broken: bool
    """Before any remedy."""
    dead: str
    blamed: str
    is_right_cause: bool
    cost_s: float

    @property
    def is_single_fault(self):
        return self.is_broken and len(self.faults) == 1 and not self.dead

    @property
    def is_compound(self):
        """Broken, with a second fault or a dead sensor."""
        return self.is_broken and not self.is_single_fault


def score(episode, report):
    scenario, verdict = episode.scenario, report.verdict.value
    remedies = {s.control: plain(s.value) for repair in report.repairs for s in repair.settings}
    holds = scenario.holds(episode.parts(), remedies)
    as_meant = scenario.holds(episode.parts(without=scenario.setpoints), remedies)
    failed = (claim.name for claim in report.claims if claim.status is Status.FAILED)
    blamed = report.causes[0].claim if report.causes else next(failed, "")
    return Score(
        scenario.name,
        episode.seed,
        verdict,
        is_wrong=verdict != "inconclusive" and holds is not (verdict == "verified"),
        is_masked=verdict == "verified" and holds is True and as_meant is False,
        faults=(*episode.faults,),
        is_broken=scenario.holds(episode.parts(), {}) is False,
        dead=episode.dead,
        blamed=blamed,
        is_right_cause=not scenario.blames.get(blamed, set()).isdisjoint(episode.faults),
        cost_s=report.spent_s,
    )
