"""One camera quantity, as its rig describes it."""

from collections.abc import Callable

import numpy as np

from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_amount
from cognizer_ros.drivers.base import Occasion, RefusedError
from cognizer_ros.drivers.live.finding import Finding
from cognizer_ros.drivers.vision import codes, measures
from cognizer_ros.drivers.vision.frame import Frame
from cognizer_ros.drivers.vision.schema import POSE, CameraObserve, plugins

_FARTHEST_M = 100
"""Without a `range`, depth beyond this is taken for millimetres that were sent as metres."""

Look = Callable[[Frame, Callable[[], bytes]], Finding | RefusedError]
Calibration = Callable[[Frame], codes.Optics | RefusedError]


class CameraReading:
    def __init__(self, keys: CameraObserve, calibration: Calibration | None = None) -> None:
        self._keys, self._gauge, self._edges = keys, keys.gauge(), keys.edges()
        self._calibration = calibration
        self._mark: Frame | None = None
        self._measure = {
            "mean": self._mean,
            "sharpness": lambda part: (self._gauge.value(measures.sharpness(part)), ""),
            "colour": self._colour,
            "marker": self._marker,
            "qr": self._qr,
            "depth": self._depth,
        }.get(str(keys.read), self._plugged_in)
        is_plugin = self._measure == self._plugged_in and not keys.is_relative()
        self._plugin = plugins()[str(keys.read)].load() if is_plugin else None

    def forget(self) -> None:
        self._mark = None

    def looker(self, occasion: Occasion) -> Look:
        """For the fresh frames of one reading or watch, each with how to keep it."""
        mark = None if occasion.mark else self._mark
        if self._keys.is_relative() and not mark and not occasion.mark:
            raise RefusedError("no frame was marked to compare with")

        def look(frame: Frame, raw: Callable[[], bytes]) -> Finding | RefusedError:
            nonlocal mark
            try:
                rows, columns = self._region(frame)
                part, doubt = frame.within(rows, columns), ""
                if self._keys.is_relative():
                    if mark is None:
                        self._mark = mark = part
                        return RefusedError("one frame came, and a change needs two")
                    value, note = self._gauge.value(measures.changed_fraction(part, mark), ""), ""
                    is_same = np.array_equal(part.pixels, mark.pixels, equal_nan=True)
                    only_marks = occasion.mark and not occasion.watch
                    if is_same and not only_marks and not self._keys.steady:
                        doubt = "possibly frozen: the frame is the same as before, bit for bit"
                elif self._keys.field:
                    if isinstance(optics := self._optics(frame), RefusedError):
                        return optics
                    value, note = self._pose(part, (columns.start, rows.start), optics), ""
                else:
                    value, note = self._measure(part)
            except RefusedError as error:
                raise RefusedError(str(error), raw()) from None
            return Finding(value, raw, note, doubt, bulky=True)

        return look

    def _region(self, frame: Frame) -> tuple[slice, slice]:
        height, width = frame.pixels.shape[:2]
        edges, relative = self._edges or ([0, 0, 1, 1], True)
        sizes = (width, height) * 2 if relative else (1,) * 4
        left, top, right, bottom = (round(e * size) for e, size in zip(edges, sizes, strict=True))
        if not (left < right <= width and top < bottom <= height):
            raise RefusedError(f"the region does not lie in a frame of {width} × {height} pixels")
        return slice(top, bottom), slice(left, right)

    def _mean(self, part: Frame) -> tuple[Value, str]:
        if part.metres_per_unit or self._keys.unit:
            metres, note = measures.depths(part)
            return self._distance(float(metres.mean())), note
        return self._gauge.value(measures.mean(part)), ""

    def _depth(self, part: Frame) -> tuple[Value, str]:
        metres, note = measures.depths(part)
        return self._distance(float(np.median(metres))), note

    def _distance(self, metres: float) -> Value:
        if not self._gauge.limits and metres * float(self._gauge.scale) > _FARTHEST_M:
            raise RefusedError(
                f"{metres:g} m is outside the range of 0 to {_FARTHEST_M} m. If the camera sends "
                "millimetres, say 'scale: 0.001'"
            )
        return self._gauge.value(round(metres, 6), "m")

    def _colour(self, part: Frame) -> tuple[Value, str]:
        return self._gauge.value(measures.colour_fraction(part, self._keys.colour), ""), ""

    def _marker(self, part: Frame) -> tuple[Value, str]:
        found = codes.find_markers(part, self._keys.dictionary, self._keys.marker)
        return self._gauge.value(bool(found)), ""

    def _optics(self, frame: Frame) -> codes.Optics | RefusedError:
        if self._keys.fov:
            return codes.Optics.pinhole(frame, float(parse_amount(self._keys.fov, "rad")))
        assert self._calibration
        return self._calibration(frame)

    def _pose(self, part: Frame, origin: tuple[int, int], optics: codes.Optics) -> Value:
        keys = self._keys
        assert keys.size and keys.field
        if len(found := codes.find_markers(part, keys.dictionary, keys.marker)) != 1:
            problem = f"ambiguous: {len(found)} of them are" if found else "it is not"
            raise RefusedError(f"marker {keys.marker}: {problem} in view")
        pose = codes.marker_pose(found[0] + origin, float(parse_amount(keys.size, "m")), optics)
        return self._gauge.value(round(pose[keys.field], 6), POSE[keys.field])

    def _qr(self, part: Frame) -> tuple[Value, str]:
        if len(texts := set(codes.qr_texts(part))) > 1:
            raise RefusedError(f"ambiguous: {len(texts)} QR codes are in view; give it a 'region'")
        if not any(texts):
            raise RefusedError("no QR code that can be read is in view")
        return self._gauge.value(texts.pop()), ""

    def _plugged_in(self, part: Frame) -> tuple[Value, str]:
        assert self._plugin
        try:
            held = self._plugin(part, **self._keys.options)
        except RefusedError:
            raise
        except Exception as error:  # a user's mistake gives no value, and ends nothing
            raise RefusedError(f"the reading '{self._keys.read}' failed: {error!r}") from None
        return self._gauge.value(held.item() if isinstance(held, np.generic) else held), ""
