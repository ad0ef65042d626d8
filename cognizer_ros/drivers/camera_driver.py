"""A camera that OpenCV opens: a video device or a stream."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Deadline, Identity, Occasion, RefusedError, Sample
from cognizer_ros.drivers.live.schema import USUAL_WAIT_S
from cognizer_ros.drivers.vision.schema import CameraObserve

if TYPE_CHECKING:
    from cognizer_ros.drivers.vision.capture import Capture, CaptureFollower


class CameraDriver:
    def __init__(
        self, source: str, observe: Mapping[str, CameraObserve], timeout_s: float, warm_up_s: float
    ) -> None:
        self._source, self._observe = source, observe
        self._timeout_s, self._warm_up_s = timeout_s, warm_up_s
        self._followers: dict[str, CaptureFollower] = {}

    @cached_property
    def _capture(self) -> "Capture":
        # Only now: checking a rig must not wait for OpenCV to load.
        from cognizer_ros.drivers.vision.capture import Capture, CaptureFollower

        capture = Capture(self._source, self._timeout_s, self._warm_up_s)
        self._followers = {name: CaptureFollower(capture, k) for name, k in self._observe.items()}
        return capture

    def open(self, deadline: Deadline) -> Identity:
        identity = Identity(self._capture.identify(deadline), round_trip_s=USUAL_WAIT_S)
        for follower in self._followers.values():
            follower.forget()
        return identity

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        return self.sense(quantity, Occasion(), deadline)

    def sense(self, quantity: str, occasion: Occasion, deadline: Deadline) -> Sample:
        return self._followers[quantity].sense(occasion, deadline)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        raise RefusedError("a camera has no controls")

    def close(self) -> None:
        for follower in self._followers.values():
            follower.forget()  # and with nobody reading, the capture lets the device go
