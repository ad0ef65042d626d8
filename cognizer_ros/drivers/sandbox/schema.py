"""The keys of `driver: sandbox` in a rig file."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator, Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.sandbox.driver import SandboxDriver
from cognizer_ros.drivers.sandbox.enclosure import Limits
from cognizer_ros.files.device_schema import DeviceSection, Identifier, TextualAct, TextualObserve
from cognizer_ros.files.schema import (
    ONE_OR_MORE,
    FilePath,
    PositiveSeconds,
    reporting,
    written_like,
)

_SIZES = {"kB": 10**3, "MB": 10**6, "GB": 10**9}


def _parse_bytes(text: object) -> int:
    size = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?) ?([kMG]B)", str(text))
    if not size or not (count := round(float(size[1]) * _SIZES[size[2]])):
        raise InputError("should be a size like '64 kB', '500 MB' or '2 GB'.")
    return count


_Bytes = Annotated[int, BeforeValidator(reporting(_parse_bytes)), written_like("[kMG]B$", "1 GB")]


class EnclosedSection(DeviceSection):
    files: Annotated[list[FilePath], ONE_OR_MORE] = Field(default_factory=list)
    """The other files that it may see."""
    timeout: PositiveSeconds = 10.0
    """For one execution."""
    memory: _Bytes = 10**9
    """Of address space for each process, such as 1 GB."""
    output: _Bytes = 10**6
    """For each stream, and each file that it writes, such as 1 MB."""

    def best_standing(self) -> Standing:
        return Standing.EXECUTED

    @property
    def limits(self) -> Limits:
        return Limits(self.timeout, self.memory, self.output)


class SandboxSection(EnclosedSection):
    script: FilePath
    """A .py file, or any file with a #! line."""
    observe: Mapping[Identifier, TextualObserve] = Field(default_factory=dict)
    act: Mapping[Identifier, TextualAct] = Field(default_factory=dict)

    def make_driver(self, description: Description) -> Driver:
        if held := [control.name for control in description.controls if control.safe is None]:
            raise InputError(f"'{held[0]}' needs a 'safe' value, which is its default. Give one.")
        return SandboxDriver(
            (self.script, *self.files),
            self.limits,
            {name: Gauge(keys.unit, keys.choices) for name, keys in self.observe.items()},
            {name: keys.choices for name, keys in self.act.items()},
            [control.safe_setting for control in description.controls if control.safe_setting],
        )
