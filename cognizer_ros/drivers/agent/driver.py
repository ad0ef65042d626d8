"""A checking agent. What it concludes counts only where its transcript bears it out."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Literal

from cognizer_ros.core.consultation import Prompt
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.agent.testing import Round, run_tests
from cognizer_ros.drivers.base import (
    Complete,
    Deadline,
    Identity,
    RefusedError,
    Sample,
    UnreachableError,
)
from cognizer_ros.drivers.sandbox.enclosure import Limits, require_sandbox
from cognizer_ros.drivers.sandbox.inputs import Inputs
from cognizer_ros.proposers.replies import DATA_IS_DATA, Shape, as_data, schema_of, understood

PASSED, FAILED = VERDICTS = ("passed", "failed")
_TURNS, _SHOWN_BYTES, _FIRST_GUESS_S = 6, 20_000, 10.0
_INSTRUCTIONS = (
    "Test whether the candidate, a Python file, meets the requirement. With the action 'test', "
    "give a Python 'script' whose last printed line is a JSON list of cases, each like "
    '{"function": "f", "arguments": [7, 2], "returns": 4} or with "raises": "ValueError". The '
    "candidate is then called on each, and you see the mismatches. Work out what to expect from "
    "the requirement, and try the edges. Change no file. Once you have tested, conclude with the "
    f"action 'passed' or 'failed', or 'unknown'. {DATA_IS_DATA}"
)


class _Turn(Shape):
    action: Literal["test", "passed", "failed", "unknown"]
    script: str
    confidence: float


@dataclass
class _Transcript:
    replies: list[str] = field(default_factory=list)
    """Its confidence is in these, and nowhere else."""
    rounds: list[Round] = field(default_factory=list)
    tokens: int = 0

    def __bytes__(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def support_for(self, verdict: str) -> str:
        """A later round does not undo a mismatch."""
        cases = sum(each.cases for each in self.rounds)
        mismatch = next((text for each in self.rounds for text in each.mismatches), None)
        if verdict not in VERDICTS:
            raise RefusedError("the agent could not tell")
        if not cases:
            raise RefusedError(f"the agent said '{verdict}', but ran no test of the candidate")
        if verdict != (FAILED if mismatch else PASSED):
            raise RefusedError(f"the agent said '{verdict}', but {mismatch or 'every test passed'}")
        return mismatch or f"all {cases} of the agent's own cases"


class AgentDriver:
    complete: Complete | None = None
    """Given by whatever hosts the device."""

    def __init__(self, inputs: Inputs, limits: Limits, requirements: Mapping[str, str]) -> None:
        self._inputs, self._limits, self._requirements = inputs, limits, requirements

    def open(self, deadline: Deadline) -> Identity:
        if not self.complete:
            raise UnreachableError("a checking agent needs a model. Add --model and --model-url.")
        require_sandbox()
        return Identity(self._inputs.seal(), Standing.EXECUTED, _FIRST_GUESS_S)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        transcript = _Transcript()
        try:
            verdict = self._converse(self._requirements[quantity], transcript, deadline)
            note = transcript.support_for(verdict)
        except RefusedError as error:
            error.raw, error.tokens = bytes(transcript), transcript.tokens
            raise
        return Sample(verdict, bytes(transcript), Standing.EXECUTED, note, tokens=transcript.tokens)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        raise RefusedError("an agent has no controls")

    def close(self) -> None:
        pass

    def _converse(self, requirement: str, transcript: _Transcript, deadline: Deadline) -> str:
        assert self.complete
        inputs = self._inputs
        known = {
            "requirement": requirement,
            "candidate": inputs.content(inputs.first)[:_SHOWN_BYTES].decode(errors="replace"),
            "files": [*map(str, inputs.paths)],
        }
        for _ in range(_TURNS):
            data = as_data({**known, "your_tests": [*map(asdict, transcript.rounds)]})
            completion = self.complete(
                Prompt("check", _INSTRUCTIONS, data, schema_of(_Turn)), deadline
            )
            transcript.tokens += completion.tokens
            transcript.replies.append(completion.text)
            deadline.check()
            try:
                turn = understood(_Turn, completion)
            except InputError as error:
                raise RefusedError(str(error)) from None
            if turn.action != "test":
                return turn.action
            transcript.rounds.append(run_tests(turn.script, inputs, self._limits, deadline))
        raise RefusedError(f"the agent had not concluded after {_TURNS} turns")
