"""Scripted instruments on ptys, and a bridge to servers that are not ours."""

import os
import select
import threading
import time
import tty
from contextlib import contextmanager

from cognizer_ros.drivers.base import Deadline, SteadyClock
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.station import Station
from cognizer_ros.sim.pty_instrument import PtyInstrument

FOREVER = Deadline(SteadyClock())


def leased(rig_file, holder="me"):
    """Return the rig's devices by name, opened and leased for as long as any test lasts."""
    station = Station(rig_file.rig, SteadyClock())
    devices = {name: Device(name, driver, station) for name, driver in rig_file.drivers.items()}
    for name, device in devices.items():
        assert (device.open(), station.acquire(name, holder, 600)) == (None, None)
        device.active = True
    return devices


class Scripted:
    """The driver of one device's `keys`, and an instrument that gives `replies` by command."""

    def __init__(self, folder, keys, replies, end=b"\n"):
        self.replies, self.heard, self.heard_at = replies, [], []
        self.port, self._end = folder / "port", end
        self.plug_in()
        self.rig = f"devices: {{it: {{port: {self.port}, {keys}}}}}"
        self.read_rig = read_rig(Document(str(folder / "rig.yaml"), self.rig))
        self.driver = self.read_rig.drivers["it"]

    def plug_in(self):
        self.instrument = PtyInstrument(self.port, self._respond, self._end)

    def _respond(self, line):
        self.heard.append(line)
        self.heard_at.append(time.monotonic())
        reply = self.replies.get(line)
        return reply() if callable(reply) else reply

    def read(self, quantity):
        return self.driver.read(quantity, FOREVER).value

    def set(self, control, text):
        return self.driver.write(self.read_rig.rig.control(control).parse(text), FOREVER)

    def close(self):
        self.driver.close()
        self.instrument.unplug()


@contextmanager
def pty_at(link):
    """Yields the far end of a pty whose near end is `link`."""
    far, near = os.openpty()
    tty.setraw(near)
    link.symlink_to(os.ttyname(near))
    try:
        yield far
    finally:
        os.close(far)
        os.close(near)


class Cable:
    """Joins two descriptors. `tamper` gets what goes from the second to the first."""

    def __init__(self, ours, theirs):
        self.sent, self.tamper = [], lambda data: data
        self.ours, self._theirs, self._is_cut = ours, theirs, False
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def _carry(self):
        while not self._is_cut:
            for end in select.select([self.ours, self._theirs], [], [], 0.02)[0]:
                data = os.read(end, 4096)
                if end == self.ours:
                    self.sent.append(data)
                    os.write(self._theirs, data)
                else:
                    os.write(self.ours, self.tamper(data))

    def close(self):
        self._is_cut = True
        self._thread.join()
