"""Rigs of simple instruments on ptys, whose every reading is 1 V."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from cognizer_ros.sim.pty_instrument import PtyInstrument


def rig(folder, numbers, channels, heard=None):
    """Device dN reads dN_q0 and so on, and sets dN_level. Each line is added to `heard`."""
    level = {"command": "LEVEL {value}", "unit": "V", "range": ["0 V", "5 V"], "safe": "0 V"}
    devices = {
        f"d{n}": {
            "observe": {f"d{n}_q{q}": {"query": f"Q{q}?", "unit": "V"} for q in range(channels)},
            "act": {f"d{n}_level": level},
        }
        for n in numbers
    }
    return _rig(folder, devices, 0.0, heard)


def gauge(folder, name, seconds):
    """One device, which takes that long to read `level`."""
    level = {"query": "L?", "unit": "V", "price": f"{seconds + 0.001} s"}
    return _rig(folder, {name: {"observe": {"level": level}}}, seconds, None)


def task(folder, numbers, channels):
    """It sets every device's control, and has a claim for each channel."""
    claims = {f"d{n} q{q}": f"d{n}_q{q} > 0.5 V" for n in numbers for q in range(channels)}
    given = {f"d{n}_level": "1 V" for n in numbers}
    (path := folder / "fleet.task.yaml").write_text(json.dumps({"given": given, "claims": claims}))
    return path


@contextmanager
def _rig(folder, devices, reading_s, heard):
    """Yields its file."""

    def instrument(name):
        def respond(line):
            if line == "*IDN?":
                return b"ACME,SIMULATED\n"
            if heard is not None:
                heard.append((name, line))
            if line.endswith("?"):
                time.sleep(reading_s)
                return b"1.0\n"
            return None

        return PtyInstrument(folder / name, respond)

    instruments = [instrument(name) for name in devices]
    for keys, each in zip(devices.values(), instruments, strict=True):
        identify = {"query": "*IDN?", "expect": "ACME"}
        keys |= {"driver": "serial", "port": str(each.port), "identify": identify}
    path = folder / f"{next(iter(devices))}.rig.yaml"
    path.write_text(json.dumps({"name": path.stem, "devices": devices}))
    try:
        yield path
    finally:
        with ThreadPoolExecutor(len(instruments)) as hands:
            hands.map(PtyInstrument.unplug, instruments)
