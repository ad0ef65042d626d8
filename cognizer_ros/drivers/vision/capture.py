"""Frames from an OpenCV device. It is drained while open, so none is read from a queue."""

import re
import threading
import time
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import cv2

from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, UnreachableError
from cognizer_ros.drivers.live.finding import Finding, Interpreter
from cognizer_ros.drivers.live.follower import Follower
from cognizer_ros.drivers.live.inbox import Inbox, Readers
from cognizer_ros.drivers.live.rhythm import Timestamp
from cognizer_ros.drivers.vision.frame import Frame
from cognizer_ros.drivers.vision.reading import CameraReading
from cognizer_ros.drivers.vision.schema import DEFAULT_LATENCY_S, CameraObserve

_KEPT_OPEN_S = 3.0
_RETRY_S = 0.2


@dataclass(frozen=True)
class Shot:
    frame: Frame
    asked_at: float
    """When the device was asked for it, which is when the one before had come."""
    received_at: float
    number: int
    """Counts every frame that the device gave, also one that could not be decoded."""


class Capture:
    def __init__(self, source: str, timeout_s: float, warm_up_s: float) -> None:
        self.timeout_s = timeout_s + warm_up_s
        self.name = re.sub(r"(?<=//)[^/]*@|\?.*", "", source)  # a password stays out of records
        self.problem = ""
        self._source, self._warm_up_s = source, warm_up_s
        self._readers: Readers[Shot] = Readers()
        self._lock = threading.Lock()
        self._running = False
        self._numbers = count()

    def listen(self) -> Inbox[Shot]:
        with self._lock:
            inbox = self._readers.open()
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, daemon=True).start()
        return inbox

    def identify(self, deadline: Deadline) -> str:
        if Path(self._source[:255]).is_file():
            raise UnreachableError(f"{self.name} is a recording, and shows nothing about now")
        inbox, give_up_at = self.listen(), time.monotonic() + self.timeout_s
        try:
            while not (shots := inbox.take()):
                deadline.check()
                if time.monotonic() > give_up_at:
                    raise UnreachableError(self.problem or f"camera {self.name} sends no frames")
        finally:
            inbox.close()
        height, width = shots[-1].frame.pixels.shape[:2]
        return f"{self.name}, {width} × {height}"

    def _run(self) -> None:
        while True:
            device = self._open()
            try:
                self.problem = self._drain(device)
            finally:
                device.release()
            with self._lock:
                if self._readers.idle_s():
                    self._running = False
                    return
            time.sleep(_RETRY_S)

    def _open(self) -> cv2.VideoCapture:
        if "://" not in self._source:
            return cv2.VideoCapture(int(self._source) if self._source.isdecimal() else self._source)
        patience_ms = round(1000 * self.timeout_s)
        limits = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            patience_ms,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            patience_ms,
        ]
        return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, limits)

    def _drain(self, device: cv2.VideoCapture) -> str:
        """Until nobody has read for a while, or it fails, which is what this then returns."""
        if not device.isOpened():
            return f"camera {self.name} cannot be opened. Is it plugged in, and free?"
        if device.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
            return f"{self.name} is a recording, and shows nothing about now"
        self.problem, warm_at = "", time.monotonic() + self._warm_up_s
        while self._readers.idle_s() < _KEPT_OPEN_S:
            asked_at = time.monotonic()
            if not device.grab():
                return f"camera {self.name} has stopped sending frames"
            received_at, number = time.monotonic(), next(self._numbers)
            if asked_at >= warm_at and not self._readers.idle_s():
                decoded, pixels = device.retrieve()
                if decoded:
                    shot = Shot(Frame(pixels), asked_at, received_at, number)
                    self._readers.deliver(shot, pixels.nbytes)
        return ""


class CaptureFollower(Follower[Shot]):
    def __init__(self, capture: Capture, keys: CameraObserve) -> None:
        super().__init__(capture.timeout_s, keys.period)
        self._capture, self._reading = capture, CameraReading(keys)
        self._latency_s = DEFAULT_LATENCY_S if keys.latency is None else keys.latency

    def listen(self) -> Inbox[Shot]:
        return self._capture.listen()

    def number(self, item: Shot) -> tuple[str, int]:
        return self._capture.name, item.number

    def silence(self) -> str:
        return self._capture.problem or f"camera {self._capture.name} sent no frame"

    def forget(self) -> None:
        super().forget()
        self._reading.forget()

    def interpreter(self, occasion: Occasion) -> Interpreter[Shot]:
        fresh_from = max(time.monotonic(), occasion.changed_at + self._latency_s)
        look = self._reading.looker(occasion)

        def interpret(shot: Shot) -> Finding | RefusedError:
            if shot.asked_at < fresh_from:
                return RefusedError("no frame came that was taken after the request")
            if isinstance(found := look(shot.frame, shot.frame.encoded), RefusedError):
                return found
            timestamp = Timestamp(self._capture.name, shot.received_at, shot.received_at)
            return replace(found, timestamps=(timestamp,))

        return interpret
