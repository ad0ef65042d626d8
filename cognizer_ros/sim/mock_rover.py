"""The rover in two dimensions, without Gazebo: boxes, wheels that can slip, and noisy sensors."""

import math
import time
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from cognizer_ros.sim.rover_topics import RoverTopics
from cognizer_ros.sim.scenes import numbers, part

STEP_S = 0.02
_GRAVITY, _MASS_KG, _BUMPER_M = 9.81, 5.0, 0.17
_BEAMS, _RANGE_M = 360, (0.1, 10.0)
_WIDTH, _HEIGHT, _FOV, _EYE_M = 160, 120, math.radians(60), 0.12
_SKY, _FLOOR = (180, 200, 230), (120, 120, 120)


@dataclass
class _Block:
    centre: NDArray[Any]
    half: NDArray[Any]
    height: float
    colour: NDArray[Any]
    mass_kg: float
    """Infinite for one that is fixed."""

    def distances(self, origin: NDArray[Any], directions: NDArray[Any]) -> NDArray[Any]:
        """Along each ray. Infinite where it misses."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = [(self.centre + side * self.half - origin) / directions for side in (-1, 1)]
        enter, leave = np.minimum(*ends).max(axis=1), np.maximum(*ends).min(axis=1)
        return np.where((enter <= leave) & (enter > 0), enter, np.inf)


def _block(model: Element) -> _Block:
    size = numbers(model, ".//collision//box/size")
    is_fixed = part(model, "static").text == "true"
    return _Block(
        centre=np.array(numbers(model, "pose")[:2]),
        half=np.array(size[:2]) / 2,
        height=size[2],
        colour=np.array(numbers(model, ".//diffuse")[:3]) * 200,
        mass_kg=math.inf if is_fixed else numbers(model, ".//mass")[0],
    )


class MockRover:
    def __init__(self, scene: Element, topics: RoverTopics) -> None:
        self.place, self.heading = np.zeros(2), 0.0
        self._topics, self._random = topics, np.random.default_rng()
        models = scene.iterfind("world/model")
        self._blocks = [_block(m) for m in models if m.get("name") not in ("floor", "rover")]
        self._friction = numbers(scene, ".//model[@name='floor']//mu")[0]
        self._has_lidar = scene.find(".//sensor[@name='lidar']") is not None
        self._is_covered = scene.find(".//visual[@name='lens_cap']") is not None
        self._charge = numbers(scene, ".//initial_charge")[0] / numbers(scene, ".//capacity")[0]
        full, drop = (
            numbers(scene, f".//open_circuit_voltage_{k}_coef")[0] for k in ("constant", "linear")
        )
        self._volts = full + drop * (1 - self._charge)
        self._wanted, self._speed, self._force_n = (0.0, 0.0), 0.0, 0.0
        self._counted, self._counted_heading = np.zeros(2), 0.0
        """Where the wheels say that it is."""
        self._steps, self._stepped_at = 0, time.monotonic()

    def drive(self, speed: float, turn: float) -> None:
        self._move()
        self._wanted = speed, turn

    def step(self) -> None:
        self._move()
        self._steps += 1
        topics, at, noise = self._topics, time.time(), self._random.normal
        topics.clock(at)
        topics.bumper(at, (self._force_n + noise(0, 0.05), 0, 0))
        attitude = _attitude(self.heading + noise(0, 1e-4))
        topics.imu(at, attitude, (0, 0, self._wanted[1]), noise((0, 0, _GRAVITY), 0.02).tolist())
        topics.odometry(at, self._counted.tolist(), _attitude(self._counted_heading), *self._wanted)
        if self._steps % 5 == 0:
            topics.battery(at, self._volts + noise(0, 0.005), self._charge)
            topics.image(at, _WIDTH, _HEIGHT, self._picture().tobytes())
        if self._steps % 5 == 2 and self._has_lidar:
            angles = np.linspace(-math.pi, math.pi, _BEAMS, endpoint=False)
            ranges = self._cast(angles).min(axis=0) + noise(0, 0.003, _BEAMS)
            topics.scan(at, angles[[0, -1]].tolist(), _RANGE_M, ranges.tolist())

    def _move(self) -> None:
        now = time.monotonic()
        elapsed_s, self._stepped_at = now - self._stepped_at, now
        speed, turn = self._wanted
        self._counted += speed * elapsed_s * _direction(self._counted_heading)
        self._counted_heading += turn * elapsed_s
        grip = self._friction * _GRAVITY * elapsed_s
        self._speed += min(max(speed - self._speed, -grip), grip)
        self.heading += turn * elapsed_s * min(1.0, self._friction)
        travel, self._force_n = abs(self._speed) * elapsed_s, 0.0
        distances = self._cast(np.array([0.0 if self._speed >= 0 else math.pi]))[:, 0]
        block, gap = self._blocks[distances.argmin()], max(0.0, distances.min() - _BUMPER_M)
        along = math.copysign(1, self._speed) * _direction(self.heading)
        if travel > gap:
            self._force_n = -self._friction * _GRAVITY * min(block.mass_kg, _MASS_KG) * (speed > 0)
            if block.mass_kg < _MASS_KG:
                block.centre += (travel - gap) * along
            else:
                travel, self._speed = gap, 0.0
        self.place += travel * along

    def _cast(self, angles: NDArray[Any]) -> NDArray[Any]:
        """By block and ray."""
        directions = _direction(self.heading + angles).T
        return np.array([block.distances(self.place, directions) for block in self._blocks])

    def _picture(self) -> NDArray[Any]:
        focal = _WIDTH / 2 / math.tan(_FOV / 2)
        angles = np.arctan((_WIDTH / 2 - np.arange(_WIDTH)) / focal)
        rises = (_HEIGHT / 2 - np.arange(_HEIGHT))[:, None] / focal
        distances = self._cast(angles) * np.cos(angles)
        heights = _EYE_M + rises * distances.min(axis=0)
        seen = [self._blocks[index] for index in distances.argmin(axis=0)]
        picture = np.tile([block.colour for block in seen], (_HEIGHT, 1, 1))
        picture[heights < 0] = _FLOOR
        picture[heights > [block.height for block in seen]] = _SKY
        light = 0.02 if self._is_covered else 1.0
        return np.asarray(light * picture + self._random.integers(0, 3, picture.shape), np.uint8)


def _direction(heading: Any) -> NDArray[Any]:
    return np.array([np.cos(heading), np.sin(heading)])


def _attitude(heading: float) -> tuple[float, ...]:
    return 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)
