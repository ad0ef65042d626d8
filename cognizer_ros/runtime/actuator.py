"""The acting half of a device: commands and motions, within ranges, interlocks and the lease."""

import threading
from collections.abc import Callable
from dataclasses import replace

from cognizer_ros.core.devices import Control
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.drivers.base import (
    Deadline,
    Driver,
    MotionDriver,
    Progress,
    RefusedError,
)
from cognizer_ros.runtime.requests import Acknowledgement, Instruction, Intervene, Perform
from cognizer_ros.runtime.station import Station

_POLL_S = 0.005


class Actuator:
    def __init__(
        self,
        name: str,
        driver: Driver,
        station: Station,
        port: threading.Lock,
        *,
        fault: Callable[[], str],
    ) -> None:
        self._name, self._driver, self._station = name, driver, station
        self._port, self._fault = port, fault
        self._controls = {control.name: control for control in station.rig.devices[name].controls}
        self._progress: Callable[[str], Progress] = lambda control: Progress.STEADY
        if isinstance(driver, MotionDriver):
            self._progress = station.motions.progress[name] = driver.progress

    def intervene(self, request: Intervene, deadline: Deadline) -> Acknowledgement:
        """A goal is a state only once it has been reached, so this waits for one."""
        return self._carry_out(request, deadline, 0.0, lambda: False)

    def perform(
        self, request: Perform, deadline: Deadline, cancelled: Callable[[], bool]
    ) -> Acknowledgement:
        try:
            control = self._controls[self._setting(request.control, request.value).control]
            if request.then is not None:
                control.setting(request.then)
            if not 0 <= request.duration_s <= (control.max_time_s or float("inf")):
                raise InputError(f"{control.name} cannot be kept for {request.duration_s:g} s")
        except InputError as error:
            return Acknowledgement(reason=str(error))
        kept = self._carry_out(request, deadline, request.duration_s, cancelled)
        back = control.safe if request.then is None else request.then
        if not kept.accepted or back is None:
            return kept
        taken_back = self._take_back(request, back)
        return kept if taken_back.accepted else replace(taken_back, sent=True)

    def _setting(self, control: str, value: Value | None) -> Setting:
        if control not in self._controls:
            hint = suggest(control, self._controls)
            raise InputError(f"{self._name} does not set '{control}'. {hint}")
        if value is None:
            raise InputError(f"no value was given for {control}")
        return self._controls[control].setting(value)

    def _carry_out(
        self,
        request: Instruction,
        deadline: Deadline,
        seconds: float,
        cancelled: Callable[[], bool],
    ) -> Acknowledgement:
        station, motions, sent = self._station, self._station.motions, False
        try:
            setting = self._setting(request.control, request.value)
            control = self._controls[setting.control]
            station.note_ahead(setting, request.holder, request.order)
            with self._port:
                if fault := self._fault():
                    raise InputError(fault)
                deadline.sleep(station.wait_s(setting))
                deadline.check()
                station.permit(setting, request.holder, request.order)
                sent = True
                raw = self._driver.write(setting, deadline)
                taken_at, is_safe = station.clock.now(), station.rig.is_safe(setting)
                ends_at = motions.now(control.name) + seconds if seconds else None
                if isinstance(request, Intervene) and request.settle_later:
                    station.settle_within(control.name, control.settle_s if is_safe else 0.0)
                elif not seconds:
                    deadline.sleep(control.settle_s)
                station.acknowledge(setting, request.holder, taken_at)
            self._keep(control, ends_at, deadline, cancelled)
        except InputError as error:
            return Acknowledgement(reason=str(error))
        except RefusedError as error:
            is_kept = sent and (seconds or control.max_time_s)
            if is_kept and control.safe not in (None, setting.value):
                self._take_back(request, control.safe)
            reason = motions.excuse(request.holder) or str(error)
            return Acknowledgement(sent=sent, raw=error.raw, reason=reason)
        return Acknowledgement(accepted=True, sent=True, raw=raw)

    def _keep(
        self,
        control: Control,
        ends_at: float | None,
        deadline: Deadline,
        cancelled: Callable[[], bool],
    ) -> None:
        motions = self._station.motions
        while not cancelled():
            if (progress := self._progress(control.name)) is Progress.FINISHED:
                motions.finished(control.name)
                deadline.sleep(control.settle_s)
                return
            if (
                progress is Progress.STEADY
                if ends_at is None
                else motions.now(control.name) >= ends_at
            ):
                return
            deadline.sleep(_POLL_S)

    def _take_back(self, request: Instruction, value: Value | None) -> Acknowledgement:
        """With time of its own, since the caller's may be what ran out."""
        back = Intervene(request.control, value, request.holder, order=request.order)
        return self.intervene(back, self._station.deadline(self._name, 0.0))
