"""A task as a procedure: the visits that it makes, in order, and how far a run has come."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise

from cognizer_ros.core.obligation import Key, Obligation
from cognizer_ros.core.outcome import Trial
from cognizer_ros.core.precedence import written_order
from cognizer_ros.core.settings import Point, State


@dataclass
class Visit:
    """One stay in a state. Its claims are checked side by side, and share their readings."""

    state: State
    steps: list[tuple[Obligation, Point]] = field(default_factory=list)
    anew: bool = False
    """It shares no reading with the visit before it, even if that is to the same state."""

    @property
    def acts(self) -> bool:
        return bool(self.steps and self.steps[0][0].unit.do)

    @property
    def waits(self) -> bool:
        """Whether time must pass in it, so that some of its readings are old by its end."""
        return any(claim.timing or claim.unit.after for claim, _ in self.steps)

    @property
    def has_gate(self) -> bool:
        return bool(self.steps and self.steps[0][0].unit.gate)


class Procedure:
    """One pass through the written claims. A remedy ends the pass, and the next starts from safe.

    Visits are numbered from 1. Number 0 is the safe state, in which the task's `needs` are read.
    """

    def __init__(
        self,
        claims: Sequence[Obligation],
        whole: Obligation | None,
        state_of: Callable[[Obligation, Point], State],
        record_in: State | None = None,
        revision: int = 0,
    ) -> None:
        by_name = {claim.unit.name: claim for claim in claims}
        self.claims = [by_name[unit.name] for unit in written_order([c.unit for c in claims])]
        self.whole, self.revision = whole, revision
        self.visits: list[Visit] = []
        self._numbers: dict[tuple[Key, Point], int] = {}
        for claim in (*self.claims, *([whole] if whole else ())):
            for point in claim.points:
                self._add(claim, point, state_of(claim, point))
        self.record_visit = self._place_record(record_in) if record_in is not None else None

        self.reached = 0
        """The number of the latest visit that was entered."""
        self.stopped = ""
        """Why no further visit may be entered."""
        self.is_refuted = False
        self._made_earlier = 0
        """The visits up to this one were made by the interrupted run that this one resumes."""
        self.has_held_back = False
        self.trials: dict[tuple[Key, Point, int], Trial] = {}
        """By claim, point and revision. A visit that is over cannot be measured again."""
        self.changes: dict[Key, str] = {}
        """By failed claim that was looked at again: how the subject differs by now, if it does."""

    def number_of(self, claim: Obligation, point: Point) -> int | None:
        """Return the visit in which a written claim is checked, or `None` for any other claim."""
        return self._numbers.get((claim.key, point))

    def moves_on_after(self, claim: Obligation) -> bool:
        """Return whether anything is set or done behind a written claim's last visit."""
        return self._numbers[claim.key, claim.breadth[-1]] < self._last_move

    @cached_property
    def _last_move(self) -> int:
        pairs = enumerate(pairwise(self.visits), 2)
        return max((n for n, (a, b) in pairs if b.acts or b.state != a.state), default=0)

    def has_same_path(self, other: "Procedure", claim: Obligation) -> bool:
        """Return whether both passes go through the same states, up to a claim's last visit."""
        count = self._numbers[claim.key, claim.breadth[-1]]
        pairs = islice(zip(self.visits, other.visits, strict=False), count)
        return all(own.state == theirs.state for own, theirs in pairs)

    def resume_behind(self, past: Collection[Key]) -> None:
        """Let the run leave out the visits of the claims that it takes over."""
        numbers = (number for (key, _), number in self._numbers.items() if key in past)
        self._made_earlier = max(numbers, default=0)

    def stop(self, reason: str) -> None:
        """End the procedure with the present visit, since later claims would see another path."""
        self.stopped = self.stopped or reason

    def obstacle(self, number: int) -> str:
        """Return why that visit must not be entered next, if there is a reason."""
        if not number:
            return ""
        if self.stopped:
            return self.stopped
        visit = self.visits[number - 1]
        is_new_state = not self.reached or visit.state != self.visits[self.reached - 1].state
        if not visit.steps and is_new_state and (self.is_refuted or self.has_held_back):
            return "a claim did not pass, so the task's own state was not entered"
        # Once the verdict is settled, `--all` goes on past a state that a failure has held back.
        skipped = self.visits[max(self.reached, self._made_earlier) : number - 1]
        skipped = [each for each in skipped if each.acts or not self.is_refuted]
        if number < self.reached or skipped:
            name = (skipped or [visit])[0].steps[0][0].unit.name
            return f"'{name}' comes first, and its state was not entered"
        return ""

    def _add(self, claim: Obligation, point: Point, state: State) -> None:
        last = self.visits[-1] if self.visits else None
        # The whole is checked after the claims, and a `do` after all that is written before it.
        if not last or last.state != state or claim.unit.do or last.steps[-1][0] is claim:
            self.visits.append(Visit(state, anew=bool(last or claim.unit.do)))
        elif last.acts or claim is self.whole:
            self.visits.append(Visit(state, anew=last.waits))
        self.visits[-1].steps.append((claim, point))
        self._numbers[claim.key, point] = len(self.visits)

    def _place_record(self, state: State) -> int:
        """Return the first visit to `state` behind every gate and `do`, adding one if need be."""
        numbered = [*enumerate(self.visits, 1)]
        earliest = max((n + v.acts for n, v in numbered if v.acts or v.has_gate), default=0)
        if found := next((n for n, v in numbered if n >= earliest and v.state == state), None):
            return found
        self.visits.append(Visit(state))
        return len(self.visits)
