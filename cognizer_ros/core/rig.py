"""All the devices that a run may use, as one vocabulary."""

from collections.abc import Collection, Iterable, Mapping

from cognizer_ros.core.checks.binding import Term, bind, bind_formula
from cognizer_ros.core.checks.check import Check, Formula, Operand, operand
from cognizer_ros.core.devices import Channel, Control, Description
from cognizer_ros.core.errors import InputError, require_known, suggest
from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.si import parse_unit


class Rig:
    def __init__(self, devices: Iterable[Description] = ()) -> None:
        self.devices: dict[str, Description] = {}
        self.channels: dict[str, tuple[Channel, ...]] = {}
        """By quantity."""
        self.quantities: dict[str, Channel] = {}
        """Each with a channel that gives its unit and role. Those that nothing measures too."""
        self.controls: dict[str, Control] = {}
        self.interlocks: dict[str, Check] = {}
        self.routing: set[str] = set()
        """Controls that some channel is read through."""
        self.reads_back = False
        """Some control has a `read_back`."""
        self._routers: dict[str, dict[str, None]] = {}
        """By device, the controls that any of its channels is read through."""
        self._terms: dict[str, Term] = {}
        for device in devices:
            self.devices[device.name] = device
            for channel in device.channels:
                self.add_channel(channel)
            for control in device.controls:
                self.add_control(control)
        for quantity in {q: None for device in self.devices.values() for q in device.unmeasured}:
            if quantity.quantity not in self.channels:  # another rig here may measure it
                self.add_unmeasured(quantity)
        for interlock in {i: None for device in self.devices.values() for i in device.interlocks}:
            self.add_interlock(interlock.name, interlock.check)

    def add_channel(self, channel: Channel) -> None:
        name = channel.quantity
        if name in self.controls:
            raise InputError(_both(name))
        others = self.channels.get(name, ())
        if others and kind_of(others[0]) != kind_of(channel):
            raise InputError(
                f"{channel.name} and {others[0].name} do not read the same kind of value. "
                "Give them matching units or choices, or different names."
            )
        if others and (channel.relative or others[0].relative):
            raise InputError(
                f"'{name}' is a change since a mark, so it has one channel. Rename it."
            )
        described = self.quantities.setdefault(name, channel)
        if not any(_place(described)):
            self.quantities[name] = channel if any(_place(channel)) else described
        self.channels[name] = (*others, channel)
        for setting in channel.via:
            self.routing.add(setting.control)
            self._routers.setdefault(channel.device, {})[setting.control] = None
        self._terms.setdefault(name, Term(channel.unit, channel.choices, is_control=False))

    def add_unmeasured(self, quantity: Channel) -> None:
        if (name := quantity.quantity) in self._terms:
            raise InputError(f"the rig has '{name}' already. Remove it here.")
        self.quantities[name] = quantity
        self._terms[name] = Term(quantity.unit, quantity.choices, is_control=False)

    @property
    def open_to_models(self) -> list[str]:
        return [name for name, control in self.controls.items() if control.open_to_models]

    def upstream(self, quantity: str) -> list[str]:
        """The stages that feed it, from the first."""
        stages: dict[str, None] = {quantity: None}
        while (quantity := self.quantities[quantity].fed_by) in self.quantities:
            if quantity in stages:
                break
            stages[quantity] = None
        return [*stages][:0:-1]

    def add_control(self, control: Control) -> None:
        if control.name in self.channels:
            raise InputError(_both(control.name))
        if twin := self.controls.get(control.name):
            raise InputError(
                f"{twin.device} and {control.device} both set '{control.name}'. Rename one."
            )
        self.controls[control.name] = control
        self.reads_back |= control.read_back
        self._terms[control.name] = Term(control.unit, control.choices, is_control=True)

    def add_interlock(self, name: str, text: str) -> None:
        check = self.check(text)
        if check.quantities or check.earlier or check.totals:
            raise InputError("an interlock speaks of controls only. Use a gate for a measurement.")
        safe = {setting.control: setting for setting in self.safe(check.controls)}
        if check.truth(operands(safe.values())) is False:
            raise InputError("the safe settings break this interlock. Write what must always hold.")
        self.interlocks[name] = check

    def check(self, text: str) -> Check:
        return bind(text, self._terms)

    def formula(self, name: str, text: str, unit: str | None = None) -> Formula:
        return bind_formula(name, text, self._terms, unit)

    def control(self, name: str) -> Control:
        if name in self.channels:
            raise InputError(f"'{name}' can be read but not set. {suggest(name, self.controls)}")
        require_known("control", name, self.controls)
        return self.controls[name]

    def quantity(self, name: str) -> str:
        if name in self.quantities and name not in self.channels:
            raise InputError(f"nothing measures '{name}'. Name a quantity that a device reads.")
        require_known("quantity", name, self.channels)
        return name

    def safe(self, controls: Iterable[str]) -> Settings:
        settings = (self.controls[name].safe_setting for name in controls)
        return tuple(setting for setting in settings if setting)

    def companions(self, controls: Collection[str]) -> list[str]:
        """Return the other controls of their instruments, which may have been left at anything.

        What is interlocked with one of those comes too, or making it safe might break the lock.
        """
        devices = (self.devices[name] for name in {self.controls[c].device: None for c in controls})
        others = [c.name for d in devices if not d.is_robot for c in reversed(d.controls)]
        others = [name for name in others if name not in controls]
        for name in others if self.interlocks else ():
            locks = (check.controls for check in self.interlocks.values() if name in check.controls)
            for each in (each for lock in locks for each in lock):
                if each not in others and not self.devices[self.controls[each].device].is_robot:
                    others.append(each)
        return others

    def route(self, channel: Channel) -> Settings:
        """Return its `via`, behind the safe values of what routes its device's other channels."""
        if channel.device not in self._routers or channel.quantity in self.controls:
            return ()
        own = {setting.control for setting in channel.via}
        others = (name for name in self._routers[channel.device] if name not in own)
        return (*self.safe(others), *channel.via)

    def devices_for(self, channel: Channel) -> frozenset[str]:
        """Return the devices that are busy while `channel` is read."""
        routers = (self.controls[setting.control].device for setting in self.route(channel))
        return frozenset((channel.device, *routers))

    def is_safe(self, setting: Setting) -> bool:
        return setting.value == self.controls[setting.control].safe

    def lasts(self, setting: Setting) -> bool:
        """Whether other states are no longer what they were: it holds, or it moves something."""
        control = self.controls[setting.control]
        moves = bool(control.max_time_s) and not self.is_safe(setting)
        return (control.safe is None or moves) and control.name not in self.routing

    def forbids(self, commanded: Mapping[str, Setting], steps: Iterable[Setting]) -> str | None:
        """The first interlock that cannot be shown to hold as `steps` are taken in turn."""
        if not self.interlocks:
            return None
        known = operands(commanded.values())
        for step in steps:
            known |= operands([step])
            for name, check in self.interlocks.items():
                truth = check.truth(known) if step.control in check.controls else True
                # Going to safe is how a control that was unknown becomes known.
                if truth is False or (truth is None and not self.is_safe(step)):
                    return name
        return None


def operands(settings: Iterable[Setting]) -> dict[str, Operand]:
    return {setting.control: operand(setting.value, setting.unit) for setting in settings}


def kind_of(channel: Channel) -> object:
    return frozenset(channel.choices) or parse_unit(channel.unit).dimension


def _place(channel: Channel) -> tuple[str, str, str]:
    return channel.role, channel.group, channel.fed_by


def _both(name: str) -> str:
    return f"'{name}' is both a quantity and a control. A command is not a reading: rename one."
