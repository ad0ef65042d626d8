"""One device: its driver, behind the checks that hold whoever calls."""

import threading
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise

from cognizer_ros.core.devices import Channel, Description
from cognizer_ros.core.errors import suggest
from cognizer_ros.core.settings import Setting, show_settings
from cognizer_ros.drivers.base import (
    POLL_S,
    Deadline,
    Driver,
    ExpiredError,
    ForgetfulDriver,
    Identity,
    LiveDriver,
    Occasion,
    ReadBackDriver,
    RefusedError,
    Sample,
    UnreachableError,
    WatchingDriver,
    before_sending,
)
from cognizer_ros.runtime.actuator import Actuator
from cognizer_ros.runtime.frame_shelf import FrameShelf
from cognizer_ros.runtime.request_memory import RequestMemory
from cognizer_ros.runtime.requests import (
    LEASE_S,
    MAX_LEASE_S,
    Acknowledgement,
    Intervene,
    Lease,
    LeaseAnswer,
    Observation,
    Observations,
    Observe,
    ObserveMany,
    Operation,
    Perform,
    Sighting,
)
from cognizer_ros.runtime.station import Station

_STUCK_CALL_S = 10.0
"""How long making safe waits for a call that is stuck, where the process cannot be restarted."""


class Device:
    """Its methods block, and may be called from any thread."""

    def __init__(
        self,
        name: str,
        driver: Driver,
        station: Station,
        *,
        origin: str = "",
        opens_first: bool = False,
    ) -> None:
        """`origin` is the file and line that define the device, for messages.

        With `opens_first`, the driver is opened before it is told to make safe after a crash.
        """
        self.name, self.station = name, station
        self.active = False
        self.fault = "it has not been started"
        self.awaited_release: str | None = None
        """The last holder, until it has asked whether the device is safe."""
        self.driver, self._origin = driver, origin or name
        self._description = replace(station.rig.devices[name], instance=uuid.uuid4().hex)
        self._channels = {channel.quantity: channel for channel in self._description.channels}
        self._channels |= {  # observing a control's name reads it back
            control.name: Channel(name, control.name, control.unit, setpoint=True)
            for control in self._description.controls
            if control.read_back
        }
        self._port = threading.Lock()
        self._needs_opening, self._is_opening = opens_first, False
        self._identity = Identity("")
        self._link_s = 0.0
        self._read_s: dict[str, float] = {}
        self._memory = RequestMemory()
        self.frames = FrameShelf(station.clock)
        self._live = driver if isinstance(driver, LiveDriver) else None
        self._watching = driver if isinstance(driver, WatchingDriver) else None
        self._forgetful = driver if isinstance(driver, ForgetfulDriver) else None
        self._losses_when_set: int | None = None
        """`None` until something is set under the present lease."""
        self._voided: str | None = None
        """The last holder, if its settings were lost."""
        self._actuator = Actuator(name, driver, station, self._port, fault=self._obstacle_to_acting)
        station.writers[name] = self._make_safe
        station.read_backs[name] = self._read_back_in_turn

    def open(self) -> str | None:
        """Connect and identify. Returns why that failed."""
        with self._port:
            clock, self._is_opening = self.station.clock, True
            try:
                started = clock.now()
                self._identity = self.driver.open(Deadline(clock))
                self._needs_opening = False
                self.station.identities.opened(self.name, self._identity)
                self._link_s = self._identity.round_trip_s or clock.now() - started
            except RefusedError as error:
                return f"{self._origin}: {error}"
            finally:
                self._is_opening = False
        return None

    def close(self) -> None:
        with self._port:
            self.driver.close()

    def describe(self, known_revision: str = "") -> Description:
        # While anything may be unsafe, the run must get as far as its leases, and hear of that.
        is_usable = self.active or self.station.unsafe(self.station.rig.devices)
        described, fault = self._description, "" if is_usable else self.fault
        revision = (
            f"{described.instance}/{hash((self._identity.text, self._identity.standing, fault)):x}"
        )
        if revision == known_revision:
            return Description(self.name, revision=revision)
        channels = (
            replace(
                channel,
                standing=min(channel.standing, self._identity.standing),
                price_s=self._read_s.get(channel.quantity, channel.price_s or self._link_s),
                priced=channel.priced or channel.quantity in self._read_s,
            )
            for channel in described.channels
        )
        controls = (
            replace(control, price_s=max(control.price_s, control.settle_s + self._link_s))
            for control in described.controls
        )
        return replace(
            described,
            identity=self._identity.text,
            fault=fault,
            revision=revision,
            channels=tuple(channels),
            controls=tuple(controls),
        )

    def observe(self, request: Observe) -> Observation:
        deadline = self.station.deadline(self.name, request.timeout_s)
        return self._memory.once(request, lambda: self._observe(request, deadline))

    def observe_many(self, request: ObserveMany) -> Observations:
        deadline = self.station.deadline(self.name, request.timeout_s)
        return self._memory.once(request, lambda: self._observe_many(request, deadline))

    def intervene(self, request: Intervene) -> Acknowledgement:
        deadline = self.station.deadline(self.name, request.timeout_s)
        return self._memory.once(request, lambda: self._actuator.intervene(request, deadline))

    def perform(self, request: Perform, cancelled: Callable[[], bool]) -> Acknowledgement:
        deadline = self.station.deadline(self.name, request.timeout_s)
        work = partial(self._actuator.perform, request, deadline, cancelled)
        return self._memory.once(request, work)

    def lease(self, request: Lease) -> LeaseAnswer:
        station, holder = self.station, request.holder
        if request.operation is Operation.RELEASE:
            held = station.release(holder)
            if self.awaited_release == holder:
                with self._port if self._forgetful else nullcontext():
                    self._voided = holder if self._forgotten() else None
                    self._losses_when_set = self.awaited_release = None
            held = held and self._voided != holder
            unconfirmed = tuple(station.unconfirmed([self.name]))
            return LeaseAnswer(held, "", tuple(map(str, unconfirmed)), unconfirmed)
        if not 0 <= request.duration_s <= MAX_LEASE_S:
            return LeaseAnswer(reason=f"a lease lasts {MAX_LEASE_S:g} s at most")
        duration_s = request.duration_s or LEASE_S
        if request.operation is Operation.RENEW:
            if self._port.acquire(blocking=False):  # whoever has it looks for itself
                try:
                    if forgotten := self._forgotten():
                        return LeaseAnswer(reason=forgotten)
                finally:
                    self._port.release()
            held = station.renew(self.name, holder, duration_s)
            return LeaseAnswer(held, "" if held else self._ended(holder))
        if request.instance not in ("", self._description.instance):
            return LeaseAnswer(reason=f"{self.name} has restarted, or two nodes have that name")
        if station.renew(self.name, holder, duration_s):  # a repeat must not open it anew
            return LeaseAnswer(True)
        refusal = (
            (not self.active and self.fault)
            or station.refusal(self.name, holder)
            or self.open()  # cables get swapped between runs
            or self._mistaken_identity()
            or station.acquire(self.name, holder, duration_s)
        )
        if not refusal:
            if self.awaited_release != holder:
                self._losses_when_set = self._voided = None
            self.awaited_release = holder
        return LeaseAnswer(not refusal, refusal or "")

    def _mistaken_identity(self) -> str | None:
        refusal = self.station.identities.refusal(self.name)
        return refusal and f"{self._origin}: {refusal}"

    def _make_safe(self, setting: Setting, deadline: Deadline) -> None:
        waiting = deadline.within(self._description.timeout_s + _STUCK_CALL_S)
        with before_sending():  # a driver that will not let go must not hold up the others
            while not self._port.acquire(timeout=POLL_S):
                if not self._is_opening:
                    self.station.waiting_for_driver(self.name)
                waiting.check()
        try:
            if self._needs_opening:
                with before_sending():
                    self.driver.open(deadline)
                self._needs_opening = False
            self.driver.write(setting, deadline)
        finally:
            self._port.release()

    def _losses(self) -> int:
        return self._forgetful.losses(Deadline(self.station.clock)) if self._forgetful else 0

    def _forgotten(self) -> str:
        """Why what was set is void, if it is. Call with the port in hand."""
        if self._losses_when_set is None or self._losses_when_set == self._losses():
            return ""
        return f"{self.name} restarted or was unplugged, which voids its settings"

    def _obstacle_to_acting(self) -> str:
        if self._losses_when_set is None and self.station.is_leased:
            self._losses_when_set = self._losses()
        return self._forgotten() if self.active else self.fault

    def _ended(self, holder: str) -> str:
        return self.station.motions.excuse(holder) or f"the lease on {self.name} has ended"

    def _observe_many(self, request: ObserveMany, deadline: Deadline) -> Observations:
        now = self.station.clock.now
        observations, times = [], [now()]
        for quantity in request.quantities:
            seen = self._observe(Observe(quantity, request.holder, frame_later=True), deadline)
            observations.append(seen)
            times.append(now())
            if seen.value is None or 0 < request.within_s <= times[-1] - times[0]:
                break
        return Observations(tuple(observations), tuple(b - a for a, b in pairwise(times)))

    def _observe(self, request: Observe, deadline: Deadline) -> Observation:
        station, quantity = self.station, request.quantity
        if (channel := self._channels.get(quantity)) is None:
            hint = suggest(quantity, self._channels)
            return Observation(reason=f"{self.name} does not read '{quantity}'. {hint}")

        def require_conditions(raw: bytes = b"") -> None:
            # If making safe began meanwhile, this is not a reading of the caller's state.
            if deadline.interrupted():
                deadline.check(raw)
            if not self.active:
                raise UnreachableError(self.fault, raw)
            if request.holder and (forgotten := self._forgotten()):
                raise UnreachableError(forgotten, raw)
            if not station.in_force(channel.via):
                raise RefusedError(f"it is read via {show_settings(channel.via)}, not now set", raw)
            station.motions.require_running()

        try:
            is_control = quantity in station.rig.controls
            with nullcontext() if self._live and not is_control else self._port:
                if request.holder and not station.holds(self.name, request.holder):
                    raise UnreachableError(f"{request.holder} holds no lease on {self.name}")
                require_conditions()
                deadline.check()
                started = station.clock.now()
                sample = (self._read_control if is_control else self._read)(request, deadline)
                require_conditions(sample.raw)
            self._confirm_route(channel, sample, deadline)
            self._read_s[quantity] = station.clock.now() - started
        except RefusedError as error:
            return Observation(
                raw=error.raw,
                reason=station.motions.excuse(request.holder) or str(error),
                expired=isinstance(error, ExpiredError),
                lost=isinstance(error, UnreachableError),
                tokens=error.tokens,
            )
        later = request.frame_later and not sample.doubt
        ticket = self.frames.put(sample.frame) if later and sample.frame else ""
        return Observation(
            sample.value,
            min(channel.standing, self._identity.standing, sample.standing),
            b"" if ticket else sample.bytes_now(),
            note=sample.note,
            doubt=sample.doubt,
            passed_over=tuple(Sighting(s.value, s.bytes_now()) for s in sample.passed_over),
            frame=ticket,
            noise=sample.noise,
            tokens=sample.tokens,
            unbroken=sample.unbroken,
        )

    def _confirm_route(self, channel: Channel, sample: Sample, deadline: Deadline) -> None:
        """Read back the controls that routed `sample`. Call with no port in hand."""
        for setting in channel.via:
            if (control := self.station.rig.controls[setting.control]).read_back:
                try:
                    self.station.read_backs[control.device](setting, deadline)
                except RefusedError as error:
                    error.raw = sample.raw + error.raw
                    raise

    def _read_control(self, request: Observe, deadline: Deadline) -> Sample:
        if (setting := self.station.commanded(request.quantity)) is None:
            raise RefusedError(f"{request.quantity} has not been set under the present lease")
        return Sample(setting.value, self._read_back(setting, deadline))

    def _read_back_in_turn(self, setting: Setting, deadline: Deadline) -> bytes:
        with self._port:
            deadline.check()
            return self._read_back(setting, deadline)

    def _read_back(self, setting: Setting, deadline: Deadline) -> bytes:
        if not isinstance(self.driver, ReadBackDriver):
            raise RefusedError(f"the driver of {self.name} cannot read {setting.control} back")
        return self.driver.read_back(setting, deadline)

    def _read(self, request: Observe, deadline: Deadline) -> Sample:
        if not self._live:
            if request.watch and self._watching:
                return self._watching.watch(request.quantity, request.watch, deadline)
            return self.driver.read(request.quantity, deadline)
        motions = self.station.motions
        moved_at = motions.moved_at(request.quantity)
        occasion = Occasion(request.watch, request.mark, motions.changed_at, moved_at)
        return self._live.sense(request.quantity, occasion, deadline)
