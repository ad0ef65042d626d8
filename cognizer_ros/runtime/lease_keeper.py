"""A run's side of its leases: acquire them all, keep them alive, and give them back."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import inf

from cognizer_ros.core.rig import Rig
from cognizer_ros.runtime.interlocks import interlocked_settling_s
from cognizer_ros.runtime.protocol import Call
from cognizer_ros.runtime.requests import LEASE_S, MOVING_LEASE_S, Lease, LeaseAnswer, Operation
from cognizer_ros.runtime.station import SAFING_STEP_S

_Peers = tuple[str, ...]
_RENEWALS_PER_LEASE, _ASKED_AT_ONCE = 5, 6
_MOVING_PERIOD_S = 0.025
"""Leaves a motion's lease room for the 0.33 s that Fast DDS may sleep when it meets a new peer."""
_GRACE_S = 4.0
"""Beyond the instruments' own timeouts: enough for a device process to restart."""


class LeaseKeeper:
    def __init__(self, holder: str, rig: Rig, on_round_trip: Callable[[str, float], None]) -> None:
        """`on_round_trip` is told of each device's link, where there are several rigs."""
        self._on_round_trip = on_round_trip
        self.problem: str | None = None
        """Why the leases cannot be relied on."""
        self.released: dict[str, LeaseAnswer] = {}
        self.wake_at = 0.0
        self._holder, self._rig = holder, rig
        self._alive_at: dict[_Peers, float] = {}
        self._turns: dict[_Peers, deque[str]] = {}
        """The devices that are held, from the next to be renewed."""
        self._held_since: dict[str, float] = {}
        self._asked_at: float | None = None
        self._to_release: list[str] | None = None
        self._in_turn: list[_Peers] = []
        """Rigs still to be released that have something to make safe."""
        self._rounds = 0
        self._renewed_at = -inf
        self._is_spread = len({*map(self._rig_of, rig.devices)}) > 1
        self._duration_s = LEASE_S
        slowest_s = max((device.timeout_s for device in rig.devices.values()), default=0.0)
        self._patience_s = _GRACE_S + 2 * slowest_s + SAFING_STEP_S * len(rig.controls)
        self._patience_s += interlocked_settling_s(rig)

    @property
    def acquired(self) -> bool:
        return len(self._held_since) == len(self._rig.devices)

    @property
    def finished(self) -> bool:
        return self._to_release == []

    def release(self, first: Sequence[str], now: float) -> None:
        """Give everything back, starting with the devices in `first`."""
        if self._to_release is None:
            self._to_release = list(dict.fromkeys([*first, *self._rig.devices]))
            self._in_turn = [*dict.fromkeys(map(self._rig_of, first))]
            self._asked_at = self.wake_at = now

    def hear(self, call: Call, answer: LeaseAnswer, now: float) -> None:
        assert isinstance(call.request, Lease)
        operation = call.request.operation
        if operation is Operation.RENEW and self._is_spread:
            self._on_round_trip(call.device, now - call.sent_at)
        if self._to_release is not None:
            if operation is Operation.RELEASE and call.device in self._to_release:
                self._to_release.remove(call.device)
                self.released[call.device] = answer
                if (rig := self._rig_of(call.device)) in self._in_turn:
                    self._in_turn.remove(rig)
                    if self._in_turn:
                        self.wake_at, self._rounds = now, 0
        elif answer.held:
            self._alive_at[rig := self._rig_of(call.device)] = now
            if call.device not in self._held_since:
                self._held_since[call.device] = now
                self._turns.setdefault(rig, deque()).append(call.device)
        elif operation is Operation.ACQUIRE or call.sent_at >= self._held_since.get(
            call.device, inf
        ):
            self.problem = self.problem or answer.reason

    def calls(self, now: float, *, moving: bool) -> list[Call]:
        is_moving = moving and self._to_release is None
        duration_s = MOVING_LEASE_S if is_moving else LEASE_S
        if duration_s != self._duration_s:
            self._duration_s, self.wake_at = duration_s, now
        if now < self.wake_at or self.finished:
            return []
        self.wake_at = now + (_MOVING_PERIOD_S if is_moving else LEASE_S / _RENEWALS_PER_LEASE)
        if self._asked_at is None:
            self._asked_at = now
            # A renewal is answered at once, so it times the link before anything is chosen.
            probes = self._each(self._rig.devices if self._is_spread else (), Operation.RENEW, now)
            return probes + self._each(self._rig.devices, Operation.ACQUIRE, now)
        overdue = now - self._asked_at > self._patience_s
        if self._to_release is not None:
            if overdue:
                self._to_release = []
            return self._releases(self._to_release, now)
        for name in self._rig.devices:
            is_held = name in self._held_since
            if now - self._alive_at[self._rig_of(name)] > LEASE_S if is_held else overdue:
                self.problem = self.problem or f"the node of {name} stopped answering"
        # Fast DDS can drop its first answer to a new client, be that a grant or a refusal.
        unheard = [n for n in self._rig.devices if n not in self._held_since][:_ASKED_AT_ONCE]
        again = self._each(unheard, Operation.RENEW, now) + self._each(
            unheard, Operation.ACQUIRE, now
        )
        return self._renewals(self._turns, now) + again

    def _releases(self, left: list[str], now: float) -> list[Call]:
        """Rig by rig, since each keeps its own order, but never for long behind a silent one."""
        self._rounds += 1
        later = self._in_turn[self._rounds**2 :]
        calls = self._each(
            (n for n in left if self._rig_of(n) not in later), Operation.RELEASE, now
        )
        is_due = now - self._renewed_at >= LEASE_S / _RENEWALS_PER_LEASE
        return calls + (self._renewals(later, now) if is_due else [])

    def _rig_of(self, device: str) -> _Peers:
        return self._rig.devices[device].peers

    def _renewals(self, rigs: Iterable[_Peers], now: float) -> list[Call]:
        """One renews a whole rig. Its devices take turns, as each says if it has lost settings."""
        self._renewed_at = now
        devices: list[str] = []
        for rig in rigs:
            devices += islice(self._turns[rig], _ASKED_AT_ONCE)
            self._turns[rig].rotate(-_ASKED_AT_ONCE)
        return self._each(devices, Operation.RENEW, now)

    def _each(self, devices: Iterable[str], operation: Operation, now: float) -> list[Call]:
        described, holder, duration_s = self._rig.devices, self._holder, self._duration_s
        return [
            Call(name, Lease(operation, holder, described[name].instance, duration_s), now)
            for name in devices
        ]
