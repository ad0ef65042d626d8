"""The instruments of `config/buck.rig.yaml`, in their own wire formats, around a circuit."""

import json
import math
import random
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from cognizer_ros.drivers.person.question import Question
from cognizer_ros.drivers.serial.driver import SIMULATED_MARK
from cognizer_ros.files.document import read_text
from cognizer_ros.files.shipped import shipped
from cognizer_ros.sim.lag import Lag
from cognizer_ros.sim.pty_instrument import PtyInstrument
from cognizer_ros.sim.spice import netlist, solved

_PAIRS = {
    "1": ("in", "0"),
    "2": ("feed", "in"),
    "3": ("out", "0"),
    "4": ("out", "sink"),
    "5": ("fb", "0"),
    "6": ("reg", "0"),
    "7": ("sw", "reg"),
}
_TEST_CURRENT_A, _SWITCHING = 1e-4, "150k"
_MEASURING_S, _PRINT_EVERY_S, _WARMING_S, _AIR_C = 0.02, 0.1, 0.5, 25.0
_LIT_V = 1.5


class BuckBench:
    """Runs from construction until `close`. `rig` is a rig file with its ports."""

    def __init__(self, faults: Iterable[str] = (), *, seed: int | None = None) -> None:
        self.fit(faults)
        self.volts = self.limit = self.amps = 0.0
        self.is_powered = self.is_loaded = False
        self.function, self.full_scale, self.channel = "VOLT:DC", 10.0, "0"
        self._errors: list[str] = []
        self._warming, self._random = Lag(_WARMING_S), random.Random(seed)
        self._folder = tempfile.TemporaryDirectory(prefix="cognizer-mock-")
        folder = Path(self._folder.name)
        self.instruments = {
            "supply": PtyInstrument(folder / "supply", self._supply, end=b""),
            "load": PtyInstrument(folder / "load", _lines(self._load, "\n")),
            "meter": PtyInstrument(folder / "meter", _lines(self._meter, "\r\n")),
            "mux": PtyInstrument(folder / "mux", _lines(self._mux, "\r\n")),
            "probe": PtyInstrument(folder / "probe", lambda line: None),
        }
        text = re.sub(
            r"/dev/serial/by-id/your-(\w+)",
            lambda port: json.dumps(str(folder / port[1])),
            read_text(shipped("config/buck.rig.yaml")),
        )
        self.rig = folder / "buck.rig.yaml"
        self.rig.write_text(f"standing: simulated\n{text}", encoding="utf-8")
        self._closing = threading.Event()
        self._printer = threading.Thread(target=self._print_temperature, daemon=True)
        self._printer.start()

    def fit(self, faults: Iterable[str]) -> None:
        """Another board."""
        self.faults = [*faults]
        self._circuit = netlist("buck", self.faults)

    def operator(self, question: Question, is_withdrawn: Callable[[], bool]) -> str:
        """Looks at the LED, and reseats the lead."""
        if "done" in question.choices:
            self.fit(fault for fault in self.faults if fault != "open-lead")
            return "done"
        return "green" if self._point()["anode"] > _LIT_V else "dark"

    def close(self) -> None:
        self._closing.set()
        self._printer.join()
        for instrument in self.instruments.values():
            instrument.unplug()
        self._folder.cleanup()

    def _point(self, analysis: str = "op\nprint all", more: str = "") -> Mapping[str, float]:
        supply = f"volts={self.volts} amps={self.limit} powered={self.is_powered:d}"
        settings = f".param {supply} demand={self.amps * self.is_loaded}"
        return {"0": 0.0, **solved(f"{self._circuit}\n{settings}\n{more}", analysis)}

    def _supply(self, line: str) -> bytes | None:
        header, _, argument = line.partition(":")
        match header:
            case "*IDN?":
                return f"KORAD KA3005P {SIMULATED_MARK}".encode()
            case "VSET1?":
                return b"%05.2f" % self.volts
            case "ISET1?":
                return b"%.3f7" % self.limit  # with the stray byte of some firmware
            case "VOUT1?":
                return b"%05.2f" % abs(self._point()["terminal"])
            case "IOUT1?":
                return b"%.3f" % abs(((point := self._point())["feed"] - point["in"]) / 0.1)
            case "STATUS?":
                is_limiting = self.is_powered and self._point()["terminal"] < self.volts - 0.1
                return bytes([self.is_powered << 6 | (not is_limiting)])
            case "VSET1":
                self.volts = float(argument)
            case "ISET1":
                self.limit = float(argument)
            case "OUT0" | "OUT1":
                self.is_powered = header == "OUT1"
        return None

    def _load(self, header: str, argument: str) -> str | None:
        match header:
            case "*IDN?":
                return f"RND 320-KEL103 V2.60 SN:{SIMULATED_MARK}"
            case ":MEAS:CURR?":
                return f"{((point := self._point())['out'] - point['sink']) / 0.1:.4f}A"
            case ":CURR?":
                return f"{self.amps:.4f}A"
            case ":INP?":
                return "ON" if self.is_loaded else "OFF"
            case ":CURR":
                self.amps = float(argument.removesuffix("A"))
            case ":INP":
                self.is_loaded = argument == "ON"
        return None

    def _meter(self, header: str, argument: str) -> str | None:
        if header == "*IDN?":
            return f"HEWLETT-PACKARD,34401A,0,{SIMULATED_MARK}"
        if header == "SYST:ERR?":
            return self._errors.pop(0) if self._errors else '+0,"No error"'
        if header == "READ?":
            time.sleep(_MEASURING_S)
            value = self._measure() + self._random.gauss(0, 1e-6 * self.full_scale)
            return f"{value if abs(value) <= 1.2 * self.full_scale else 9.9e37:+.8E}"
        if header.startswith("CONF:"):
            self.function = header.removeprefix("CONF:")
            self.full_scale = float(argument.partition(",")[0] or 10)
        elif header != "SYST:REM":
            self._errors.append('-113,"Undefined header"')
        return None

    def _measure(self) -> float:
        if self.channel not in _PAIRS:
            return math.inf if self.function == "RES" else 0.0
        high, low = _PAIRS[self.channel]
        if self.function == "VOLT:AC":
            analysis = f"ac lin 1 {_SWITCHING} {_SWITCHING}\nlet peak = mag(v({high}))\nprint peak"
            return self._point(analysis)["peak"] / math.sqrt(2)
        if self.function == "RES":
            point = self._point(more=f"Itest {low} {high} {_TEST_CURRENT_A}")
            return (point[high] - point[low]) / _TEST_CURRENT_A
        return (point := self._point())[high] - point[low]

    def _mux(self, header: str, argument: str) -> str | None:
        if header == "*IDN?":
            return f"MUX-8 {SIMULATED_MARK}"
        self.channel = argument
        return "OK"

    def _print_temperature(self) -> None:
        while not self._closing.wait(_PRINT_EVERY_S):
            self._warming.aim(self._point()["case"] - _AIR_C)
            case = _AIR_C + self._warming.now() + self._random.gauss(0, 0.1)
            self.instruments["probe"].say(b"case=%.2f air=%.2f\r\n" % (case, _AIR_C))


def _lines(handle: Callable[[str, str], str | None], end: str) -> Callable[[str], bytes | None]:
    def respond(line: str) -> bytes | None:
        header, _, argument = line.partition(" ")
        return None if (reply := handle(header, argument)) is None else (reply + end).encode()

    return respond
