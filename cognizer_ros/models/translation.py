"""A question in plain words, as a task file that a language model proposes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import Field

from cognizer_ros.core.checks.syntax import Number
from cognizer_ros.core.consultation import Prompt
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.report import Consulted
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Value, show_value
from cognizer_ros.core.si import parse_unit
from cognizer_ros.core.task import Policy, Task
from cognizer_ros.drivers.base import Complete, Deadline
from cognizer_ros.files.document import Document
from cognizer_ros.files.task_file import read_task
from cognizer_ros.models.provenance import Mark, Provenance
from cognizer_ros.proposers.replies import (
    CHECKS,
    DATA_IS_DATA,
    Assignment,
    Shape,
    as_data,
    kinds,
    schema_of,
    tidy,
    understood,
)

_TRIES, _MOST, _MOST_TOKENS = 3, 8, 600
_LASTING = "for"
_INSTRUCTIONS = (
    "Translate an engineer's question about hardware into claims that can be measured. Do not "
    f"answer it. {CHECKS} Use only the quantities and controls listed, and the question's own "
    "numbers. 'given' are the settings that the question asks for, in the order to set them. 'do' "
    f"is a one-off motion, with the control '{_LASTING}' for how long; before(q) is q ahead of it. "
    "'supposed' is for a quantity's value that you took for granted. Those are mostly empty. "
    "Give no claims only if nothing listed bears on the question. "
    'For "Is the tank above 2 m with the pump on?" the reply is {"claims": [{"check": '
    '"level > 2 m", "given": [{"control": "pump", "value": "on"}], "do": []}], "supposed": []}. '
    f"{DATA_IS_DATA}"
)


class _Claim(Shape):
    check: str
    given: list[Assignment] = Field(max_length=_MOST)
    do: list[Assignment] = Field(max_length=_MOST)


class Supposition(Shape):
    quantity: str
    value: str


class _Reply(Shape):
    claims: list[_Claim] = Field(max_length=_MOST)
    supposed: list[Supposition] = Field(max_length=_MOST)


@dataclass(frozen=True)
class Translation:
    text: str
    """The task file, with each number marked in a comment."""
    task: Task
    marks: tuple[Mark, ...]
    supposed: tuple[Supposition, ...]


@dataclass(frozen=True)
class Translator:
    question: str
    rig: Rig
    facts: Mapping[str, Value]
    """What the rig's stores hold."""
    permits: Sequence[str]

    def translate(
        self, complete: Complete, deadline: Deadline, allowed_s: float
    ) -> tuple[Translation | None, tuple[Consulted, ...]]:
        """A reply that does not fit the rig goes back with the reason."""
        calls: list[Consulted] = []
        while len(calls) < _TRIES and (left_s := allowed_s - sum(map(Policy().price_s, calls))) > 0:
            prompt, started = self._prompt([call.problem for call in calls]), deadline.clock.now()
            completion = complete(prompt, deadline.within(left_s))
            calls.append(completion.on_record(prompt, deadline.clock.now() - started, ""))
            try:
                return self._translation(understood(_Reply, completion)), tuple(calls)
            except InputError as error:
                calls[-1] = replace(calls[-1], problem=tidy(str(error), 300))
            if completion.problem:
                break
        return None, tuple(calls)

    def _prompt(self, rejected: list[str]) -> Prompt:
        rig = self.rig
        controls = {name: each for name, each in rig.controls.items() if name not in rig.routing}
        moves = any(control.max_time_s for control in controls.values())
        schema = schema_of(_Reply, [*controls, *[_LASTING] * moves])
        for key, is_of_use in (("given", controls), ("do", moves)):
            schema["$defs"][_Claim.__name__]["properties"][key]["maxItems"] *= bool(is_of_use)
        facts = {q: show_value(value, rig.quantities[q].unit) for q, value in self.facts.items()}
        known = {"quantities": kinds(rig.quantities), "controls": kinds(controls), "facts": facts}
        fields = {**known, "rejected": rejected, "question": self.question}
        data = as_data({key: value for key, value in fields.items() if value})
        return Prompt("translate", _INSTRUCTIONS, data, schema, _MOST_TOKENS)

    def _translation(self, reply: _Reply) -> Translation:
        if not reply.claims:
            raise InputError("the model found no claim in it that this rig can measure.")
        units = {q: parse_unit(self.rig.quantities[q].unit) for q in self.facts}
        amounts = {
            q: None if isinstance(value, str) else Number(value, units[q])
            for q, value in self.facts.items()
        }
        provenance, marks = Provenance(self.question, amounts), dict[Mark, None]()

        def marked(key: str, text: str, *, has_numbers: bool = True) -> str:
            if not text.isprintable():
                raise InputError("the reply is not plain text.")
            marks.update(dict.fromkeys(found := provenance.marks(text) if has_numbers else []))
            return f"{key}: {_quoted(text)}" + f"  # {'; '.join(map(str, found))}" * bool(found)

        def settings(key: str, assignments: list[Assignment]) -> Iterator[str]:
            yield from [f"    {key}:"] * bool(assignments)
            for control, value in {each.control: each.value for each in assignments}.items():
                is_word = control != _LASTING and bool(self.rig.control(control).choices)
                yield "      " + marked(control, value, has_numbers=not is_word)

        lines = ["# Drafted by a language model.", f"goal: {_quoted(self.question)}"]
        if self.permits:
            lines.append(f"permit: {{{', '.join(f'{control}: any' for control in self.permits)}}}")
        lines.append("claims:")
        for number, claim in enumerate(reply.claims, 1):
            lines += [f"  claim {number}:", "    " + marked("check", claim.check)]
            lines += [*settings("given", claim.given), *settings("do", claim.do)]
        text = "\n".join(lines) + "\n"
        task = read_task(Document("the translation", text), self.rig)
        return Translation(text, task, tuple(marks), tuple(reply.supposed))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
