"""A run's side of its leases: acquire them all, keep them alive, and give them back."""

from collections.abc import Sequence
from math import inf

from cognizer_ros.core.rig import Rig
from cognizer_ros.runtime.protocol import Call
from cognizer_ros.runtime.requests import LEASE_S, MOVING_LEASE_S, Lease, LeaseAnswer, Operation
from cognizer_ros.runtime.station import SAFING_STEP_S

_RENEWALS_PER_LEASE = 5
_GRACE_S = 4.0
"""Beyond the instruments' own timeouts: enough for a device process to restart."""


class LeaseKeeper:
    def __init__(self, holder: str, rig: Rig) -> None:
        self.problem: str | None = None
        """Why the leases cannot be relied on."""
        self.released: dict[str, LeaseAnswer] = {}
        self.wake_at = 0.0
        self._holder, self._rig = holder, rig
        self._alive_at: dict[str, float] = {}
        self._held_since: dict[str, float] = {}
        self._asked_at: float | None = None
        self._to_release: list[str] | None = None
        self._in_turn: set[str] = set()
        """Those still to be released that have something to make safe."""
        self._rounds = 0
        self._duration_s = LEASE_S
        slowest_s = max((device.timeout_s for device in rig.devices.values()), default=0.0)
        self._patience_s = _GRACE_S + 2 * slowest_s + SAFING_STEP_S * len(rig.controls)

    @property
    def acquired(self) -> bool:
        return len(self._alive_at) == len(self._rig.devices)

    @property
    def finished(self) -> bool:
        return self._to_release == []

    def release(self, first: Sequence[str], now: float) -> None:
        """Give everything back, starting with the devices in `first`."""
        if self._to_release is None:
            self._to_release = list(dict.fromkeys([*first, *self._rig.devices]))
            self._in_turn = {*first}
            self._asked_at = self.wake_at = now

    def hear(self, call: Call, answer: LeaseAnswer, now: float) -> None:
        assert isinstance(call.request, Lease)
        operation = call.request.operation
        if self._to_release is not None:
            if operation is Operation.RELEASE and call.device in self._to_release:
                self._to_release.remove(call.device)
                self.released[call.device] = answer
                if call.device in self._in_turn:
                    self._in_turn.remove(call.device)
                    self.wake_at, self._rounds = now, 0
        elif answer.held:
            self._alive_at[call.device] = now
            self._held_since.setdefault(call.device, now)
        elif operation is Operation.ACQUIRE or call.sent_at >= self._held_since.get(
            call.device, inf
        ):
            self.problem = self.problem or answer.reason

    def calls(self, now: float, *, moving: bool) -> list[Call]:
        duration_s = MOVING_LEASE_S if moving and self._to_release is None else LEASE_S
        if duration_s != self._duration_s:
            self._duration_s, self.wake_at = duration_s, now
        if now < self.wake_at or self.finished:
            return []
        self.wake_at = now + duration_s / _RENEWALS_PER_LEASE
        if self._asked_at is None:
            self._asked_at = now
            return [self._call(name, Operation.ACQUIRE, now) for name in self._rig.devices]
        overdue = now - self._asked_at > self._patience_s
        if self._to_release is not None:
            if overdue:
                self._to_release = []
            # One at a time, which keeps the order between processes, but never behind a dead one.
            self._rounds += 1
            releasing = self._to_release[: self._rounds**2 if self._in_turn else None]
            waiting = (name for name in self._to_release if name not in releasing)
            return [
                *(self._call(name, Operation.RELEASE, now) for name in releasing),
                *(self._call(name, Operation.RENEW, now) for name in waiting if self._rounds > 1),
            ]
        for name in self._rig.devices:
            alive_at = self._alive_at.get(name)
            silent = overdue if alive_at is None else now - alive_at > LEASE_S
            if silent:
                self.problem = self.problem or f"the node of {name} stopped answering"
        # Also those not heard from: Fast DDS can drop its first answer to a new client.
        return [self._call(name, Operation.RENEW, now) for name in self._rig.devices]

    def _call(self, device: str, operation: Operation, now: float) -> Call:
        instance = self._rig.devices[device].instance
        return Call(device, Lease(operation, self._holder, instance, self._duration_s), now)
