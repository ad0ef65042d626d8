"""The supply, load and meter of `config/bench.rig.yaml`, around a regulator."""

import json
import random
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from cognizer_ros.drivers.serial.driver import SIMULATED_MARK
from cognizer_ros.files.document import read_text
from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.lag import Lag
from cognizer_ros.sim.pty_instrument import PtyInstrument
from cognizer_ros.sim.regulator import OperatingPoint, Parts, operating_point

_MODELS = {"supply": "PS-3005", "load": "EL-150", "meter": "DM-65"}
_COMMAND_S = 0.002
_LOAD_OFFSET_V = 0.012


class MockBench:
    """Runs from construction until `close`. `rig` is a rig file with its ports."""

    def __init__(self, parts: Parts, *, seed: int | None = None, rig: Path | None = None) -> None:
        """In `rig`, /dev/ttyUSB0, 1 and 2 stand for the supply, the load and the meter."""
        text = read_text(rig or shipped("config/bench.rig.yaml"))
        self.parts = parts
        self.measuring_s = {"supply": 0.015, "load": 0.01, "meter": 0.12}
        self.volts, self.limit, self.output, self.probe = 0.0, 0.1, False, ""
        self._terminals, self._demand = Lag(0.008), Lag(0.015)
        self._random = random.Random(seed)
        self._folder = tempfile.TemporaryDirectory(prefix="cognizer-mock-")
        folder = Path(self._folder.name)
        handlers = {"supply": self._supply, "load": self._load, "meter": self._meter}
        self.instruments = {
            name: PtyInstrument(folder / name, partial(self._respond, name, handler))
            for name, handler in handlers.items()
        }
        for number, instrument in enumerate(self.instruments.values()):
            text = json.dumps(str(instrument.port)).join(
                re.split(rf"[\"']?/dev/ttyUSB{number}\b[\"']?", text)
            )
        self.rig = folder / "bench.rig.yaml"
        for beside in rig.absolute().parent.iterdir() if rig else ():  # it may name them
            if beside.name not in (self.rig.name, *handlers):
                (folder / beside.name).symlink_to(beside)
        self.rig.write_text(text, encoding="utf-8")

    @property
    def load_current(self) -> float:
        return self._demand.target

    def close(self) -> None:
        for instrument in self.instruments.values():
            instrument.unplug()
        self._folder.cleanup()

    def _respond(
        self, name: str, handler: Callable[[str, str], str | None], line: str
    ) -> bytes | None:
        time.sleep(self.measuring_s[name] if line.startswith("MEAS") else _COMMAND_S)
        header, _, argument = line.partition(" ")
        reply = None
        if line == "*IDN?":
            reply = f"Cognizer,{_MODELS[name]},{SIMULATED_MARK},1.0"
        else:
            with suppress(ValueError):  # an instrument ignores what it cannot parse
                reply = handler(header, argument)
        return None if reply is None else f"{reply}\r\n".encode()

    def _now(self) -> OperatingPoint:
        return operating_point(self.parts, self._terminals.now(), self.limit, self._demand.now())

    def _noisy(self, value: float, amplitude: float) -> float:
        return value + self._random.triangular(-amplitude, amplitude)

    def _supply(self, header: str, argument: str) -> str | None:
        match header:
            case "MEAS:CURR?":
                return f"{self._noisy(self._now().iin, 0.001):.4f}"
            case "MODE?":
                return "CC" if self._now().current_limited else "CV"
            case "CURR":
                self.limit = float(argument)
            case "VOLT":
                self.volts = float(argument)
            case "OUTP":
                self.output = argument == "ON"
        self._terminals.aim(self.volts if self.output else 0.0)
        return None

    def _load(self, header: str, argument: str) -> str | None:
        match header:
            case "MEAS:VOLT?":
                return f"{self._noisy(self._now().vout + _LOAD_OFFSET_V, 0.015):.3f}"
            case "MEAS:CURR?":
                return f"{self._noisy(self._now().iout, 0.002):.3f}"
            case "CURR":
                self._demand.aim(float(argument))
        return None

    def _meter(self, header: str, argument: str) -> str | None:
        match header:
            case "MEAS:VOLT:DC?":
                point = self._now()
                volts = {"(@1)": point.vin, "(@2)": point.vout}.get(self.probe, 0.0)
                return f"{self._noisy(volts, 0.0003):+.5E}"
            case "ROUT:CLOS" | "ROUT:OPEN:ALL":
                self.probe = argument
        return None
