"""Reads a rig file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from pydantic import Field

from cognizer_ros.core.devices import Channel, Control, Description, Interlock
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.rig import Rig, kind_of
from cognizer_ros.core.si import DIMENSIONLESS, normalise, parse_amount, parse_unit
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.registry import device_schema
from cognizer_ros.files.definition import definition
from cognizer_ros.files.device_schema import (
    ActSection,
    DeviceSection,
    Identifier,
    ObserveSection,
    QuantitySection,
    parse_range,
)
from cognizer_ros.files.document import Document
from cognizer_ros.files.profile_file import with_profile
from cognizer_ros.files.schema import Label, Section, StandingWord, validate

SOLVER_NAME = "solver"
MAX_DEVICES = 1000
"""Each is told of all the others."""


class RigSection(Section):
    name: Label = "rig"
    """A label."""
    standing: StandingWord = Standing.MEASURED
    """A cap on the standing of all its readings."""
    devices: dict[Identifier, dict[str, Any]]
    """By name. Each becomes a node."""
    interlocks: dict[Label, str] = Field(default_factory=dict)
    """By name, a check over controls that must hold after every command."""
    unmeasured: dict[Identifier, QuantitySection] = Field(default_factory=dict)
    """Quantities that nothing reads, for patterns."""


@dataclass(frozen=True)
class RigFile:
    rig: Rig
    drivers: Mapping[str, Driver]
    """By device. None of them has been opened."""
    origins: Mapping[str, str]
    """By device: its file and line."""


def read_rig(document: Document) -> RigFile:
    document.require_few("devices", MAX_DEVICES)
    top = validate(document, RigSection, document.data)
    if not top.devices:
        raise document.error(("devices",), "the rig has no devices. Add one.")
    sections = {name: _device(document, name, data) for name, data in top.devices.items()}
    origins = _origins(document, sections)

    # Built piece by piece, so that each error has its line. Channels refer to controls.
    rig = Rig()
    for device, section in sections.items():
        for name, act in section.act.items():
            rig_control = _control(document, device, name, act)
            with document.at(("devices", device, "act", name), f"control '{name}'"):
                rig.add_control(rig_control)
    channels: dict[str, list[Channel]] = {device: [] for device in sections}
    acts = {name: act for section in sections.values() for name, act in section.act.items()}
    for device, section in sections.items():
        for quantity in section.observe:
            channel = _channel(document, device, quantity, section, top.standing, rig)
            digest = definition(section, quantity, channel.via, acts)
            channels[device].append(replace(channel, definition=digest))
            with document.at(("devices", device, "observe", quantity), f"quantity '{quantity}'"):
                rig.add_channel(channels[device][-1])
    unmeasured = [_placed(Channel("", q, keys.unit), keys) for q, keys in top.unmeasured.items()]
    for each in unmeasured:
        with document.at(("unmeasured", each.quantity), f"quantity '{each.quantity}'"):
            rig.add_unmeasured(each)
    _require_sound_chains(document, rig)
    for control in rig.controls.values():
        with document.at(("devices", control.device, "act", control.name, "affects"), "affects"):
            for quantity in control.affects:
                rig.quantity(quantity)
    for name, text in top.interlocks.items():
        with document.at(("interlocks", name), f"interlock '{name}'"):
            rig.add_interlock(name, text)

    drivers = {}
    for device, section in sections.items():
        rig.devices[device] = Description(
            name=device,
            rig=top.name,
            peers=tuple(sections),
            timeout_s=section.link_timeout_s(),
            reads_at_once=section.reads_at_once(),
            is_robot=section.is_robot(),
            channels=tuple(channels[device]),
            controls=tuple(rig.controls[name] for name in section.act),
            interlocks=tuple(Interlock(name, lock.text) for name, lock in rig.interlocks.items()),
            unmeasured=tuple(unmeasured),
        )
        with document.at(("devices", device), f"device '{device}'"):
            drivers[device] = section.make_driver(rig.devices[device])
    return RigFile(rig, drivers, origins)


def _device(document: Document, name: str, data: dict[str, Any]) -> DeviceSection:
    at, data = ("devices", name), with_profile(document, name, data)
    with document.at((*at, "driver"), f"device '{name}'"):
        if name == SOLVER_NAME or name.startswith("_"):
            raise InputError("that name is not free for a device's node. Rename it.")
        schema = device_schema(data.get("driver"))
    section = validate(document, schema, data, at)
    if not section.observe and not section.act:
        raise document.error(at, f"device '{name}' has neither 'observe' nor 'act'. Add one.")
    return section


def _origins(document: Document, sections: Mapping[str, DeviceSection]) -> dict[str, str]:
    origins: dict[str, str] = {}
    users: dict[tuple[str, str], str] = {}
    for name, section in sections.items():
        key, address = section.address() or ("", name)
        at = ("devices", name, key)
        if users.setdefault((key, address), name) != name:
            other = users[key, address]
            raise document.error(
                at, f"{other} and {name} both use {address}. Make them one device."
            )
        origins[name] = f"{document.where(at)}: {name}"
    return origins


def _control(document: Document, device: str, name: str, act: ActSection) -> Control:
    at, subject = ("devices", device, "act", name), f"control '{name}'"
    low = high = Decimal(0)
    with document.at((*at, "range"), subject):
        if act.choices and (act.range or act.unit):
            raise InputError("has both choices and a range or unit. Keep one.")
        if not act.choices:
            low, high = parse_range(act.range, act.unit)
    unsafe = Control(device, name, act.unit, tuple(act.choices), low, high, act.resolution())
    with document.at((*at, "safe"), f"safe value of '{name}'"):
        if act.safe == "hold" and "hold" in act.choices:
            raise InputError("'hold' could be the choice, or mean 'leave it'. Rename the choice.")
        if act.safe == "hold" and act.max_time:
            raise InputError("'max_time' needs a value to go back to. Give one, not 'hold'.")
        safe = None if act.safe == "hold" else act.rest() or unsafe.parse(act.safe).value
    return replace(
        unsafe,
        safe=safe,
        settle_s=act.settle,
        max_time_s=act.max_time or 0.0,
        affects=(*act.affects,),
        price_s=act.price,
        role=act.role or "",
        group=act.group or "",
        open_to_models=act.open_to_models,
        read_back=act.is_read_back(),
    )


def _channel(
    document: Document, device: str, quantity: str, section: DeviceSection, cap: Standing, rig: Rig
) -> Channel:
    observe = section.observe[quantity]
    at, subject = ("devices", device, "observe", quantity), f"quantity '{quantity}'"
    with document.at((*at, "accuracy"), subject):
        if observe.choices and (observe.unit or observe.accuracy):
            raise InputError("has both choices and a unit or accuracy. Keep one.")
        relative, absolute = _accuracy(observe.accuracy, observe.unit)
    with document.at((*at, "via"), subject):
        via = tuple(rig.control(name).parse(text) for name, text in observe.via.items())
    with document.at((*at, "keeps"), subject):
        keeps_s = _keeps_s(observe)
    channel = Channel(
        device=device,
        quantity=quantity,
        unit=observe.unit,
        choices=tuple(observe.choices),
        accuracy_relative=relative,
        accuracy_absolute=absolute,
        via=via,
        standing=min(cap, section.standing, section.best_standing()),
        setpoint=section.reads_setpoint(quantity) if observe.setpoint is None else observe.setpoint,
        relative=observe.is_relative(),
        price_s=observe.price or 0.0,
        priced=observe.price is not None,
        keeps_s=keeps_s,
    )
    return _placed(channel, observe)


def _keeps_s(observe: ObserveSection) -> float:
    if observe.keeps is None:
        return 0.0
    if observe.is_relative():
        raise InputError("is a change since a mark, which cannot be kept. Remove 'keeps'.")
    if (seconds := parse_amount(observe.keeps, "s")) < 0:
        raise InputError(f"keeps for '{observe.keeps}'. Drop the sign.")
    return float(seconds)


def _placed(channel: Channel, keys: QuantitySection) -> Channel:
    role, group = keys.usual_place()
    return replace(
        channel, role=keys.role or role, group=keys.group or group, fed_by=keys.fed_by or ""
    )


def _require_sound_chains(document: Document, rig: Rig) -> None:
    sound: set[str] = set()
    for start in rig.quantities:
        walked: set[str] = set()
        stage = rig.quantities[start]
        while stage.fed_by and stage.quantity not in sound:
            walked.add(stage.quantity)
            at = ("devices", stage.device, "observe") if stage.device else ("unmeasured",)
            with document.at((*at, stage.quantity, "fed_by"), f"quantity '{stage.quantity}'"):
                if (source := rig.quantities.get(stage.fed_by)) is None:
                    hint = suggest(stage.fed_by, rig.quantities)
                    raise InputError(f"is fed by unknown quantity '{stage.fed_by}'. {hint}")
                if kind_of(source) != kind_of(stage):
                    raise InputError(f"is fed by {source.quantity}, another kind of value.")
                if source.quantity in walked:
                    raise InputError("feeds itself. Remove one 'fed_by' of the loop.")
            stage = source
        sound |= walked


def _accuracy(text: str | None, unit: str) -> tuple[Decimal, Decimal]:
    """`0.5 % + 2 mA` as a fraction of the reading and an amount of `unit`."""
    relative = absolute = Decimal(0)
    if text is None:
        return relative, absolute
    terms = re.sub(r"^(±|\+/?-)\s*", "", normalise(text)).removeprefix("(").removesuffix(")")
    # Of a quantity that is itself in %, 2 % means two points.
    is_ratio = bool(unit) and parse_unit(unit).dimension == DIMENSIONLESS
    for term in re.split(r"(?<![0-9][eE])\+", terms):
        if term.strip().startswith("-"):
            raise InputError(f"the accuracy '{text}' is negative. Drop the sign.")
        if term.strip().endswith(("%", "ppm")) and not is_ratio:
            relative += parse_amount(term.strip(), "%") / 100
        else:
            absolute += parse_amount(term.strip(), unit)
    return relative, absolute
