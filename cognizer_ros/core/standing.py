"""How much a piece of evidence says about the real world."""

from enum import IntEnum

from cognizer_ros.core.errors import require_known


class Standing(IntEnum):
    PROPOSED = 0
    EXECUTED = 1
    SIMULATED = 2
    ATTESTED = 3
    MEASURED = 4

    @property
    def word(self) -> str:
        return self.name.lower()

    @classmethod
    def parse(cls, word: str) -> "Standing":
        known = {standing.word: standing for standing in cls}
        require_known("standing", word, known)
        return known[word]


DEFAULT_STANDING = Standing.ATTESTED
