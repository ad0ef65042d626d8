"""What the regime has to say to one run."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from cognizer_ros.core.plain import plain_settings
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.planning.experience import MEMORY, Experience, Tally
from cognizer_ros.proposers.library import Library
from cognizer_ros.proposers.pattern import Pattern
from cognizer_ros.regime.generalising import fits, parsed, with_learned
from cognizer_ros.regime.history import History
from cognizer_ros.regime.standard import under_the_regime
from cognizer_ros.regime.states import (
    DEFAULT_POLICY,
    POLICY,
    Kind,
    State,
    Topic,
    prices_topic,
    standing_of,
)
from cognizer_ros.regime.task_digest import task_digest, taught_by

_FAVOURED = 0.5


class Steering:
    """It draws on what was learned at the run's own standing or a better one."""

    def __init__(
        self, database: sqlite3.Connection, request: SolveRequest, task: Task, rig: Rig
    ) -> None:
        history = History(database)
        policy = DEFAULT_POLICY | history.state(POLICY)
        self.explore_every: int = policy.pop("explore_every")
        del policy["standard"]
        self.task = task = under_the_regime(task, request, history)
        self.policy = replace(request.policy, **policy)
        own = [unit.standing for unit in task.units() if unit.standing is not None]
        self.standing = standing_of(rig, min([task.standing, *own]))
        self._weakest = self.standing if request.learn_from is None else request.learn_from
        self._name, self._rig, self._request = request.topic(task.goal), rig, request
        self._prices = history.state(prices_topic(rig)).get("seconds", {})
        self._claims = history.states(Kind.CLAIMS, self._name)
        self._backbones = history.states(Kind.BACKBONES, self._name)
        self.digest = task_digest(request.task, plain_settings(task.params))
        # A pattern holds a task's limits and its remedy, which are not for another task to borrow.
        self._patterns = {
            topic: state
            for topic, state in history.states(Kind.PATTERNS).items()
            if taught_by(database, state) == self.digest
        }

    def topic(self, kind: Kind) -> Topic:
        return Topic(kind, self._name, self.standing)

    def experience(self) -> Experience:
        runs, failures, missed = 0.0, dict[str, dict[str, Tally]](), dict[str, float]()
        for state, weight in self._weighed(self._claims, "attempts"):
            known = state["failures"]
            for claim in {**failures, **known}:
                ours, theirs = failures.setdefault(claim, {}), known.get(claim, {})
                for case in {**ours, **theirs}:
                    count, checks = ours.get(case, (0.0, runs))
                    more, of_more = theirs.get(case, (0.0, state["runs"]))
                    ours[case] = (count + weight * more, checks + weight * of_more)
            runs += weight * state["runs"]
            for case, count in state.get("missed", {}).items():
                missed[case] = missed.get(case, 0.0) + weight * count
        turn = self._turn_to_explore(self._claims, Kind.CLAIMS, "attempts")
        others = (
            [u.name for u in self.task.claims if u.name not in failures]
            if turn and failures
            else []
        )
        return Experience(
            self._prices, runs, failures, others[-turn % len(others)] if others else "", missed
        )

    @cached_property
    def favourites(self) -> dict[str, list[str]]:
        counts: dict[str, dict[str, float]] = {}
        for state, weight in self._weighed(self._backbones, "diagnoses"):
            for claim, found in state["found"].items():
                ours = counts.setdefault(claim, {})
                ours |= {name: ours.get(name, 0.0) + weight * n for name, n in found.items()}
        return {
            claim: sorted(
                (name for name in ours if ours[name] > _FAVOURED),
                key=ours.__getitem__,
                reverse=True,
            )
            for claim, ours in counts.items()
        }

    @property
    def explores_backbones(self) -> bool:
        """Now and then no pattern is favoured, or one that always fits would never be found out."""
        turn = self._turn_to_explore(self._backbones, Kind.BACKBONES, "diagnoses")
        return bool(turn and any(self.favourites.values()))

    @cached_property
    def learned(self) -> dict[str, State]:
        """This task's patterns that were admitted, and that this rig has the parts for."""
        return {
            topic.name: state
            for topic, state in self._patterns.items()
            if topic.standing >= self._weakest
            and not state["objection"]
            and fits(state["pattern"], self._rig)
        }

    @cached_property
    def patterns(self) -> Sequence[Pattern]:
        learned = [parsed(name, state["pattern"]) for name, state in self.learned.items()]
        return with_learned(self._request.library(), learned)

    def library(self, task: Task) -> Library:
        if self.explores_backbones:
            return Library(self.patterns, task, self._rig)
        # Under repair, what a learned pattern finds is put to the test of its remedy.
        tested = [*self.learned] if self.policy.repair else []
        return Library(
            self.patterns, task, self._rig, lambda claim: [*tested, *self.favourites.get(claim, ())]
        )

    def _turn_to_explore(self, states: dict[Topic, State], kind: Kind, counter: str) -> int:
        """Which exploration this run is, or 0."""
        turn, rest = divmod(
            states.get(self.topic(kind), {}).get(counter, 0) + 1, self.explore_every
        )
        return 0 if rest else int(turn)

    def _weighed(self, states: dict[Topic, State], counter: str) -> Iterator[tuple[State, float]]:
        """What was learned at another standing gives way as the run's own record grows."""
        own = sum(s[counter] for topic, s in states.items() if topic.standing == self.standing)
        for topic, state in states.items():
            if topic.standing == self.standing:
                yield state, 1.0
            elif topic.standing >= self._weakest and MEMORY**own > 0.01:
                yield state, MEMORY**own
