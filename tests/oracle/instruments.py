"""The instruments around a subject, and their own log of all that they heard and said."""

import random
import struct
import threading
from dataclasses import dataclass

from oracle.rigs import MODBUS_IDENTITY, MODBUS_SCALE

SET, READ = "set", "read"
_COMMAND_S = 0.002


@dataclass(frozen=True, slots=True)
class Event:
    at: float
    kind: str
    device: str
    name: str
    value: float | str
    ended: float

    def __str__(self):
        return f"{self.at:9.3f}  {self.kind:4} {self.device}.{self.name} = {self.value}"


class Instruments:
    def __init__(self, rig, subject, seed):
        self.rig, self.subject, self._events = rig, subject, []
        self._random, self._lock = random.Random(seed), threading.Lock()
        self._channels = {(c.device, c.quantity): c for c in rig.channels}
        self._registers, self._last_set = {}, {}

    def log(self, since=0.0):
        return sorted((each for each in self._events if each.at >= since), key=lambda e: e.at)

    def set(self, control, value, now):
        with self._lock:
            self.subject.command(now, control, value)
            device = self.rig.controls[control].device
            self._last_set[control] = event = Event(now, SET, device, control, value, now)
            self._events.append(event)

    def read(self, device, quantity, now, *, at_once=False):
        """Return the value at some instant of the reading, and when the reading is over."""
        channel, subject = self._channels[device, quantity], self.subject
        ended = now + (0.0 if at_once else channel.latency_s)
        with self._lock:
            at = self._random.uniform(now, ended)
            value = subject.value(quantity, at)
            if not isinstance(value, str):
                is_routed = all(
                    subject.setting(name, at) == channel.via.get(name, self.rig.controls[name].safe)
                    for name in self.rig.routing_of[device]
                )
                value = round(value + channel.error if is_routed else -7.0, 4)
            self._events.append(Event(now, READ, device, quantity, value, ended))
        return value, ended

    def hear_text(self, device, line, now):
        """Return the reply to a line, and when the instrument has dealt with it."""
        reply, ended = "", now + _COMMAND_S
        match line.removesuffix("?").split():
            case ["SET", control, value]:
                self.set(
                    control, value if self.rig.controls[control].choices else float(value), now
                )
            case ["READ", quantity]:
                value, ended = self.read(device, quantity, now)
                reply = f"{value}\n"
            case ["GET", control]:
                reply = f"{self._shown(control, now)}\n"
            case ["*IDN"]:
                reply = f"ACME,{device}\n"
        return reply.encode(), ended

    def _shown(self, control, now):
        """A setting shows at once, though its effect is yet to come."""
        with self._lock:
            last = self._last_set.get(control)
            if last and now - last.at < self.rig.controls[control].settle_s:
                return last.value
            return self.subject.setting(control, now)

    def hear_modbus(self, device, frame, now):
        """Return the reply to an RTU frame, and when the instrument has dealt with it."""
        _, function, register, count = struct.unpack(">BBHH", frame[:6])
        name, ended = self.rig.registers(device)[register // 2 - 1], now + _COMMAND_S
        if function == 16:
            self._registers[name] = data = frame[7:11]
            self.set(name, round(struct.unpack(">i", data)[0] * MODBUS_SCALE, 4), now)
            return _with_crc(frame[:6]), ended
        if register == 0:
            data = struct.pack(">H", MODBUS_IDENTITY)
        elif name in self.rig.controls:
            data = self._registers.get(name, bytes(4))
        else:
            value, ended = self.read(device, name, now)
            data = struct.pack(">i", round(value / MODBUS_SCALE))
        return _with_crc(frame[:2] + bytes([2 * count]) + data), ended


def _with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + struct.pack("<H", crc)
