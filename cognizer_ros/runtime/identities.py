"""Refuses a rig whose instruments could change places, or have, without their drivers noticing."""

import threading
from collections.abc import Callable, Mapping

from cognizer_ros.drivers.base import Identity


class IdentityCheck:
    def __init__(
        self,
        earlier: Mapping[str, str] | None = None,
        remember: Callable[[Mapping[str, str]], None] = lambda identities: None,
    ) -> None:
        """`earlier` has, by device, the identities that `remember` was given in earlier runs."""
        self._earlier, self._remember = dict(earlier or {}), remember
        self._present: dict[str, Identity] = {}
        self._lock = threading.Lock()

    def opened(self, device: str, identity: Identity) -> None:
        with self._lock:
            self._present[device] = identity

    def refusal(self, device: str) -> str | None:
        """Return why a device that has just been opened may have another's instrument."""
        with self._lock:
            own = self._present[device]
            if not own.recognition:
                return None
            accepts = own.recognition.accepts
            lookalikes = [
                name
                for name, other in self._present.items()
                if other.text != own.text and accepts(other.text)
            ]
            if refusal := self._unpinned(device, lookalikes) or self._swapped(device, accepts):
                return refusal
            if (lookalikes or device in self._earlier) and self._earlier.get(device) != own.text:
                self._earlier[device] = own.text
                self._remember(self._earlier)
            return None

    def _unpinned(self, device: str, lookalikes: list[str]) -> str | None:
        """Instruments of one model, on ports whose names may change, need their serial numbers."""
        own = self._present[device]
        assert own.recognition
        numbers = {
            name: each.serial_number
            for name in (device, *lookalikes)
            if (each := self._present[name].recognition)
            and each.serial_number
            and not each.has_fixed_address
            and each.model == own.recognition.model
            and each.accepts(own.text)
        }
        if device not in numbers or len({*numbers.values()}) < 2:
            return None
        lines = (f"'serial_number: \"{number}\"' to {name}" for name, number in numbers.items())
        return (
            f"{' and '.join(numbers)} are of one model, and their ports can change places "
            f"unnoticed. If each is now on its own port, add {' and '.join(lines)}."
        )

    def _swapped(self, device: str, accepts: Callable[[str], bool]) -> str | None:
        text, former = self._present[device].text, self._earlier.get(device)
        owners = [name for name, earlier in self._earlier.items() if earlier == text]
        if former in (None, text) or not owners or not accepts(former):
            return None
        return (
            f"'{text}' was {owners[0]} in an earlier run, and {device} was '{former}'. Put their "
            "cables back. If they are right, tell the two apart by 'expect' or 'serial_number'."
        )
