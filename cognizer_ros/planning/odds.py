"""How likely a read is to end the run, from how its claim fared before."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cognizer_ros.core.checks.parts import Part
from cognizer_ros.core.evidence import READ_BACK
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.needs import Read
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome
from cognizer_ros.core.settings import State
from cognizer_ros.core.weighing import Weighing
from cognizer_ros.planning.experience import ClaimLesson, Experience, case_of, split_case
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.suspicion import Suspicion

_OF_A_TASK, _OF_A_CLAIM = 0.3, 0.1
"""With no history: the chance that a task is refuted, and the most that one claim gets of that."""
_SUREST = 0.99
_MISSES_KEPT = 8
"""Of one run, so that a long sweep does not swell the store."""
_LEAST_S = 1e-6


class Chance(NamedTuple):
    per_second: float
    is_learned: bool = False
    may_be_moot: bool = False
    """An answer that is due before it may make it needless."""


_NONE = Chance(0.0)


class _Trial(NamedTuple):
    """Settling one part, by its reads in the best order."""

    failing: float
    seconds: float
    leaves: list[Part]


class Odds:
    def __init__(self, inquiry: Inquiry, prices: Prices, experience: Experience) -> None:
        self._inquiry, self._prices, self._experience = inquiry, prices, experience
        points = sum(len(claim.points) for claim in inquiry.objective)
        self._prior = min(_OF_A_CLAIM, _OF_A_TASK / max(1, points))
        self._latest: tuple[object, dict[str, Chance]] = (None, {})
        self.suspicion = Suspicion(experience)

    def of_claim(self, claim: Obligation | None, state: State) -> float:
        if not claim or not self._may_end_it(claim):
            return 0.0
        return max(self._failing(claim, leaf, state) for leaf in claim.unit.shape.leaves())

    def of_read(self, read: Read, price_s: float) -> Chance:
        if not (claim := read.claim) or not self._may_end_it(claim):
            return _NONE
        if read.moment.watched or read.moment == READ_BACK:  # these go in turn, not by promise
            return _NONE
        unit, experience = claim.unit, self._experience
        is_learned = unit.name in experience.failures or unit.name == experience.explored
        if len(unit.quantities) == 1:
            is_learned |= self.suspicion.is_unseen_suspect(read.quantity)
            failing = self._failing(claim, unit.shape, read.state)
            # Or what early stops have left unread would look cheap, and go ahead of the suspects.
            typical_s = min(map(self._prices.typical_s, read.channels))
            return Chance(failing / max(price_s, typical_s, _LEAST_S), is_learned)
        if self._latest[0] is not read.known:  # the reads that are wanted together share it
            self._latest = read.known, dict(self._of_quantities(claim, read, is_learned))
        return self._latest[1].get(read.quantity) or max(self._latest[1].values(), default=_NONE)

    def lesson(self, settled: Sequence[tuple[Obligation, Outcome]]) -> ClaimLesson:
        suspects, objective = self._experience.failures, self._inquiry.objective
        cases: dict[str, dict[str, bool]] = {}
        for claim, outcome in settled:
            name = claim.unit.name
            if outcome.failed or name in suspects or claim.unit.shape.parts:
                for case, failed in self._cases(claim, outcome):
                    if failed or case in suspects.get(name, ()):
                        seen = cases.setdefault(name, {})
                        seen[case] = failed or seen.get(case, False)
        gone = sorted(suspects.keys() - {claim.unit.name for claim in objective})
        failures = {case for seen in cases.values() for case in seen if seen[case]}
        return {
            "checked": len(settled) / max(1, len(objective)),
            "cases": cases,
            "gone": gone,
            "missed": [*dict.fromkeys(islice(self._missed(settled, failures), _MISSES_KEPT))],
        }

    def _may_end_it(self, claim: Obligation) -> bool:
        return claim.parent is None and not claim.argued and not self._inquiry.policy.settle_all

    def _failing(self, claim: Obligation, leaf: Part, state: State) -> float:
        if claim.unit.name == self._experience.explored:
            return _SUREST
        runs = self._experience.runs
        if len(quantities := claim.unit.quantities) == 1:
            count = self.suspicion.failures(quantities[0], state, self._prior)
            return min(_SUREST, count / (runs + 1))
        cases = self._experience.failures.get(claim.unit.name)
        tally = cases and cases.get(case_of(leaf.check.quantities, state))
        count, checks = tally or (0.0, runs)
        return min(_SUREST, (count + self._prior) / (checks + 1))

    def _missed(
        self, settled: Sequence[tuple[Obligation, Outcome]], failed: set[str]
    ) -> Iterator[str]:
        faulty = {split_case(case)[0] for case in failed}
        for claim, outcome in settled:
            if not faulty.isdisjoint(claim.unit.quantities):
                for case, _ in self._cases(claim, outcome):
                    if case not in failed and split_case(case)[0] in faulty:
                        yield case

    def _cases(self, claim: Obligation, outcome: Outcome) -> Iterator[tuple[str, bool]]:
        for trial in outcome.trials:
            seen = Weighing(claim, trial, self._inquiry)
            for leaf in claim.unit.shape.leaves() if seen.fair else ():
                if (holds := leaf.holds(seen.operands)) is not None and leaf.check.quantities:
                    yield case_of(leaf.check.quantities, trial.state), not holds

    def _of_quantities(
        self, claim: Obligation, read: Read, is_learned: bool
    ) -> Iterable[tuple[str, Chance]]:
        """Each part that can fail the claim alone competes by itself, and within it order tells."""
        chances: dict[str, Chance] = {}
        for part in _sufficient(claim.unit.shape, read):
            trial = self._trial(claim, part, read)
            rate = trial.failing / max(trial.seconds, _LEAST_S)
            for place, leaf in enumerate(trial.leaves):
                chance = Chance(rate / (1 + place), is_learned, may_be_moot=place > 0)
                for name in leaf.check.quantities:
                    chances[name] = max(chance, chances.get(name, _NONE))
        return chances.items()

    def _trial(self, claim: Obligation, part: Part, read: Read) -> _Trial:
        if not part.parts:
            names = (name for name in part.check.quantities if name not in read.known)
            channels = (self._inquiry.rig.channels.get(name, ()) for name in names)
            seconds = sum(min(map(self._prices.of_read, each), default=0.0) for each in channels)
            return _Trial(self._failing(claim, part, read.state), seconds, [part])

        def deciding(trial: _Trial) -> float:
            return trial.failing if part.needs_all else 1 - trial.failing

        trials = [self._trial(claim, inner, read) for inner in _undecided(part, read)]
        trials.sort(key=lambda trial: -deciding(trial) / max(trial.seconds, _LEAST_S))
        going_on, seconds = 1.0, 0.0
        for trial in trials:
            seconds += going_on * trial.seconds
            going_on *= 1 - deciding(trial)
        leaves = [leaf for trial in trials for leaf in trial.leaves]
        return _Trial(1 - going_on if part.needs_all else going_on, seconds, leaves)


def _undecided(part: Part, read: Read) -> list[Part]:
    return [inner for inner in part.parts if inner.holds(read.known) is None]


def _sufficient(part: Part, read: Read) -> Iterator[Part]:
    inner = _undecided(part, read)
    if inner and (part.needs_all or len(inner) == 1):
        for each in inner:
            yield from _sufficient(each, read)
    else:
        yield part
