"""The keys of `driver: ros` in a rig file."""

from collections.abc import Mapping

from pydantic import Field

from cognizer_ros.core.devices import Description
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.live.schema import READS_AT_ONCE
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.sharing import require_whole_messages
from cognizer_ros.files.device_schema import DeviceSection, Identifier
from cognizer_ros.files.schema import PositiveSeconds


class RosSection(DeviceSection):
    timeout: PositiveSeconds = 2.0
    observe: Mapping[Identifier, RosObserve] = Field(default_factory=dict)
    act: Mapping[Identifier, RosAct] = Field(default_factory=dict)

    def is_robot(self) -> bool:
        return True

    def reads_at_once(self) -> int:
        return READS_AT_ONCE

    def reads_setpoint(self, quantity: str) -> bool:
        """A topic that this device commands carries what was asked for, and not what happened."""
        observe = self.observe[quantity]
        commanded = {act.topic for act in self.act.values() if act.topic}
        return observe.read is None and observe.topic in commanded

    def make_driver(self, description: Description) -> Driver:
        require_whole_messages(self.act)
        return RosDriver(self.observe, self.act, description)
