"""Asking a person to carry out a remedy."""

from functools import partial

from cognizer_ros.drivers.base import Deadline, RefusedError
from cognizer_ros.drivers.person.question import Put, Question, choice, interview
from cognizer_ros.runtime.requests import Acknowledgement, Handwork

_DONE = "done"
_ANSWERS = (_DONE, "cannot")


def ask_for(request: Handwork, put: Put, deadline: Deadline) -> Acknowledgement:
    question = Question(request.text, _ANSWERS, timeout_s=request.timeout_s)
    try:
        answer, typed = interview(put, question, partial(choice, _ANSWERS), deadline)
    except RefusedError as error:
        return Acknowledgement(sent=True, raw=error.raw, reason=str(error))
    reason = "" if answer == _DONE else "it could not be done"
    return Acknowledgement(accepted=answer == _DONE, sent=True, raw=typed, reason=reason)
