"""Who holds which device. Its owner keeps it under a lock."""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

_REMEMBERED = 1024
Reserve = Callable[[ExitStack], str | None]


@dataclass
class _Tenure:
    holder: str
    expires_at: float


class LeaseTable:
    def __init__(self) -> None:
        self._reserved = ExitStack()
        self._tenures: dict[str, _Tenure] = {}
        self._ended: OrderedDict[str, bool] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._tenures)

    def holder(self, device: str) -> str | None:
        tenure = self._tenures.get(device)
        return tenure.holder if tenure else None

    def refusal(self, device: str, holder: str) -> str | None:
        """Why `holder` cannot have `device`."""
        if not holder:
            return "a lease needs the name of its holder"
        if holder in self._ended:
            return f"the lease of {holder} has ended"
        if (current := self.holder(device)) not in (None, holder):
            return f"{device} is leased to {current}"
        return None

    def reserve(self, take: Reserve) -> str | None:
        """Ahead of a grant. What `take` takes is kept for as long as any lease lasts."""
        if refusal := None if self._tenures else take(self._reserved):
            self._reserved.close()
        return refusal

    def grant(self, device: str, holder: str, expires_at: float) -> None:
        """A holder's leases end together, so each grant counts for them all."""
        self._tenures[device] = _Tenure(holder, expires_at)
        for tenure in self._tenures.values():
            if tenure.holder == holder:
                tenure.expires_at = expires_at

    def lapsed(self, now: float) -> set[str]:
        return {tenure.holder for tenure in self._tenures.values() if tenure.expires_at <= now}

    def end(self, holder: str, *, unbroken: bool) -> list[str]:
        """End all of a holder's leases at once, and return their devices."""
        devices = [name for name, tenure in self._tenures.items() if tenure.holder == holder]
        for name in devices:
            del self._tenures[name]
        if not self._tenures:
            self._reserved.close()
        self._ended.setdefault(holder, unbroken and bool(devices))
        if len(self._ended) > _REMEMBERED:
            self._ended.popitem(last=False)
        return devices

    def was_unbroken(self, holder: str) -> bool:
        return self._ended.get(holder, False)
