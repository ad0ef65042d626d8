"""The keys of `driver: agent` in a rig file."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.agent.driver import VERDICTS, AgentDriver
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.sandbox.inputs import Inputs
from cognizer_ros.drivers.sandbox.schema import EnclosedSection
from cognizer_ros.files.device_schema import Identifier, ObserveSection
from cognizer_ros.files.schema import FilePath


class _Observe(ObserveSection):
    requirement: str
    """What the candidate must do, in words."""

    @model_validator(mode="before")
    @classmethod
    def _with_verdicts(cls, keys: Any) -> Any:
        return keys | {"choices": [*VERDICTS]} if isinstance(keys, dict) else keys


class AgentSection(EnclosedSection):
    candidate: FilePath
    """The Python file to test."""
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)

    def make_driver(self, description: Description) -> Driver:
        if self.act:
            raise InputError("an agent has no controls. Remove 'act'.")
        requirements = {name: keys.requirement for name, keys in self.observe.items()}
        return AgentDriver(Inputs((self.candidate, *self.files)), self.limits, requirements)
