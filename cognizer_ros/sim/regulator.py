"""A supply, a lead, a linear regulator and an electronic load."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.files.document import Document
from cognizer_ros.files.shipped import shipped

_AMBIENT_C, _FOLDBACK_FROM_C, _SHUTDOWN_C = 25.0, 125.0, 200.0
_LOAD_RESISTANCE = 0.1
"""The least that the load can present."""


@dataclass(frozen=True)
class Parts:
    reference: float
    dropout: float
    output_resistance: float
    quiescent_current: float
    lead_resistance: float
    input_shunt: float
    thermal_resistance: float

    @classmethod
    def load(cls, faults: Iterable[str] = ()) -> "Parts":
        circuit = Document.load(shipped("hardware/circuits/regulator.yaml")).data
        values = circuit["healthy"]
        for fault in faults:
            if fault not in circuit["faults"]:
                raise InputError(f"unknown fault '{fault}'. {suggest(fault, circuit['faults'])}")
            values |= circuit["faults"][fault]
        return cls(**{name: float(value) for name, value in values.items()})


@dataclass(frozen=True)
class OperatingPoint:
    iin: float
    vin: float
    vout: float
    iout: float
    current_limited: bool


class Lag:
    """A setting that takes time to take effect, so that a reading taken too soon is wrong."""

    def __init__(self, time_constant_s: float) -> None:
        self._time_constant_s = time_constant_s
        self._move = (0.0, 0.0, 0.0)

    @property
    def target(self) -> float:
        return self._move[1]

    def aim(self, target: float) -> None:
        self._move = (self.now(), target, time.monotonic())

    def now(self) -> float:
        start, target, since = self._move
        return target + (start - target) * math.exp(
            (since - time.monotonic()) / self._time_constant_s
        )


def operating_point(parts: Parts, volts: float, limit: float, demand: float) -> OperatingPoint:
    def at(vin: float) -> OperatingPoint:
        unloaded = max(0.0, min(parts.reference, vin - parts.dropout))
        iout = min(demand, unloaded / (_LOAD_RESISTANCE + parts.output_resistance))
        vout = unloaded - iout * parts.output_resistance
        junction_c = _AMBIENT_C + (vin - vout) * iout * parts.thermal_resistance
        folded = (junction_c - _FOLDBACK_FROM_C) / (_SHUTDOWN_C - _FOLDBACK_FROM_C)
        vout *= 1 - min(1.0, max(0.0, folded))
        quiescent = parts.quiescent_current * min(1.0, vin / parts.dropout)
        iin = iout + quiescent + vin / parts.input_shunt
        return OperatingPoint(iin, vin, vout, iout, current_limited=iin > limit)

    # The input draws more as vin rises, so bisect for the most that the supply can sustain.
    low, high = 0.0, max(volts, 0.0)
    for _ in range(40):
        point = at((low + high) / 2)
        if point.current_limited or point.vin + point.iin * parts.lead_resistance > volts:
            high = point.vin
        else:
            low = point.vin
    return at(high)
