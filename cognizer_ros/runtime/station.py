"""What the devices of one process share: leases, interlocks and the order of making safe."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

from cognizer_ros.core.devices import Control
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Clock, Deadline, RefusedError, UnreachableError
from cognizer_ros.runtime.lease_table import LeaseTable, Reserve
from cognizer_ros.runtime.motions import Motions

SAFING_STEP_S = 0.25
"""How long one instrument may hold up the next while the rig is being made safe."""
_LAGGARDS_S = 0.5
"""Shared among the further controls of instruments that have been slow once."""
_RETRY_S = 2.0

Writer = Callable[[Setting, Deadline], None]


class Note(Protocol):
    """The controls that a start after everything has died must make safe. It may be slow."""

    def add(self, controls: Sequence[str]) -> None: ...

    def remove(self, controls: Iterable[str]) -> None: ...


def _in_turn(jobs: Sequence[Callable[[], None]]) -> None:
    for job in jobs:
        job()


def exposing(exposed: Sequence[str], control: Control, order: Sequence[str]) -> list[str]:
    """What would need making safe once `control` moves: those in `order` first, then the rest."""
    names = [*exposed] if control.safe is None else [*exposed, control.name]
    return list(dict.fromkeys([*(name for name in order if name in names), *names]))


class Station:
    def __init__(
        self,
        rig: Rig,
        clock: Clock,
        *,
        journal: Callable[[Sequence[str]], None] = lambda controls: None,
        note: Note | None = None,
        together: Callable[[Sequence[Callable[[], None]]], None] = _in_turn,
    ) -> None:
        """`journal` is told which controls would need making safe, before any of them moves.

        `together` runs jobs side by side, and returns when all have ended.
        """
        self.rig, self.clock = rig, clock
        self.writers: dict[str, Writer] = {}
        """By device: how to command a setting, whatever the leases say."""
        self.read_backs: dict[str, Callable[[Setting, Deadline], bytes]] = {}
        """By device: how to make sure that a setting still stands. It takes the device's port."""
        self.reserve: Reserve = lambda held: None
        """Takes what the rig shares with other processes, or says why it cannot."""
        self.motions = Motions(rig, clock)
        self.settled_at = float("-inf")
        """Nothing leaves safe before then, since a control is still on its way there."""
        self._journal, self._note, self._together = journal, note, together
        self._lock = threading.Lock()
        self._safing = threading.RLock()
        self._leases = LeaseTable()
        self._commanded: dict[str, Setting] = {}
        self._exposed: list[str] = []
        """Controls that may be away from safe, in the order set."""
        self._unconfirmed: dict[str, str] = {}
        self._interruptions = dict.fromkeys(rig.devices, 0)
        self._being_safed: set[str] = set()
        self._next_retry_at = 0.0

    @property
    def is_leased(self) -> bool:
        return bool(self._leases)

    def holds(self, device: str, holder: str) -> bool:
        with self._lock:
            return self._holds(device, holder)

    def refusal(self, device: str, holder: str) -> str | None:
        with self._lock:
            return self._leases.refusal(device, holder)

    def acquire(self, device: str, holder: str, duration_s: float) -> str | None:
        """Grant a lease, or say why not."""
        with self._safing:
            if self.refusal(device, holder) is None and self.unsafe([device]):
                self._make_safe([device])
            if unsafe := self.unsafe([device]):
                return f"not confirmed safe since an earlier run: {'; '.join(unsafe)}"
            with self._lock:
                leases = self._leases
                if refusal := leases.refusal(device, holder) or leases.reserve(self.reserve):
                    return refusal
                self._leases.grant(device, holder, self.clock.now() + duration_s)
                return None

    def renew(self, device: str, holder: str, duration_s: float) -> bool:
        with self._lock:
            if held := self._holds(device, holder):
                self._leases.grant(device, holder, self.clock.now() + duration_s)
            return held

    def release(self, holder: str) -> bool:
        """End a holder's leases and make its devices safe. True if it held them without a break."""
        self._end(holder, voluntarily=True)
        with self._lock:
            return self._leases.was_unbroken(holder)

    def revoke(self, devices: Iterable[str]) -> None:
        """Take these devices from whoever holds them, and make them safe."""
        with self._safing:
            for device in (devices := list(devices)):
                with self._lock:
                    holder = self._leases.holder(device)
                if holder:
                    self._end(holder, voluntarily=False)
            self._make_safe(devices)

    def recover(self, controls: Sequence[str]) -> None:
        """Make safe what a process that died had written to its journal."""
        with self._lock:
            self._exposed = list(controls)
        self.revoke(self.rig.devices)

    def watch(self) -> None:
        """Call often: ends leases that were not renewed, and retries what is not yet safe."""
        with self._lock:
            lapsed = self._lapsed()
        for holder in lapsed:
            self._end(holder, voluntarily=False)
        if self._unconfirmed and self.clock.now() >= self._next_retry_at:
            with self._safing:
                self._make_safe({self.rig.controls[c].device for c in self._unconfirmed})

    def unsafe(self, devices: Iterable[str]) -> list[str]:
        """Controls whose safe state could not be confirmed, each with the reason."""
        with self._lock:
            wanted, controls = set(devices), self.rig.controls
            return [
                f"{c}: {why}"
                for c, why in self._unconfirmed.items()
                if controls[c].device in wanted
            ]

    def deadline(self, device: str, timeout_s: float) -> Deadline:
        """For a call that gives way as soon as its device is to be made safe."""
        count = self._interruptions[device]
        deadline = Deadline(
            self.clock,
            interrupted=lambda: self._interruptions[device] != count or device in self._being_safed,
        )
        return deadline.within(timeout_s) if timeout_s > 0 else deadline

    def commanded(self, control: str) -> Setting | None:
        """Return the setting that a control acknowledged under the present lease, if any."""
        with self._lock:
            return self._commanded.get(control)

    def in_force(self, settings: Iterable[Setting]) -> bool:
        with self._lock:
            return all(self._commanded.get(setting.control) == setting for setting in settings)

    def note_ahead(self, setting: Setting, holder: str, order: Sequence[str]) -> None:
        """Call before `permit` with no port in hand, so that no safing waits for a disk."""
        if self._note and self.rig.controls[setting.control].safe not in (None, setting.value):
            with self._lock:
                exposed = self._exposed_by(setting, holder, order)
            self._note.add(exposed)

    def permit(self, setting: Setting, holder: str, order: Sequence[str]) -> None:
        """Call with the device's port in hand, before any byte is written."""
        with self._lock:
            self._expose(self._exposed_by(setting, holder, order))
            self._commanded.pop(setting.control, None)
            self.motions.begin(setting, holder)

    def settle_within(self, seconds: float) -> None:
        with self._lock:
            self.settled_at = max(self.settled_at, self.clock.now() + seconds)

    def acknowledge(self, setting: Setting, holder: str) -> None:
        with self._lock:
            if self._leases.holder(self.rig.controls[setting.control].device) == holder:
                self._commanded[setting.control] = setting
                self.motions.settled(setting)
                if self.rig.is_safe(setting):
                    self._expose([name for name in self._exposed if name != setting.control])

    def _exposed_by(self, setting: Setting, holder: str, order: Sequence[str]) -> list[str]:
        """Raises `RefusedError` if it may not be commanded."""
        control = self.rig.controls[setting.control]
        if not self._holds(control.device, holder):
            raise RefusedError(f"{holder or 'the caller'} holds no lease on {control.device}")
        if interlock := self.rig.forbids(self._commanded, [setting]):
            raise RefusedError(f"interlock '{interlock}' forbids {setting}")
        return exposing(self._exposed, control, order)

    def _holds(self, device: str, holder: str) -> bool:
        return self._leases.holder(device) == holder and holder not in self._lapsed()

    def _lapsed(self) -> set[str]:
        return self._leases.lapsed(self.clock.now()) | self.motions.overdue()

    def _expose(self, controls: list[str]) -> None:
        if controls != self._exposed:
            self._exposed = controls
            self._journal(controls)

    def _end(self, holder: str, *, voluntarily: bool) -> None:
        with self._safing:
            with self._lock:
                devices = self._leases.end(
                    holder, unbroken=voluntarily and holder not in self._lapsed()
                )
            self._make_safe(devices)

    def _make_safe(self, devices: Iterable[str]) -> None:
        with self._lock:
            wanted, controls = set(devices), self.rig.controls
            self._being_safed = wanted
            for device in wanted:
                self._interruptions[device] += 1
            # Between leases anyone may turn a knob, so nothing is remembered as commanded.
            for name in [name for name in self._commanded if controls[name].device in wanted]:
                del self._commanded[name]
            left = self.rig.safe(c for c in reversed(self._exposed) if controls[c].device in wanted)
        # First everything in order and at pace; then patience for the instruments that were slow.
        if slow := self._at_pace(left):
            self._together([partial(self._with_patience, each) for each in slow.values()])
        with self._lock:
            theirs = [name for name in controls if controls[name].device in wanted]
            self.motions.forget(theirs)
            safe = {*theirs}.difference(self._exposed)
        self._being_safed = set()
        self._next_retry_at = self.clock.now() + _RETRY_S
        if self._note and safe:
            self._note.remove(safe)

    def _at_pace(self, settings: Sequence[Setting]) -> dict[str, list[Setting]]:
        """Returns, by device, those that were not confirmed in time."""
        slow: dict[str, list[Setting]] = {}
        held_back = set()
        for setting in settings:
            device = self.rig.controls[setting.control].device
            step_s = _LAGGARDS_S / len(settings) if device in slow else SAFING_STEP_S
            if device not in held_back:
                if not (failure := self._try(setting, Deadline(self.clock).within(step_s))):
                    continue
                if isinstance(failure, RefusedError) and failure.is_unsent:
                    held_back.add(device)
            slow.setdefault(device, []).append(setting)
        return slow

    def _with_patience(self, settings: Sequence[Setting]) -> None:
        """Of one device."""
        failure = None
        for setting in settings:
            if not isinstance(failure, UnreachableError):
                failure = self._try(setting, Deadline(self.clock))
            if failure:
                with self._lock:
                    self._unconfirmed[setting.control] = str(failure) or type(failure).__name__

    def _try(self, setting: Setting, deadline: Deadline) -> Exception | None:
        """Command a safe setting. Returns why it was not confirmed."""
        try:
            self.writers[self.rig.controls[setting.control].device](setting, deadline)
        except Exception as error:  # not even a faulty driver may keep the others from safe
            return error
        with self._lock:
            self._unconfirmed.pop(setting.control, None)
            self._expose([name for name in self._exposed if name != setting.control])
        return None
