"""The keys of `driver: camera` in a rig file."""

from collections.abc import Mapping

from pydantic import Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.camera_driver import CameraDriver
from cognizer_ros.drivers.live.schema import READS_AT_ONCE
from cognizer_ros.drivers.vision.schema import CameraObserve
from cognizer_ros.files.device_schema import DeviceSection, Identifier
from cognizer_ros.files.schema import Label, PositiveSeconds, Seconds


class CameraSection(DeviceSection):
    source: Label
    """A device's number or path, or a URL."""
    timeout: PositiveSeconds = 5.0
    """For a frame, opening included."""
    warm_up: Seconds = 0.5
    """Frames are discarded for this long after opening."""
    observe: Mapping[Identifier, CameraObserve] = Field(default_factory=dict)

    def address(self) -> tuple[str, str]:
        return "source", f"/dev/video{self.source}" if self.source.isdecimal() else self.source

    def reads_at_once(self) -> int:
        return READS_AT_ONCE

    def make_driver(self, description: Description) -> Driver:
        if self.act:
            raise InputError("a camera has no controls. Remove 'act'.")
        return CameraDriver(self.source, self.observe, self.timeout, self.warm_up)
