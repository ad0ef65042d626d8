"""Keeps, from one start of a rig to the next, which of its similar instruments was which."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


class IdentityFile:
    """It only adds to the drivers' own checks, so a run goes on if it cannot be read or written."""

    def __init__(self, folder: Path, rig: Path) -> None:
        self._path = folder / f"{hashlib.sha256(bytes(rig.resolve())).hexdigest()[:16]}.json"

    def read(self) -> dict[str, str]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path.read_text()))
        return {}

    def write(self, identities: Mapping[str, str]) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(identities))
