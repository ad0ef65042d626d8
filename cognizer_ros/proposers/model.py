"""A language model as a proposer: it orders the patterns that apply, and then adds backbones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.consultation import Completion, Consultation, Prompt
from cognizer_ros.core.devices import Control
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.obligation import Key
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, show_settings
from cognizer_ros.core.task import Permit, Task
from cognizer_ros.core.unit import Backbone
from cognizer_ros.proposers.expansion import Expansion, Vetting
from cognizer_ros.proposers.library import Library, is_a_cause
from cognizer_ros.proposers.replies import (
    CHECKS,
    DATA_IS_DATA,
    MOST_NAMES,
    Shape,
    as_data,
    kinds,
    schema_of,
    understood,
)

_CALLS_PER_RUN, _EXPANSIONS_PER_NODE, _UNUSABLE = 12, 3, 2
_OWN = "(checks of my own)"
_ORDER = (
    "A claim about hardware has failed. List the patterns, likeliest first. "
    f"Put '{_OWN}' among them if you have better ones. {DATA_IS_DATA}"
)
_EXPAND = (
    "A claim about hardware has failed, or nothing measures it. Propose a few units: checks that "
    "hold on healthy hardware, so that the one that fails names the cause. Each will be measured, "
    f"so state no readings. {CHECKS} Use only the quantities listed, and none of the checks tried. "
    "'meaning' is what is wrong if it fails, 'assumes' what it rests on, and 'analogies' names "
    "like problems in other fields. 'given' are settings for an experiment and 'do' a one-off "
    "action, both from 'may_set'; 'remedy' would mend it, from 'may_mend'. Those may be empty. "
    f"{DATA_IS_DATA}"
)


class _Order(Shape):
    patterns: list[str] = Field(max_length=MOST_NAMES)


@dataclass
class _Node:
    order: list[str] | None = None
    expansions: int = 0
    backbones: list[Backbone] = field(default_factory=list)
    tried: dict[str, None] = field(default_factory=dict)
    """The checks that were offered here, and found no cause."""
    rejected: list[str] = field(default_factory=list)


class ModelProposer:
    """For one run. Once the model fails it, it is the library and no more."""

    def __init__(self, library: Library, task: Task, own_permits: Sequence[Permit]) -> None:
        self._library, self._task = library, task
        self._mendable = [permit.control for permit in own_permits]
        self._nodes: dict[tuple[Key, Settings], _Node] = {}
        self._calls = self._strikes = 0

    def needs(self, anchor: Anchor, rig: Rig) -> tuple[str, ...]:
        return self._library.needs(anchor, rig)

    def propose(self, anchor: Anchor, rig: Rig) -> Backbone | Consultation | None:
        question = anchor.question
        if not question or not (anchor.unknown or (anchor.objection and not is_a_cause(question))):
            return self._library.propose(anchor, rig)
        node = self._nodes.setdefault((question.key, _state(anchor)), _Node())
        may_call = self._calls < _CALLS_PER_RUN and self._strikes < _UNUSABLE
        window = [*self._library.window(anchor)]
        if len(window) > 1 and node.order is None and may_call:
            return self._ordering(anchor, rig, node, window)
        places = {name: place for place, name in enumerate(dict.fromkeys(node.order or ()))}
        own_place = places.get(_OWN, len(places) + 1)
        ranked = [(places.get(each.name, len(places)), each) for each in window]
        ranked += ((own_place, each) for each in node.backbones if each.name not in anchor.tried)
        place, best = min(ranked, key=lambda entry: entry[0], default=(0, None))
        is_own_turn = not best or (own_place < place and not node.expansions)
        # Beneath a cause that has been found, a wild guess that failed would take its place.
        may_expand = not question.is_proposed and node.expansions < _EXPANSIONS_PER_NODE
        if is_own_turn and may_call and may_expand:
            return self._expanding(anchor, rig, node)
        node.tried |= {unit.check.text: None for unit in best.units} if best else {}
        return best

    def _ordering(
        self, anchor: Anchor, rig: Rig, node: _Node, window: list[Backbone]
    ) -> Consultation:
        node.order = []

        def hear(completion: Completion) -> str:
            node.order = understood(_Order, completion).patterns
            return ""

        patterns = {each.name: [unit.check.text for unit in each.units] for each in window}
        schema = schema_of(_Order)
        schema["properties"]["patterns"] |= {"maxItems": len(patterns) + 1}
        schema["properties"]["patterns"]["items"]["enum"] = [*patterns, _OWN]
        data = as_data({**_situation(anchor, rig), "patterns": patterns})
        # A server that hangs must leave time for the patterns themselves.
        return self._consultation(Prompt("order", _ORDER, data, schema, 300), 1 / 3, hear)

    def _expanding(self, anchor: Anchor, rig: Rig, node: _Node) -> Consultation:
        assert anchor.question
        node.expansions, name = node.expansions + 1, f"model {self._calls + 1}"
        vetting = Vetting(anchor.question, self._task, rig, _state(anchor), self._mendable)

        def hear(completion: Completion) -> str:
            if not (proposals := understood(Expansion, completion).units):
                node.expansions = _EXPANSIONS_PER_NODE
            if units := vetting.units(proposals):
                node.backbones.append(Backbone(name, units))
            node.rejected += vetting.objections
            return "; ".join(vetting.objections)

        permitted = {permit.control: _within(permit, rig) for permit in self._task.permits}
        data = {
            "quantities": kinds({quantity: each[0] for quantity, each in rig.channels.items()}),
            "may_set": kinds(permitted),
            "may_mend": self._mendable,
            **_situation(anchor, rig),
            "tried": [*(unit.check.text for unit in anchor.open), *node.tried],
            "rejected": node.rejected,
        }
        prompt = Prompt("expand", _EXPAND, as_data(data), schema_of(Expansion, permitted))
        return self._consultation(prompt, 1 / 2, hear)

    def _consultation(
        self, prompt: Prompt, share: float, hear: Callable[[Completion], str]
    ) -> Consultation:
        def heard(completion: Completion) -> str:
            try:
                return hear(completion)
            except InputError as error:
                self._strikes += _UNUSABLE if completion.problem else 1
                return str(error)

        self._calls += 1
        return Consultation(prompt, share, heard)


def _within(permit: Permit, rig: Rig) -> Control:
    """Return the control as if it took only the values that `permit` allows."""
    control = rig.controls[permit.control]
    if numbers := [value for value in permit.values if not isinstance(value, str)]:
        return replace(control, low=min(numbers), high=max(numbers))
    return replace(control, choices=tuple(map(str, permit.values)) or control.choices)


def _state(anchor: Anchor) -> Settings:
    counterexample = anchor.objection and anchor.objection.telling
    return counterexample.state.settings if counterexample else ()


def _situation(anchor: Anchor, rig: Rig) -> dict[str, object]:
    assert anchor.question
    seen = filter(None, map(anchor.seen, [*rig.channels][:MOST_NAMES]))
    return {
        "claim": anchor.question.unit.check.text,
        "objection": anchor.objection.reason if anchor.objection else "nothing measures it",
        "settings": show_settings(_state(anchor)),
        "readings": [*map(str, seen)],
    }
