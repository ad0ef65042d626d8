"""Errors that a user can act on. None of them is a verdict."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from cognizer_ros.core.text import listed

_LISTED_CHOICES = 14


class CognizerError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(CognizerError):
    """A file or an argument is wrong. Raised before any device is touched."""


class DeviceError(CognizerError):
    """A device or node is missing, busy, or not the one that the rig describes."""


class StoreError(CognizerError):
    """The ledger cannot be opened or written."""


class SolverLostError(CognizerError):
    """The solver stopped answering during a run, so the safe state is not confirmed."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Have an `InputError` say what it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists the choices."""
    by_lower_case = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    names = list(by_lower_case.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from: {listed(names, _LISTED_CHOICES)}."


def require_known(what: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        raise InputError(f"unknown {what} '{word}'. {suggest(word, known)}")
