"""Finds out what is on a serial port. It sends the profiles' identity queries, and nothing else."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import DeviceError
from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import Deadline, RefusedError, SteadyClock
from cognizer_ros.drivers.modbus.driver import ModbusDriver
from cognizer_ros.drivers.modbus.registers import Place
from cognizer_ros.drivers.modbus.schema import ModbusSection
from cognizer_ros.drivers.serial.line import Greeting
from cognizer_ros.drivers.serial.port import KEPT_BYTES, Port
from cognizer_ros.drivers.serial.port_schema import PortSection
from cognizer_ros.drivers.serial.schema import SerialSection

GENERIC = "scpi"
_WAIT_S, _QUIET_S = 0.35, 0.05
_SCPI_IDENTITY = re.compile(r"[A-Za-z][^,]*,\s*(?P<model>[^,]*[^,\s])\s*(,[^,]*){2,3}")
_DEADLINE = Deadline(SteadyClock())


@dataclass(frozen=True)
class Finding:
    profile: str
    identity: str
    baud: int
    model: str = ""
    """Of an instrument that only the generic profile fits."""


def identify(port: str, profiles: Mapping[str, PortSection], baud: int | None) -> Finding | None:
    """Raises `DeviceError` if the port cannot be opened, or its model has no profile."""
    sections = {
        name: section.model_copy(update={"port": port, "baud": baud or section.baud})
        for name, section in profiles.items()
    }
    texts = {name: each for name, each in sections.items() if isinstance(each, SerialSection)}
    answers: dict[object, bytes] = {}
    for section in sorted(texts.values(), key=_turn):
        if not section.identify:
            continue
        query = (section.identify.query + section.write_end).encode()
        if (way := (section.baud, section.framing, query)) not in answers:
            answers[way] = _answer(section, query)
        if finding := _recognised(answers[way], section.baud, texts):
            return finding
    models: dict[object, int | None] = {}
    for name, each in sections.items():
        if isinstance(each, ModbusSection) and (keys := each.identify):
            if (place := (each.baud, each.device_id, keys.number)) not in models:
                models[place] = _model(each)
            if models[place] in keys.expect:
                return Finding(name, _modbus_identity(each), each.baud)
    if model := next(filter(None, models.values()), None):
        raise DeviceError(f"{port}: Modbus model {model} has no profile. Write it one.")
    for name, section in texts.items():
        if section.prints and (line := _overheard(section)):
            return Finding(name, line, section.baud)
    return None


def _turn(section: SerialSection) -> tuple[bool, bool]:
    """The commonest query first. One with no line end stays in the buffer of most instruments."""
    return not (section.identify and section.identify.query == "*IDN?"), section.write_end != "\n"


def _recognised(answer: bytes, baud: int, sections: Mapping[str, SerialSection]) -> Finding | None:
    text = printable(answer.decode("ascii", errors="ignore")).strip()
    ending = answer[len(answer.rstrip(b"\r\n")) :]
    fitting = [
        (max(len(each) for each in keys.expect if each in text), name)
        for name, section in sections.items()
        if (keys := section.identify)
        and Greeting(keys.query, tuple(keys.expect)).is_answer(text.encode())
        and (not section.read_end or ending)
    ]
    if fitting:
        return Finding(max(fitting)[1], text, baud)
    if b"\n" in ending and (match := _SCPI_IDENTITY.fullmatch(text)):
        return Finding(GENERIC, text, baud, match["model"])
    return None


def _answer(section: SerialSection, query: bytes) -> bytes:
    """Asks twice, since what an earlier try left behind may spoil the first."""
    with closing(_opened(section)) as port:
        for _ in range(2):
            port.heard, until = b"", port.send(query, _DEADLINE)
            while (now := _DEADLINE.clock.now()) < until and len(port.heard) < KEPT_BYTES:
                if (
                    not port.receive(_DEADLINE, until)
                    and port.heard
                    and now > port.active_at + _QUIET_S
                ):
                    break
            if len(port.heard.splitlines()) == 1 and b"," in port.heard and b'"' not in port.heard:
                break
        return port.heard


def _model(section: ModbusSection) -> int | None:
    """Asks twice, as `_answer` does."""
    assert section.identify
    for _ in range(2):
        driver = _modbus_driver(section)
        with closing(driver), suppress(RefusedError):
            driver.link.line.open()
            return driver.words(Place(section.identify.number, section.identify.table), _DEADLINE)[
                0
            ]
    return None


def _modbus_identity(section: ModbusSection) -> str:
    with closing(_modbus_driver(section)) as driver:
        return driver.open(_DEADLINE).text


def _modbus_driver(section: ModbusSection) -> ModbusDriver:
    keys = {"timeout": _WAIT_S, "act": {}, "observe": {}}
    return section.model_copy(update=keys).make_driver(Description(""))


def _overheard(section: SerialSection) -> str | None:
    line = section.make_line()
    with closing(line.port):
        line.open(_DEADLINE)
        heard = next(line.listen(_DEADLINE), b"").decode("ascii", errors="replace")
    return heard if heard.isascii() and heard.isprintable() else None


def _opened(section: PortSection) -> Port:
    port = Port(replace(section.make_port(binary=False).wiring, timeout_s=_WAIT_S))
    port.open()
    return port
