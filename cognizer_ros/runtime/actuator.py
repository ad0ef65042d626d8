"""The acting half of a device: commands and motions, within ranges, interlocks and the lease."""

import threading
from collections.abc import Callable
from dataclasses import replace

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.drivers.base import Deadline, Driver, MotionDriver, Progress, RefusedError
from cognizer_ros.runtime.requests import Acknowledgement, Intervene, Perform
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
        station.writers[name] = self._make_safe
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
        self, request: Intervene, deadline: Deadline, seconds: float, cancelled: Callable[[], bool]
    ) -> Acknowledgement:
        station, motions = self._station, self._station.motions
        with self._port:
            try:
                setting = self._setting(request.control, request.value)
                if fault := self._fault():
                    raise InputError(fault)
                deadline.check()
                station.permit(setting, request.holder, request.order)
            except (InputError, RefusedError) as error:
                return Acknowledgement(reason=motions.excuse(request.holder) or str(error))
            control = self._controls[setting.control]
            try:
                raw = self._driver.write(setting, deadline)
                ends_at = motions.now() + seconds if seconds else None
                if not seconds:
                    deadline.sleep(control.settle_s)
            except RefusedError as error:
                return Acknowledgement(sent=True, raw=error.raw, reason=str(error))
            station.acknowledge(setting, request.holder)
        try:
            while not cancelled():
                progress = self._progress(control.name)
                if progress is Progress.FINISHED:
                    deadline.sleep(control.settle_s)
                    motions.finished(control.name)
                    break
                if motions.now() >= ends_at if ends_at else progress is Progress.STEADY:
                    break
                deadline.sleep(_POLL_S)
        except RefusedError as error:
            if control.safe is not None:
                self._take_back(request, control.safe)
            reason = motions.excuse(request.holder) or str(error)
            return Acknowledgement(sent=True, raw=error.raw or raw, reason=reason)
        return Acknowledgement(accepted=True, sent=True, raw=raw)

    def _take_back(self, request: Intervene, value: Value) -> Acknowledgement:
        """With time of its own, since the caller's may be what ran out."""
        back = Intervene(request.control, value, request.holder, order=request.order)
        return self.intervene(back, self._station.deadline(self._name, 0.0))

    def _make_safe(self, setting: Setting, deadline: Deadline) -> None:
        with self._port:
            self._driver.write(setting, deadline)
