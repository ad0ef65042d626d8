"""A rig as the oracle knows it, and the rig file that says the same to the product."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from oracle.checks import amount

HOLD = "hold"
UNITS = {
    "vout": "V", "aux": "V", "vin": "V", "offset": "V", "trim": "V", "iin": "A", "temp": "degC",
    "ohms": "ohm", "strokes": "", "clearance": "m", "travel": "m",
}  # fmt: skip
WORDS = {"flag": ("ok", "fault"), "grip": ("open", "closed")}
ROLES = {"clearance": "clearance", "travel": "odometry", "temp": "temperature"}
CONTROL_ROLES = {"volts": "supply", "limit": "current limit", "load": "load", "speed": "drive"}
MODBUS_IDENTITY = 4242
MODBUS_SCALE = 0.0001


@dataclass(frozen=True)
class Control:
    name: str
    device: str
    safe: float | str
    settle_s: float = 0.0
    unit: str = ""
    range: tuple = ()
    choices: tuple = ()
    routes: bool = False
    read_back: bool = False
    max_time_s: float = 0.0


@dataclass(frozen=True)
class Channel:
    quantity: str
    device: str
    latency_s: float
    accuracy: float = 0.0
    error: float = 0.0
    """What the instrument adds to the truth, which is within its accuracy."""
    via: dict = field(default_factory=dict)
    samples: int = 1
    keeps: bool = False


@dataclass(frozen=True)
class Interlock:
    text: str
    controls: tuple
    allows: Callable[..., bool]

    def holds(self, settings):
        return self.allows(*(settings[control] for control in self.controls))


@dataclass
class Rig:
    controls: dict
    channels: list
    interlocks: list
    drivers: dict = field(default_factory=dict)
    """By device, `modbus` or `ros`. The other devices speak serial text."""
    slack_s: float = 0.01
    """How late the computer may be with any one step."""

    @cached_property
    def devices(self):
        return list({each.device: None for each in (*self.controls.values(), *self.channels)})

    @cached_property
    def safe(self):
        """The safe value of each control that is part of a state."""
        return {c.name: c.safe for c in self.controls.values() if c.safe != HOLD and not c.routes}

    @cached_property
    def channels_of(self):
        found = {}
        for channel in self.channels:
            found.setdefault(channel.quantity, []).append(channel)
        return found

    @cached_property
    def routing_of(self):
        """By device, the controls that route any of its readings."""
        return {
            device: {name for c in self.channels if c.device == device for name in c.via}
            for device in self.devices
        }

    @cached_property
    def accuracy(self):
        return {q: min(c.accuracy for c in found) for q, found in self.channels_of.items()}

    def reading_s(self, channel):
        """Return the longest that one reading takes, with its routing there and back."""
        routing = self.routing_of[channel.device]
        routing_s = sum(2 * (self.controls[name].settle_s + 0.01) for name in routing)
        return channel.samples * (channel.latency_s + 0.002) + routing_s

    def registers(self, device):
        """Return the names behind a Modbus device's registers 2, 4, 6 and so on."""
        names = [c.name for c in self.controls.values() if c.device == device]
        return names + [c.quantity for c in self.channels if c.device == device]

    def document(self, port=str):
        devices = {name: self._device(name, port) for name in self.devices}
        interlocks = {f"interlock {n}": each.text for n, each in enumerate(self.interlocks)}
        return {"name": "generated", "devices": devices, "interlocks": interlocks}

    def _device(self, name, port):
        driver = self.drivers.get(name, "serial")
        keys = {"driver": driver, "timeout": "10 s" if driver == "ros" else "3 s"}
        if driver == "serial":
            keys |= {"identify": {"query": "*IDN?", "expect": "ACME"}}
        if driver == "modbus":
            keys |= {"identify": {"register": 0, "expect": MODBUS_IDENTITY}}
        if driver != "ros":
            keys |= {"port": str(port(name)), "baud": 115200}
        observe = {c.quantity: self._observe(c, driver) for c in self.channels if c.device == name}
        act = {c.name: self._act(c, driver) for c in self.controls.values() if c.device == name}
        return keys | {"observe": observe, "act": act}

    def _register(self, device, name):
        number = 2 + 2 * self.registers(device).index(name)
        return {"register": number, "type": "i32", "scale": MODBUS_SCALE}

    def _observe(self, channel, driver):
        name = channel.quantity
        keys = {"choices": WORDS[name]} if name in WORDS else {"unit": UNITS[name]}
        if driver == "ros":
            axis = "x" if name == "clearance" else "y"
            keys |= {"topic": "place", "field": f"point.{axis}", "steady": True}
        else:
            text = {"query": f"READ {name}?"}
            keys |= text if driver == "serial" else self._register(channel.device, name)
        keys |= {
            "accuracy": channel.accuracy and amount(channel.accuracy, UNITS[name]),
            "via": channel.via,
            "samples": channel.samples > 1 and channel.samples,
            "keeps": channel.keeps and "30 days",
            "role": ROLES.get(name),
        }
        return {key: value for key, value in keys.items() if value}

    def _act(self, control, driver):
        name, unit = control.name, control.unit
        keys = {"safe": amount(control.safe, unit)}
        if control.choices:
            keys["choices"] = {word: f"SET {name} {word}" for word in control.choices}
        else:
            keys |= {"unit": unit, "range": [amount(end, unit) for end in control.range]}
            if driver == "ros":
                keys |= {"topic": "cmd_vel", "field": "linear.x", "rate": "20 Hz"}
            elif driver == "modbus":
                keys |= self._register(control.device, name)
            else:
                keys["command"] = f"SET {name} {{value}}"
        optional = {
            "settle": control.settle_s and amount(control.settle_s, "s"),
            "max_time": control.max_time_s and amount(control.max_time_s, "s"),
            "role": CONTROL_ROLES.get(name),
            "read_back": control.read_back
            and {"query": f"GET {name}?", "choices": {word: word for word in control.choices}},
        }
        return keys | {key: value for key, value in optional.items() if value}
