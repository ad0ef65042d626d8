"""Quantities that a check script prints, having run on inputs that did not change."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import (
    Deadline,
    Identity,
    RefusedError,
    Sample,
    keeping,
)
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.sandbox.enclosure import (
    PYTHON,
    Limits,
    execute,
    last_json,
    require_sandbox,
)
from cognizer_ros.drivers.sandbox.inputs import ChangedError, Inputs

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
        self._inputs = Inputs(inputs)
        self._limits, self._gauges = limits, gauges
        self._spellings, self._defaults = spellings, defaults
        self._arguments: dict[str, Any] = {}
        self._has_sandbox = False
        self._result: tuple[dict[str, Any], bytes] | RefusedError = ({}, b"")
        self._unread: set[str] = set()
        """One execution answers for each quantity once."""

    def open(self, deadline: Deadline) -> Identity:
        if not self._has_sandbox:
            require_sandbox()
            self._has_sandbox = True
        hashes = self._inputs.seal()
        for setting in self._defaults:
            self.write(setting, deadline)
        self._unread.clear()
        return Identity(hashes, Standing.EXECUTED, _USUAL_S)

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
                self._result = RefusedError(f"{self._inputs.first.name}: {error}", error.raw)
            self._unread = {*self._gauges}
        self._unread.remove(quantity)
        if isinstance(self._result, RefusedError):
            raise self._result
        printed, raw = self._result
        with keeping(raw):
            if (held := printed.get(quantity)) is None:
                raise RefusedError(f"{self._inputs.first.name} printed no '{quantity}'")
            if isinstance(held, int) and abs(held) > _EXACT_BELOW:
                raise RefusedError(
                    "an integer above 2^53 would be rounded; compare it in the script"
                )
            value = self._gauges[quantity].value(held)
        note = printable(str(printed.get("note", "")), " ")
        return Sample(value, raw, Standing.EXECUTED, note[:_LONGEST_NOTE])

    def close(self) -> None:
        self._unread.clear()

    def _execute(self, deadline: Deadline) -> tuple[dict[str, Any], bytes]:
        script, raw = self._inputs.first, b""
        command = [*(PYTHON if script.suffix == ".py" else ()), f"./{script}"]
        try:
            with self._inputs.copies() as files:
                raw = execute(
                    [*command, json.dumps(self._arguments)], files, self._limits, deadline
                )
        except ChangedError as error:
            raise RefusedError(str(error), raw) from None
        if not isinstance(printed := last_json(raw), dict):
            raise RefusedError("its last line is not a JSON object", raw)
        return printed, raw
