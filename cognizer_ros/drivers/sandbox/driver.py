"""Quantities that a check script prints, having run on inputs that did not change."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import (
    Deadline,
    Identity,
    RefusedError,
    Sample,
    UnreachableError,
)
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.sandbox.enclosure import PYTHON, Limits, execute, require_sandbox

_MOST_BYTES = 100_000_000
_USUAL_S = 0.05
_LONGEST_NOTE = 300
_EXACT_BELOW = 2**53


class SandboxDriver:
    def __init__(
        self,
        inputs: Sequence[Path],
        limits: Limits,
        gauges: Mapping[str, Gauge],
        spellings: Mapping[str, Mapping[str, str]],
        defaults: Sequence[Setting],
    ) -> None:
        """The first of `inputs` is the script."""
        self._inputs = [Path(os.path.normpath(path)) for path in inputs]
        self._top = Path(os.path.commonpath([path.parent for path in self._inputs]))
        self._limits, self._gauges = limits, gauges
        self._spellings, self._defaults = spellings, defaults
        self._arguments: dict[str, Any] = {}
        self._has_sandbox = False
        self._hashes: dict[Path, str] = {}
        """As the run began."""
        self._result: tuple[dict[str, Any], bytes] | RefusedError = ({}, b"")
        self._unread: set[str] = set()
        """One execution answers for each quantity once."""

    def open(self, deadline: Deadline) -> Identity:
        if not self._has_sandbox:
            require_sandbox()
            self._has_sandbox = True
        try:
            self._hashes = {path: _hash(_content(path)) for path in self._inputs}
        except RefusedError as error:
            raise UnreachableError(str(error)) from None
        for setting in self._defaults:
            self.write(setting, deadline)
        self._unread.clear()
        listed = (f"{path.relative_to(self._top)} {h}" for path, h in self._hashes.items())
        return Identity(f"SHA-256 of {', '.join(listed)}", Standing.EXECUTED, _USUAL_S)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        value = setting.value
        if isinstance(value, Decimal):
            self._arguments[setting.control] = int(value) if value == int(value) else float(value)
        else:
            self._arguments[setting.control] = self._spellings[setting.control].get(value, value)
        self._unread.clear()
        return b""

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        if quantity not in self._unread:
            self._unread.clear()
            try:
                self._result = self._execute(deadline)
            except RefusedError as error:
                deadline.check(error.raw)  # if that is the reason, the script is not at fault
                self._result = RefusedError(f"{self._inputs[0].name}: {error}", error.raw)
            self._unread = {*self._gauges}
        self._unread.remove(quantity)
        if isinstance(self._result, RefusedError):
            raise self._result
        printed, raw = self._result
        try:
            if (held := printed.get(quantity)) is None:
                raise RefusedError(f"{self._inputs[0].name} printed no '{quantity}'")
            if isinstance(held, int) and abs(held) > _EXACT_BELOW:
                raise RefusedError(
                    "an integer above 2^53 would be rounded; compare it in the script"
                )
            value = self._gauges[quantity].value(held)
        except RefusedError as error:
            raise RefusedError(str(error), raw) from None
        note = "".join(c if c.isprintable() else " " for c in str(printed.get("note", "")))
        return Sample(value, raw, Standing.EXECUTED, note[:_LONGEST_NOTE])

    def close(self) -> None:
        self._unread.clear()

    def _execute(self, deadline: Deadline) -> tuple[dict[str, Any], bytes]:
        """It works on copies, so that a script can void its check but not harm the originals."""
        with tempfile.TemporaryDirectory(prefix="cognizer-check-") as folder:
            copies = {path: Path(folder, str(n)) for n, path in enumerate(self._inputs)}
            for path, copy in copies.items():
                copy.write_bytes(self._unchanged(path, path))
                copy.chmod(0o700)
            files = {path.relative_to(self._top): copy for path, copy in copies.items()}
            script = next(iter(files))
            command = [*(PYTHON if script.suffix == ".py" else ()), f"./{script}"]
            raw = execute([*command, json.dumps(self._arguments)], files, self._limits, deadline)
            for path, copy in copies.items():
                self._unchanged(path, copy, raw)
                self._unchanged(path, path, raw)
        try:
            printed = json.loads(raw.strip().rpartition(b"\n")[2])
        except (ValueError, RecursionError):
            printed = None
        if not isinstance(printed, dict):
            raise RefusedError("its last line is not a JSON object", raw)
        return printed, raw

    def _unchanged(self, name: Path, path: Path, raw: bytes = b"") -> bytes:
        if _hash(content := _content(path)) != self._hashes[name]:
            raise RefusedError(f"void, since {name.name} changed during the run", raw)
        return content


def _content(path: Path) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise RefusedError(f"{path} is missing, or no file of at most 100 MB")
        return path.read_bytes()
    except OSError as error:
        raise RefusedError(f"{path} cannot be read: {error.strerror}") from None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
