"""Camera readings from Image and CompressedImage topics."""

from dataclasses import replace
from functools import partial

from cognizer_ros.drivers.base import Occasion, RefusedError, keeping
from cognizer_ros.drivers.live.finding import Finding, Interpreter
from cognizer_ros.drivers.ros.carriers import calibration_beside
from cognizer_ros.drivers.ros.followers import TopicFollower
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.times import stamp_of
from cognizer_ros.drivers.ros.topic import Arrival
from cognizer_ros.drivers.vision.codes import Optics
from cognizer_ros.drivers.vision.frame import DECODERS, Frame, as_file
from cognizer_ros.drivers.vision.reading import CameraReading
from cognizer_ros.drivers.vision.schema import DEFAULT_LATENCY_S


class Camera(TopicFollower):
    def __init__(self, keys: RosObserve, graph: Graph, timeout_s: float) -> None:
        super().__init__(keys, graph, timeout_s)
        self._reading = CameraReading(keys, self._calibration)

    def forget(self) -> None:
        super().forget()
        self._reading.forget()

    def interpreter(self, occasion: Occasion) -> Interpreter[Arrival]:
        freshness, look = (
            self.freshness(occasion, DEFAULT_LATENCY_S),
            self._reading.looker(occasion),
        )

        def interpret(arrival: Arrival) -> Finding | RefusedError:
            if (kind := arrival.kind.__name__) not in DECODERS:
                raise RefusedError(f"{self.topic.name} carries {kind}, which is no image")
            if objection := self.objection(arrival, freshness):
                return objection
            image = arrival.message
            with keeping(arrival.raw):
                frame = DECODERS[kind](image)
            if isinstance(found := look(frame, partial(as_file, image, frame)), RefusedError):
                return found
            timestamp = self.timestamp(arrival, freshness, stamp_of(image))
            return replace(found, note=self.note(found.note), timestamps=(timestamp,))

        return interpret

    def _calibration(self, frame: Frame) -> Optics | RefusedError:
        name, rectified = calibration_beside(self.keys, self.topic.name)
        info = self.graph.topic(name, latched=True)
        info.connect("sensor_msgs/msg/CameraInfo")
        if not (heard := list(info.history)):
            return RefusedError(f"no calibration came on {info.name}; give it a 'fov'")
        return Optics.calibrated(frame, heard[-1].message, rectified=rectified)
