"""The kinds of thing that the regime holds, and how one run's lesson changes each."""

import json
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from cognizer_ros.core.rig import Rig
from cognizer_ros.core.standing import DEFAULT_STANDING, Standing
from cognizer_ros.core.task import Policy
from cognizer_ros.planning.experience import FORGOTTEN, MEMORY, Experience

State = dict[str, Any]
"""As JSON holds it. Empty where nothing is known."""
_NAMED_RUNS = 20


class Kind(str, Enum):
    POLICY = "policy"
    PRICES = "prices"
    CLAIMS = "claims"
    BACKBONES = "backbones"
    PATTERNS = "patterns"


class Topic(NamedTuple):
    kind: Kind
    name: str
    """Of a rig, a task or a pattern."""
    standing: Standing
    """The weakest that the evidence behind it may have had."""


POLICY = Topic(Kind.POLICY, "", Standing.MEASURED)
DEFAULT_POLICY: State = {
    "standard": DEFAULT_STANDING.word,
    "backbones": Policy.backbones,
    "depth": Policy.depth,
    "seconds_per_token": Policy.seconds_per_token,
    "explore_every": 10,
}


def prices_topic(rig: Rig) -> Topic:
    """By identity and standing, so that no mock and no other instrument on a port shares them."""
    standings = {
        name: min((channel.standing for channel in device.channels), default=Standing.MEASURED)
        for name, device in rig.devices.items()
    }
    devices = [(d.rig, name, d.identity, standings[name].word) for name, d in rig.devices.items()]
    return Topic(
        Kind.PRICES, json.dumps(sorted(devices)), min(standings.values(), default=Standing.MEASURED)
    )


def standing_of(rig: Rig, required: Standing) -> Standing:
    """That of a run: the weakest evidence that it could admit, or else the best that it has."""
    standings = {channel.standing for channels in rig.channels.values() for channel in channels}
    counting = (standing for standing in standings if standing >= required)
    return min(counting, default=max(standings, default=required))


def after(kind: Kind, state: State, lesson: State) -> State:
    return _FOLDS[kind](state, lesson)


def _prices(state: State, lesson: State) -> State:
    return {"seconds": Experience(state.get("seconds", {})).with_prices(lesson).prices}


def _claims(state: State, lesson: Any) -> State:
    known = Experience(
        runs=state.get("runs", 0.0),
        failures=state.get("failures", {}),
        missed=state.get("missed", {}),
    ).with_claims(lesson)
    return {
        "attempts": state.get("attempts", 0) + 1,
        "runs": known.runs,
        "failures": known.failures,
        "missed": known.missed,
    }


def _backbones(state: State, lesson: State) -> State:
    found, weight = dict(state.get("found", {})), lesson["weight"]
    for claim, pattern in lesson["found"].items():
        counts = {name: count * MEMORY**weight for name, count in found.pop(claim, {}).items()}
        if pattern:
            counts[pattern] = counts.get(pattern, 0.0) + weight
        if kept := {name: round(count, 6) for name, count in counts.items() if count > FORGOTTEN}:
            found[claim] = kept
    return {"diagnoses": state.get("diagnoses", 0) + 1, "found": found}


def _patterns(state: State, lesson: State) -> State:
    runs = [*state.get("runs", ()), *lesson["runs"]]
    named = runs if len(runs) <= _NAMED_RUNS else [runs[0], *runs[1 - _NAMED_RUNS :]]
    return lesson | {"runs": named, "confirmations": state.get("confirmations", 0) + 1}


_FOLDS: dict[Kind, Callable[[State, State], State]] = {
    Kind.PRICES: _prices,
    Kind.CLAIMS: _claims,
    Kind.BACKBONES: _backbones,
    Kind.PATTERNS: _patterns,
}
