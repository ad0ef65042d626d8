"""Instruments that take a line of text and answer with one."""

from collections.abc import Mapping
from dataclasses import dataclass

from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Deadline, Identity, RefusedError, Sample
from cognizer_ros.drivers.serial_line import SerialLine
from cognizer_ros.drivers.serial_text import ReplyFormat, Template

SIMULATED_MARK = "SIMULATED"
"""An instrument with this in its identity is a mock, whatever its rig says."""


@dataclass(frozen=True)
class Query:
    text: str
    reply: ReplyFormat


class SerialDriver:
    def __init__(
        self,
        line: SerialLine,
        queries: Mapping[str, Query],
        commands: Mapping[str, Template | Mapping[str, str]],
    ) -> None:
        self._line, self._queries, self._commands = line, queries, commands

    def open(self, deadline: Deadline) -> Identity:
        text = "".join(filter(str.isprintable, self._line.open(deadline)))
        is_mock = SIMULATED_MARK in text.upper()
        return Identity(text, Standing.SIMULATED if is_mock else Standing.MEASURED)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        query = self._queries[quantity]
        line, raw = self._line.ask(query.text, deadline)
        try:
            return Sample(query.reply.parse(line, raw), raw)
        except RefusedError:
            self._line.distrust()
            raise

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        command, value = self._commands[setting.control], setting.value
        if isinstance(command, Template):
            assert not isinstance(value, str)
            return self._line.tell(command.render(value), deadline)
        return self._line.tell(command[str(value)], deadline)

    def close(self) -> None:
        self._line.close()
