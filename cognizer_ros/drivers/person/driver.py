"""Puts a quantity's question to whoever attends the bench."""

from collections.abc import Callable, Mapping

from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, Identity, RefusedError, Sample
from cognizer_ros.drivers.person.question import Put, Question, interview

_FIRST_GUESS_S = 5.0


class PersonDriver:
    put: Put
    """Given by whatever hosts the device."""

    def __init__(self, questions: Mapping[str, tuple[Question, Callable[[str], Value]]]) -> None:
        """Each with what makes a value of its answer."""
        self._questions = questions

    def open(self, deadline: Deadline) -> Identity:
        return Identity("a person", Standing.ATTESTED, _FIRST_GUESS_S)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        question, meaning = self._questions[quantity]
        value, typed = interview(self.put, question, meaning, deadline)
        return Sample(value, typed, Standing.ATTESTED, note=question.text)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        raise RefusedError("a person has no controls")

    def close(self) -> None:
        pass
