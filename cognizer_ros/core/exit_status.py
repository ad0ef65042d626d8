"""How our processes end."""

from enum import IntEnum


class ExitStatus(IntEnum):
    OK = 0
    REFUTED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    UNSAFE = 4
    FAULT = 70
    """A defect in Cognizer or a library. Not Python's usual 1, which would read as refuted."""
