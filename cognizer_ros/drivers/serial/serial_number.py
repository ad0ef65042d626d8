"""Tells an instrument from others of its model, by the serial number in its identity."""

import re
from collections.abc import Callable
from pathlib import Path

from cognizer_ros.drivers.base import Recognition, UnreachableError

_PLACES = (
    re.compile(
        r"(?i)(?P<model>.*?)(?<![a-z])(?:S/?N|serial(?: n\w*\.?)?)[:= ]+(?P<number>[\w-]+).*"
    ),
    re.compile(r"(?P<model>[^,]*,[^,]*,) *(?P<number>[^,]*?) *,.*"),  # IEEE 488.2's third field
    re.compile(r"(?P<model>.*?)\b(?P<number>SN-?[0-9][\w-]*).*"),
    re.compile(r'(?P<model>I4 A )"(?P<number>[^"]*)"'),  # MT-SICS
)


def split_identity(identity: str) -> tuple[str, str]:
    """Return the text ahead of an identity's serial number, and that number if there is one."""
    for place in _PLACES:
        # An instrument that has no serial number gives 0 in its place.
        if (match := place.fullmatch(identity)) and re.search("[1-9]", match["number"]):
            return match["model"], match["number"]
    return identity, ""


def _has_fixed_name(port: str) -> bool:
    """Return whether udev names this port after its adapter, and not by its socket or its turn."""
    path = Path(port).absolute()
    return path.is_relative_to("/dev") and path.is_symlink() and "by-path" not in path.parts


class SerialNumberCheck:
    """Requires the serial number that the rig gives, or else the one that the run began with."""

    def __init__(self, port: str, pinned: str | None) -> None:
        self._port, self._pinned = port, pinned
        self._first_seen = ""

    def begin_run(self) -> None:
        self._first_seen = ""

    def require(self, identity: str, raw: bytes) -> None:
        """Raise `UnreachableError` if this is the identity of another instrument."""
        if not _holds(identity, wanted := self._pinned or self._first_seen):
            problem = f"answered '{identity[:80]}', which lacks the serial number '{wanted}'"
            raise UnreachableError(f"{self._port} {problem}. Are two cables swapped?", raw)
        self._first_seen = self._first_seen or split_identity(identity)[1]

    def recognition(self, identity: str, fits_model: Callable[[str], bool]) -> Recognition:
        def accepts(other: str) -> bool:
            return fits_model(other) and _holds(other, self._pinned or "")

        return Recognition(accepts, *split_identity(identity), _has_fixed_name(self._port))


def _holds(identity: str, number: str) -> bool:
    """Return whether `number` is there as a whole word, since 17 must not pass for 170."""
    pattern = rf"(?<![A-Za-z0-9.]){re.escape(number)}(?![A-Za-z0-9]|\.[0-9])"
    found = split_identity(identity)[1]
    # Where the number has a place of its own, the same digits elsewhere do not count.
    return not number or number == found or bool(re.search(pattern, found or identity))
