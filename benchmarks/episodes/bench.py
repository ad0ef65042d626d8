"""An episode's instruments, behind the real `Device` on virtual time."""

import random
from decimal import Decimal
from functools import cached_property

from cognizer_ros.core.plain import plain
from cognizer_ros.drivers.base import Identity, RefusedError, Sample
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock

COMMAND_S, TIMEOUT_S = 0.002, 1.0
JITTER = 0.2
BIAS = 0.6
"""The share of a channel's accuracy that is the same in each of its readings. The rest is noise."""
TAKES_EFFECT = 0.8
"""The share of its settling time for which a setting has no effect."""


class Bench:
    def __init__(self, episode):
        self.episode, self.clock = episode, VirtualClock()
        self._rig = rig = episode.scenario.rig
        self._commands = []
        self._points = {}
        drivers = {name: _Instrument(name, self) for name in rig.devices}
        self.virtual = VirtualBench(rig, drivers, self.clock)

    def command(self, setting):
        at = self.clock.time + TAKES_EFFECT * self._rig.controls[setting.control].settle_s
        self._commands.append((at, setting.control, plain(setting.value)))

    def value(self, quantity, parts=None):
        """What is true now, or would be of a unit with these `parts`."""
        settings = {name: plain(control.safe) for name, control in self._rig.controls.items()}
        motions, since = [], 0.0
        for at, name, value in self._commands:
            if at > self.clock.time or name in self._rig.routing:
                continue
            if self._rig.controls[name].max_time_s:
                motions += [(settings[name], at - since)] * bool(settings[name])
                since = at
            settings[name] = value
        if parts:
            return self.episode.scenario.physics(parts, settings, motions)[quantity]
        if (key := (*settings.values(), *motions)) not in self._points:
            self._points[key] = self.episode.scenario.physics(self._parts, settings, motions)
        return self._points[key][quantity]

    @cached_property
    def _parts(self):
        return self.episode.parts()


class _Instrument:
    def __init__(self, name, bench):
        self._name, self._bench, self._episode = name, bench, bench.episode
        self._channels = {}

    def open(self, deadline):
        deadline.sleep(COMMAND_S)
        return Identity(self._name)

    def read(self, quantity, deadline):
        episode, name = self._episode, f"{self._name}.{quantity}"
        if name not in self._channels:  # seeded apart, so that the order of reads changes no error
            self._channels[name] = _Errors(episode, name)
        errors, truth = self._channels[name], self._bench.value(quantity)
        if name == episode.dead:
            deadline.sleep(TIMEOUT_S)
            raise RefusedError("no reply")
        deadline.sleep(episode.scenario.seconds[self._name] * errors.jitter())
        return sample(truth if isinstance(truth, str) else errors.shown(truth))

    def write(self, setting, deadline):
        self._bench.command(setting)
        deadline.sleep(COMMAND_S)
        return b""

    def close(self):
        pass


class _Errors:
    def __init__(self, episode, name):
        self._rng = rng = random.Random(f"{episode.seed} {name}")
        channel = episode.scenario.channels[name]
        self._relative = float(channel.accuracy_relative)
        self._absolute = float(channel.accuracy_absolute)
        self._bias, self._gain = rng.uniform(-BIAS, BIAS), 1.0
        if name == episode.liar:  # a third are stuck at zero, and the rest are out of calibration
            self._gain = rng.choice((0.0, rng.uniform(0.85, 0.98), rng.uniform(1.02, 1.15)))

    def jitter(self):
        return self._rng.uniform(1 - JITTER, 1 + JITTER)

    def shown(self, truth):
        # Accuracy is stated as a share of the reading, and not of the truth.
        most = (self._relative * abs(truth) + self._absolute) / (1 + self._relative)
        return self._gain * truth + most * (self._bias + self._rng.uniform(BIAS - 1, 1 - BIAS))


def sample(value):
    value = value if isinstance(value, str) else Decimal(f"{value:.9f}")
    return Sample(value, str(value).encode())
