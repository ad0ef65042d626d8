"""What reading and setting cost, in seconds of round trip as the solver sees them."""

from collections.abc import Iterable, Mapping
from statistics import median

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.planning.experience import PriceLesson

_WEIGHT_OF_LATEST = 0.5
_USUAL_LINK_S, _USUAL_HANDWORK_S = 0.001, 5.0
_FADING, _FADING_IF_DECLINED = 0.98, 0.5
"""By run, for a price that was not measured again. So whatever was slow once is tried again."""


class Prices:
    """Starts from what is stored or else described, and follows what is measured."""

    def __init__(self, rig: Rig, stored: Mapping[str, float]) -> None:
        self.surprises = 0
        """How often a price has changed by enough to change the order of work."""
        self._rig = rig
        self._known = dict(stored)
        """By channel; by control, without its settling; and by device with a dot, for a call."""
        self._latest_s: dict[str, float] = {}
        self._probed_s: dict[str, float] = {}
        self._fading = dict.fromkeys(stored, _FADING)
        self._typical_s = {
            name: median(known)
            for name, device in rig.devices.items()
            if (known := [stored[c.name] for c in device.channels if c.name in stored])
        }
        self._measured: dict[str, tuple[float, float]] = {}

    def learn_read(self, channel: Channel, seconds: float) -> None:
        """`seconds` is without the link."""
        expected = self.of_reading(channel)
        self._learn(channel.name, seconds)
        self._latest_s[channel.device] = seconds
        self._compare(seconds, expected)

    def learn_link(self, device: str, seconds: float) -> None:
        self._learn(f"{device}.", seconds)

    def probed_link(self, device: str, seconds: float) -> None:
        """By a call that its device answers at once. A run's quickest replaces the stored one."""
        if seconds < self._probed_s.get(device, float("inf")):
            self._compare(seconds, self.of_link(device))
            self._probed_s[device] = self._known[f"{device}."] = seconds
            self.learn_link(device, seconds)

    def learn_setting(self, control: str, seconds: float) -> None:
        self._learn(control, max(0.0, seconds - self._rig.controls[control].settle_s))

    def learn_handwork(self, request: str, seconds: float) -> None:
        self._learn(f"ask: {request}", seconds)

    def of_handwork(self, request: str) -> float:
        return self._known.get(f"ask: {request}", _USUAL_HANDWORK_S)

    def raise_to(self, channel: Channel, seconds: float) -> None:
        """A read has taken that long, and is not over."""
        self._known[channel.name], self._measured[channel.name] = seconds, (seconds, 0.0)
        self._fading.pop(channel.name, None)

    def doubt(self, settings: Iterable[Setting], channels: Iterable[Channel]) -> None:
        """Their prices ruled them out, so nothing will correct those."""
        names = {setting.control for setting in settings} | {channel.name for channel in channels}
        for name in names & self._fading.keys():
            self._fading[name] = _FADING_IF_DECLINED

    def lesson(self) -> PriceLesson:
        faded = {name: (0.0, weight) for name, weight in self._fading.items()}
        # A measured price is never nil, which stands for one that only fades.
        return faded | {n: (round(s, 6) or 1e-6, w) for n, (s, w) in self._measured.items()}

    def is_guess(self, channel: Channel) -> bool:
        return not channel.priced and channel.name not in self._known

    def typical_s(self, channel: Channel) -> float:
        """For one that was never read: what its device's others have cost in earlier runs."""
        return self._typical_s.get(channel.device, 0.0) if self.is_guess(channel) else 0.0

    def of_reading(self, channel: Channel) -> float:
        """At the device, as one of many in a call."""
        if (known := self._known.get(channel.name)) is not None or channel.priced:
            return channel.price_s if known is None else known
        # Its guess is the time that the device took to open, which may be far too much.
        return min(channel.price_s, self._latest_s.get(channel.device, channel.price_s))

    def of_link(self, device: str, *, guess: bool = False) -> float:
        return self._known.get(f"{device}.", _USUAL_LINK_S * guess)

    def of_read(self, channel: Channel) -> float:
        return self.of_reading(channel) + self.of_link(channel.device)

    def of_settings(self, settings: Iterable[Setting]) -> float:
        known, controls = self._known, (self._rig.controls[s.control] for s in settings)
        return sum(known[c.name] + c.settle_s if c.name in known else c.price_s for c in controls)

    def _compare(self, seconds: float, expected: float) -> None:
        self.surprises += abs(seconds - expected) > _USUAL_LINK_S + expected / 3

    def _learn(self, name: str, seconds: float) -> None:
        earlier = self._known.get(name, seconds)
        self._known[name] = earlier + _WEIGHT_OF_LATEST * (seconds - earlier)
        own, weight = self._measured.get(name, (seconds, 1.0))
        own += _WEIGHT_OF_LATEST * (seconds - own)
        self._measured[name] = own, round(weight * (1 - _WEIGHT_OF_LATEST), 4)
        self._fading.pop(name, None)
