"""A supply, a lead, a linear regulator and an electronic load."""

from collections.abc import Iterable
from dataclasses import dataclass

from cognizer_ros.core.errors import require_known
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
            require_known("fault", fault, circuit["faults"])
            values |= circuit["faults"][fault]
        return cls(**{name: float(value) for name, value in values.items()})


@dataclass(frozen=True)
class OperatingPoint:
    iin: float
    vin: float
    vout: float
    iout: float
    current_limited: bool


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
