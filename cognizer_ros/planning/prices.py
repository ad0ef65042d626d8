"""What reading and setting cost, in seconds of round trip as the solver sees them."""

from collections.abc import Iterable

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting

_WEIGHT_OF_LATEST = 0.5


class Prices:
    """Starts from what the devices describe, and follows what is measured."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._measured: dict[str, float] = {}

    def learn(self, name: str, seconds: float) -> None:
        """`name` is that of a channel or a control."""
        earlier = self._measured.get(name, seconds)
        self._measured[name] = earlier + _WEIGHT_OF_LATEST * (seconds - earlier)

    def raise_to(self, channel: Channel, seconds: float) -> None:
        """A read has taken that long, and is not over."""
        self._measured[channel.name] = seconds

    def is_guess(self, channel: Channel) -> bool:
        return not channel.priced and channel.name not in self._measured

    def of_read(self, channel: Channel) -> float:
        return self._measured.get(channel.name, channel.price_s)

    def of_settings(self, settings: Iterable[Setting]) -> float:
        controls = self._rig.controls
        return sum(self._measured.get(s.control, controls[s.control].price_s) for s in settings)
