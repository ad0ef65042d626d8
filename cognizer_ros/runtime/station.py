"""What the devices of one process share: leases, interlocks and the order of making safe."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Protocol

from cognizer_ros.core.devices import Control
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Clock, Deadline, RefusedError, UnreachableError
from cognizer_ros.runtime.identities import IdentityCheck
from cognizer_ros.runtime.interlocks import InterlockTracker
from cognizer_ros.runtime.lease_table import LeaseTable, Reserve
from cognizer_ros.runtime.motions import Motions
from cognizer_ros.runtime.requests import Unconfirmed

SAFING_STEP_S = 0.25
"""How long one instrument may hold up the next while the rig is being made safe."""
_LAGGARDS_S = 0.5
"""Shared among the further controls of instruments that have been slow once."""
_OVERRUN_S = 0.1
"""How far past its deadline a driver may be before the next instrument is commanded anyway."""
_STUCK_S = 1.4
"""How long an interrupted call may keep its device from safe. A restart must fit into 2 s too."""
_RETRY_S = 2.0

Writer = Callable[[Setting, Deadline], None]
Attempt = Future[Exception | None]


class Note(Protocol):
    """The controls that a start after everything has died must make safe. It may be slow."""

    def add(self, controls: Sequence[str]) -> None: ...

    def remove(self, controls: Iterable[str]) -> None: ...


def _in_turn(jobs: Sequence[Callable[[], None]]) -> None:
    for job in jobs:
        job()


def _at_once(job: Callable[[], Exception | None]) -> Attempt:
    attempt = Attempt()
    attempt.set_result(job())
    return attempt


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
        aside: Callable[[Callable[[], Exception | None]], Attempt] = _at_once,
        restart: Callable[[str], None] = lambda reason: None,
    ) -> None:
        """`journal` is told which controls would need making safe, before any of them moves.

        `together` runs jobs side by side, and returns when all have ended. `aside` starts one
        without waiting for it. `restart` ends this process if another will take its place.
        """
        self.rig, self.clock = rig, clock
        self.writers: dict[str, Writer] = {}
        """By device: how to command a setting, whatever the leases say."""
        self.read_backs: dict[str, Callable[[Setting, Deadline], bytes]] = {}
        """By device: how to make sure that a setting still stands. It takes the device's port."""
        self.reserve: Reserve = lambda held: None
        """Takes what the rig shares with other processes, or says why it cannot."""
        self.identities = IdentityCheck()
        self.motions = Motions(rig, clock)
        self._settled_at: dict[str, float] = {}
        """By control on its way to safe: the time before which no other control leaves safe."""
        self._journal, self._note, self._together = journal, note, together
        self._aside, self._restart = aside, restart
        self._lock = threading.Lock()
        self._safing = threading.RLock()
        self._leases = LeaseTable()
        self._commanded: dict[str, Setting] = {}
        self._exposed: list[str] = []
        """Controls that may be away from safe, in the order set."""
        self._unconfirmed: dict[str, Unconfirmed] = {}
        self._interlocks = InterlockTracker(rig)
        self._overrunning: dict[str, Attempt] = {}
        """By device: a safe command whose driver has not kept to its deadline."""
        self._interrupted_at = 0.0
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
        if self.refusal(device, holder) is None and (own := self.unconfirmed([device])):
            # A control that is held back needs those of other devices to be confirmed first.
            is_held_back = any(entry.held_back for entry in own)
            self._retry(partial(self._to_retry, self.rig.devices if is_held_back else [device]))
            self._finish_safing()
        with self._safing:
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
        self._finish_safing()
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
        self._finish_safing()

    def recover(self, controls: Sequence[str]) -> None:
        """Make safe what a process that died had written to its journal."""
        with self._lock:
            self._exposed = list(controls)
            self._interlocks.recovering(controls, self.clock.now())
        self.revoke(self.rig.devices)

    def watch(self) -> None:
        """Call often: ends leases that were not renewed, and retries what is not yet safe."""
        with self._lock:
            lapsed = self._lapsed()
        for holder in lapsed:
            self._end(holder, voluntarily=False)
        if self._unconfirmed and self.clock.now() >= self._next_retry_at:
            self._retry(partial(self._to_retry, self.rig.devices))
        if self._unconfirmed and self._no_longer_held_back():
            self._retry(self._no_longer_held_back)

    def unconfirmed(self, devices: Iterable[str]) -> list[Unconfirmed]:
        """Return the controls of these devices whose safe state could not be confirmed."""
        with self._lock:
            wanted, controls = set(devices), self.rig.controls
            entries = (e for c, e in self._unconfirmed.items() if controls[c].device in wanted)
            return sorted(entries, key=lambda entry: entry.held_back)  # causes before effects

    def unsafe(self, devices: Iterable[str]) -> list[str]:
        """Return a line of text for each of the `unconfirmed` controls."""
        return [*map(str, self.unconfirmed(devices))]

    def waiting_for_driver(self, device: str) -> None:
        """Call while a safe command waits for a call that was interrupted and has not returned.

        A driver takes one thread at a time, so only a new process can get past that call.
        """
        if self.clock.now() - self._interrupted_at > _STUCK_S:
            self._restart(f"the driver of {device} is stuck in a call")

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

    def wait_s(self, setting: Setting) -> float:
        """Return how long a command must wait for other controls to settle."""
        with self._lock:
            now = self.clock.now()
            if not self.rig.is_safe(setting):
                others = (at for name, at in self._settled_at.items() if name != setting.control)
                return max(others, default=now) - now
            allowed_at = self._interlocks.allowed_at(setting, now)
        return allowed_at - now if allowed_at < math.inf else 0.0

    def permit(self, setting: Setting, holder: str, order: Sequence[str]) -> None:
        """Call with the device's port in hand, before any byte is written."""
        with self._lock:
            exposed = self._exposed_by(setting, holder, order)
            is_safe, now = self.rig.is_safe(setting), self.clock.now()
            if obstacle := is_safe and self._interlocks.obstacle(setting, now):
                raise RefusedError(obstacle)
            self._expose(exposed)
            self._interlocks.sending(setting.control)
            self._commanded.pop(setting.control, None)
            self.motions.begin(setting, holder)

    def settle_within(self, control: str, seconds: float) -> None:
        with self._lock:
            self._settled_at[control] = self.clock.now() + seconds

    def acknowledge(self, setting: Setting, holder: str, taken_at: float) -> None:
        with self._lock:
            if self._leases.holder(self.rig.controls[setting.control].device) == holder:
                self._commanded[setting.control] = setting
                self._interlocks.confirmed(setting, taken_at)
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

    def _to_retry(self, devices: Iterable[str]) -> list[str]:
        return [entry.control for entry in self.unconfirmed(devices)]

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
        """Command every safe value that can be commanded now. Call with `_safing` held."""
        with self._lock:
            wanted, controls = set(devices), self.rig.controls
            self._being_safed, self._interrupted_at = wanted, self.clock.now()
            for device in wanted:
                self._interruptions[device] += 1
            # Between leases anyone may turn a knob, so nothing is remembered as commanded.
            for name in [name for name in self._commanded if controls[name].device in wanted]:
                del self._commanded[name]
            left = self.rig.safe(c for c in reversed(self._exposed) if controls[c].device in wanted)
        while left:
            # First everything in order and at pace; then patience for the slow instruments.
            if slow := self._at_pace(left):
                self._together([partial(self._with_patience, *each) for each in slow.items()])
            freed = self._no_longer_held_back()
            left = tuple(setting for setting in left if setting.control in freed)
        with self._lock:
            theirs = [name for name in controls if controls[name].device in wanted]
            self.motions.forget(theirs)
            safe = {*theirs}.difference(self._exposed)
        self._being_safed = set()
        self._next_retry_at = self.clock.now() + _RETRY_S
        if self._note and safe:
            self._note.remove(safe)

    def _at_pace(self, settings: Sequence[Setting]) -> dict[str, list[Setting]]:
        """Give each setting a short time, and return by device those that were not confirmed."""
        slow: dict[str, list[Setting]] = {}
        stalled = set()
        for setting in self._unobstructed_first(settings):
            device = self.rig.controls[setting.control].device
            step_s = _LAGGARDS_S / len(settings) if device in slow else SAFING_STEP_S
            if device not in stalled:
                attempt = self._aside(
                    partial(self._try, setting, Deadline(self.clock).within(step_s))
                )
                if wait([attempt], step_s + _OVERRUN_S).not_done:
                    self._overrunning[device] = attempt
                    stalled.add(device)
                elif not (failure := attempt.result()):
                    continue
                elif isinstance(failure, RefusedError) and failure.is_unsent:
                    stalled.add(device)
            slow.setdefault(device, []).append(setting)
        return slow

    def _unobstructed_first(self, settings: Sequence[Setting]) -> Iterator[Setting]:
        """Yield safe settings in order, but put off each for as long as an interlock forbids it."""
        pending = list(settings)
        while pending:
            with self._lock:
                now, obstacle = self.clock.now(), self._interlocks.obstacle
                first = next((n for n, each in enumerate(pending) if not obstacle(each, now)), 0)
            yield pending.pop(first)

    def _with_patience(self, device: str, settings: Sequence[Setting]) -> None:
        """Try one device's safe settings again, in order, each with the device's full timeout."""
        if attempt := self._overrunning.pop(device, None):
            attempt.result()
        failure = None
        for setting in [each for each in settings if each.control in self._exposed]:
            if not isinstance(failure, UnreachableError):
                failure = self._try(setting, Deadline(self.clock))
            if failure:
                with self._lock:
                    reason = str(failure) or type(failure).__name__
                    self._unconfirmed[setting.control] = Unconfirmed(setting.control, reason)

    def _try(self, setting: Setting, deadline: Deadline) -> Exception | None:
        """Command a safe setting unless an interlock holds it back. Return the driver's error."""
        name = setting.control
        with self._lock:
            if obstacle := self._interlocks.obstacle(setting, self.clock.now()):
                reason = f"left as it is, since {obstacle}"
                self._unconfirmed[name] = Unconfirmed(name, reason, held_back=True)
                return None
            self._interlocks.sending(name)
        try:
            self.writers[self.rig.controls[name].device](setting, deadline)
        except Exception as error:  # not even a faulty driver may keep the others from safe
            return error
        with self._lock:
            self._interlocks.confirmed(setting, self.clock.now())
            self._unconfirmed.pop(name, None)
            self._expose([other for other in self._exposed if other != name])
        return None

    def _held_back_until(self) -> dict[str, float]:
        """Return, for the controls that only wait for others to settle, when that will be."""
        with self._lock:
            held = self.rig.safe(c for c, entry in self._unconfirmed.items() if entry.held_back)
            times = {s.control: self._interlocks.allowed_at(s, self.clock.now()) for s in held}
        return {control: at for control, at in times.items() if at < math.inf}

    def _no_longer_held_back(self) -> set[str]:
        return {c for c, at in self._held_back_until().items() if at <= self.clock.now()}

    def _retry(self, controls: Callable[[], Iterable[str]]) -> None:
        """Make safe the devices of some unconfirmed controls, chosen once nobody else is at it."""
        with self._safing:
            if devices := {self.rig.controls[control].device for control in controls()}:
                self._make_safe(devices)

    def _finish_safing(self) -> None:
        """Wait out the settling that interlocks ask for, with no lock that others could wait on."""
        while True:
            with self._safing:
                self._retry(self._no_longer_held_back)
                if not (times := self._held_back_until()):
                    return
            self.clock.sleep(max(0.0, min(times.values()) - self.clock.now()))
