"""Camera readings from recorded images."""

from contextlib import suppress
from typing import Any

from cognizer_ros.drivers.base import Occasion, RefusedError
from cognizer_ros.drivers.ros.carriers import calibration_beside
from cognizer_ros.drivers.vision.codes import Optics
from cognizer_ros.drivers.vision.frame import DECODERS, Frame, as_file
from cognizer_ros.drivers.vision.reading import CameraReading
from cognizer_ros.replay.sources import Source


class Pictures(Source):
    def connect(self) -> None:
        keys, feeds = self.keys, self.feeds
        kind = feeds.bag.carrying(topic := feeds.resolve(str(keys.topic)), keys.type)[0].msgtype
        if (name := kind.rpartition("/")[2]) not in DECODERS:
            raise RefusedError(f"{topic} carries {name}, which is no image")
        self._decode = DECODERS[name]
        self._reading = CameraReading(keys, self._calibration)
        self._look = self._reading.looker(Occasion(mark=True))
        self._info: Any = None
        self._info_topic, self._is_rectified = calibration_beside(keys, topic)
        if keys.field and not keys.fov:
            feeds.listen(self._info_topic, "sensor_msgs/msg/CameraInfo", self._hear_info)
        self.listen()

    def take(self, message: Any, time: int) -> Any:
        found = self._look(self._decode(message), bytes)
        if isinstance(found, RefusedError):
            self._look = self._reading.looker(Occasion())  # a change has its mark now
            return found
        if found.doubt:
            raise RefusedError(found.doubt)
        return found.value

    def kept(self, raw: bytes) -> bytes:
        with suppress(RefusedError):
            image = self.feeds.bag.unpacker(self.type_name)(raw)
            return as_file(image, self._decode(image))
        return super().kept(raw)

    def _hear_info(self, moment: int, time: int, raw: bytes, message: Any) -> None:
        self._info = self._info if isinstance(message, RefusedError) else message

    def _calibration(self, frame: Frame) -> Optics | RefusedError:
        if self._info is None:
            return RefusedError(f"no calibration came on {self._info_topic}; give it a 'fov'")
        return Optics.calibrated(frame, self._info, rectified=self._is_rectified)
