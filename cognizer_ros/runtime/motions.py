"""When the controls of a rig moved, and which have been away from safe for too long."""

from collections.abc import Callable, Iterable

from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Clock, Progress

_GRACE_S = 0.1
"""So that a `do` may last its control's whole `max_time`."""


class Motions:
    """Changed under its station's lock, and read from any thread."""

    def __init__(self, rig: Rig, clock: Clock) -> None:
        self.clocks: dict[str, Callable[[], float]] = {}
        """By device, of those whose motions may be timed by a simulation."""
        self.progress: dict[str, Callable[[str], Progress]] = {}
        """By device, of those whose commands go on by themselves."""
        self.changed_at = float("-inf")
        self._rig, self._clock = rig, clock
        self._moved_at: dict[str, float] = {}
        self._running: dict[str, tuple[float, str]] = {}
        """By control: since when, and for which holder."""
        self._overrun = ("", "")

    def now(self, control: str) -> float:
        return self.clocks.get(self._rig.controls[control].device, self._clock.now)()

    def begin(self, setting: Setting, holder: str) -> None:
        if not self._rig.is_safe(setting) and setting.control not in self._rig.routing:
            self._moved_at[setting.control] = self._clock.now()
        if not self._rig.is_safe(setting) and self._rig.controls[setting.control].max_time_s:
            self._running.setdefault(setting.control, (self.now(setting.control), holder))

    def settled(self, setting: Setting) -> None:
        self.changed_at = self._clock.now()
        if self._rig.is_safe(setting):
            self._running.pop(setting.control, None)

    def finished(self, control: str) -> None:
        """It has come to an end by itself."""
        self.changed_at = self._clock.now()
        self._running.pop(control, None)

    def forget(self, controls: Iterable[str]) -> None:
        for control in controls:
            if self._moved_at.pop(control, None) is not None:
                self.changed_at = self._clock.now()
            self._running.pop(control, None)

    def moved_at(self, quantity: str) -> float | None:
        controls, moved = self._rig.controls, self._moved_at.copy().items()
        times = (at for name, at in moved if quantity in (controls[name].affects or (quantity,)))
        return max(times, default=None)

    def overdue(self) -> set[str]:
        """The holders of controls that are past their `max_time`."""
        late = set()
        for name, (since, holder) in self._running.copy().items():
            limit_s = self._rig.controls[name].max_time_s
            if self.now(name) - since > limit_s + _GRACE_S:
                late.add(holder)
                self._overrun = holder, f"{name} was stopped at its max_time of {limit_s:g} s"
        return late

    def excuse(self, holder: str) -> str:
        """Why `holder` lost its lease, if that was over a `max_time`."""
        overran, reason = self._overrun
        return reason if overran == holder else ""

    def require_running(self) -> None:
        """Raises `RefusedError` if a motion that is commanded is no longer carried out."""
        for control in self._running.copy():
            if progress := self.progress.get(self._rig.controls[control].device):
                progress(control)
