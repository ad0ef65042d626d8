"""Reads and writes the registers of one Modbus RTU device."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from cognizer_ros.core.settings import Setting, Value, show_value
from cognizer_ros.drivers.base import (
    Deadline,
    Identity,
    RefusedError,
    Sample,
    UnreachableError,
    before_sending,
    keeping,
    not_at,
)
from cognizer_ros.drivers.modbus.registers import Place
from cognizer_ros.drivers.serial.bounds import Bounds
from cognizer_ros.drivers.serial.sampling import sampled
from cognizer_ros.drivers.serial.serial_number import SerialNumberCheck

if TYPE_CHECKING:
    from cognizer_ros.drivers.modbus.link import ModbusLink

_READERS = {
    "holding": "read_holding_registers",
    "input": "read_input_registers",
    "coil": "read_coils",
    "discrete": "read_discrete_inputs",
}
_ECHOED = 6
"""A write is acknowledged with the first so many bytes of its request."""


@dataclass(frozen=True)
class Source:
    place: Place
    scale: Decimal
    bit: int | None
    choices: Mapping[str, Decimal]
    bounds: Bounds
    samples: int

    def value(self, words: list[int]) -> Value:
        number = self.place.decode(words)
        if self.bit is not None:
            number = Decimal(int(number) >> self.bit & 1)
        if not self.choices:
            return self.bounds.measured(number * self.scale, number)
        for word, code in self.choices.items():
            if number == code:
                return word
        raise RefusedError(f"{number} is not one of its choices")


@dataclass(frozen=True)
class Target:
    place: Place
    scale: Decimal
    choices: Mapping[str, Decimal]
    read_back: bool
    safe: Value | None

    def words(self, value: Value) -> list[int]:
        return self.place.encode(
            self.choices[value] if isinstance(value, str) else value / self.scale
        )

    def show(self, words: list[int], unit: str) -> str:
        """Return the setting that `words` stand for, as a user would write it."""
        number = self.place.decode(words)
        if not self.choices:
            return show_value(number * self.scale, unit)
        return next((word for word, code in self.choices.items() if code == number), f"{number}")


@dataclass(frozen=True)
class Model:
    place: Place
    expect: tuple[int, ...]
    serial_number: Place | None


@dataclass(frozen=True)
class ModbusDriver:
    link: "ModbusLink"
    address: int
    model: Model | None
    serial_number: SerialNumberCheck
    sources: Mapping[str, Source]
    targets: Mapping[str, Target]
    conversion_s: float
    opens_on_write = True

    def open(self, deadline: Deadline) -> Identity:
        self.serial_number.begin_run()
        text = self._connect(deadline)
        return Identity(text, recognition=self.serial_number.recognition(text, self._fits))

    def _connect(self, deadline: Deadline) -> str:
        port = self.link.line
        self.losses(deadline)  # which closes a port that was unplugged
        if not port.is_open:
            port.open()
        try:
            self.link.restart(deadline)
            return self._identify(deadline)
        except RefusedError as error:
            port.close()  # so that nothing can be written to an instrument that is not identified
            if type(error) is not RefusedError:
                raise
            advice = "Is it on, and are 'baud' and 'address' right?"
            raise UnreachableError(f"{port.wiring.port}: {error}. {advice}", error.raw) from None

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        return self._sample(quantity, deadline, watched=False)

    def watch(self, quantity: str, name: str, deadline: Deadline) -> Sample:
        return self._sample(quantity, deadline, watched=True)

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        target, link = self.targets[setting.control], self.link
        is_safe = setting.value == target.safe
        with before_sending():
            if not link.line.is_open:
                self._connect(deadline)
            elif not is_safe:  # cables get swapped
                self._identify(deadline)
        place, words = target.place, target.words(setting.value)

        def request(client: Any) -> Any:
            if place.is_bit:
                return client.write_coil(place.register, bool(words[0]), device_id=self.address)
            if len(words) == 1:
                return client.write_register(place.register, words[0], device_id=self.address)
            return client.write_registers(place.register, words, device_id=self.address)

        link.call(request, deadline)
        if (raw := link.line.heard)[:_ECHOED] != link.sent[:_ECHOED]:
            link.distrust()
            raise RefusedError("it acknowledged another command", raw)
        if target.read_back:
            raw += self.read_back(setting, deadline)
        if is_safe:  # only now, since making safe must not wait for it
            self._identify(deadline)
        return raw

    def read_back(self, setting: Setting, deadline: Deadline) -> bytes:
        self._require_open(deadline)
        target = self.targets[setting.control]
        words, raw = self.words(target.place, deadline), self.link.line.heard
        if words != target.words(setting.value):
            with keeping(raw):
                found = target.show(words, setting.unit)
            raise not_at(setting, found, raw)
        return raw

    def losses(self, deadline: Deadline) -> int:
        if self.link.line.is_open:
            with suppress(UnreachableError):
                self.link.poll(deadline)
        return self.link.line.losses

    def close(self) -> None:
        self.link.line.close()

    def _require_open(self, deadline: Deadline) -> None:
        if not self.link.line.is_open:
            self._connect(deadline)

    def _sample(self, quantity: str, deadline: Deadline, *, watched: bool) -> Sample:
        self._require_open(deadline)
        source = self.sources[quantity]
        once = partial(self._once, source, deadline)
        return sampled(once, source.samples, self.conversion_s, deadline, watched=watched)

    def _name(self, model: int) -> str:
        return f"model {model} at address {self.address}"

    def _fits(self, identity: str) -> bool:
        models = self.model.expect if self.model else ()
        return identity.partition(",")[0] in map(self._name, models)

    def _identify(self, deadline: Deadline) -> str:
        if not (model := self.model):
            return ""
        link = self.link
        if (found := self.words(model.place, deadline)[0]) not in model.expect:
            expected = " or ".join(map(str, model.expect))
            problem = f"has {found} in register {model.place.register}, not {expected}"
            message = f"{link.line.wiring.port} {problem}. Is it another model?"
            link.line.close()  # so that not even a safe value is written to it
            raise UnreachableError(message, link.line.heard)
        link.greeting = link.sent, link.line.heard
        if not (place := model.serial_number):
            return self._name(found)
        text = f"{self._name(found)}, serial number {place.decode(self.words(place, deadline))}"
        try:
            self.serial_number.require(text, link.line.heard)
        except UnreachableError:
            link.line.close()
            raise
        return text

    def _once(self, source: Source, deadline: Deadline) -> tuple[Value, bytes]:
        words, raw = self.words(source.place, deadline), self.link.line.heard
        with keeping(raw):
            return source.value(words), raw

    def words(self, place: Place, deadline: Deadline) -> list[int]:
        """All in one request, or a value could change between its halves."""

        def request(client: Any) -> Any:
            read = getattr(client, _READERS[place.table])
            return read(place.register, count=place.words, device_id=self.address)

        response, link = self.link.call(request, deadline), self.link
        if link.line.heard[2] != (1 if place.is_bit else 2 * place.words):
            link.distrust()
            raise RefusedError("the reply is to another request", link.line.heard)
        return [int(response.bits[0])] if place.is_bit else [*response.registers]
