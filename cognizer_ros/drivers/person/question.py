"""What a person is asked, and what their answer means."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import Deadline, RefusedError

_LONGEST = 1000


@dataclass(frozen=True)
class Question:
    """The goal of `action/Ask.action` has the same fields."""

    text: str
    choices: tuple[str, ...] = ()
    unit: str = ""
    timeout_s: float = 0.0
    problem: str = ""


Put = Callable[[Question, Deadline], str]
"""Gives what was typed. Raises `RefusedError` if nobody answers."""
Attendant = Callable[[Question, Callable[[], bool]], str | None]
"""Gets a question, and a way to tell that it was withdrawn. Gives `None` for no answer."""


def interview(
    put: Put, question: Question, meaning: Callable[[str], Value], deadline: Deadline
) -> tuple[Value, bytes]:
    """Ask until the answer can be understood, within the question's own time."""
    ends_at, typed = deadline.clock.now() + question.timeout_s, b""
    while True:
        try:
            answer = put(replace(question, timeout_s=ends_at - deadline.clock.now()), deadline)
        except RefusedError as error:
            error.raw = typed
            raise
        typed = (typed + answer.encode() + b"\n")[-4 * _LONGEST :]
        try:
            if len(answer) > _LONGEST or not answer.strip().isprintable() or not answer.strip():
                raise InputError("that is not one line of text.")
            return meaning(answer.strip()), typed
        except InputError as error:
            question = replace(question, problem=str(error))


def choice(choices: tuple[str, ...], answer: str) -> str:
    """In any case, or by its first letters."""
    if answer in choices:
        return answer
    typed = answer.casefold()
    fitting = [each for each in choices if each.casefold() == typed] or [
        each for each in choices if typed.isalpha() and each.casefold().startswith(typed)
    ]
    if len(fitting) != 1:
        raise InputError(f"'{answer}' is not one of {', '.join(choices)}.")
    return fitting[0]
