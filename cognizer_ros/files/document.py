"""A YAML 1.2 file as plain data that remembers its lines.

Every scalar stays text, so `on`, `no` and `1.10` mean what the schema says and not what YAML would.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from yaml import CBaseLoader, MarkedYAMLError, YAMLError, events, parse

from cognizer_ros.core.errors import InputError

# Every alias counts as a copy.
MAX_BYTES = 8_000_000
MAX_NESTING = 40
MAX_VALUES = 1_000_000
_LARGEST = f"{MAX_BYTES // 1_000_000} MB"

Location = tuple[str | int, ...]
_KEPT_ENDS = 400
_COMMA_IN_NUMBER = re.compile(r"[0-9]{1,9},[0-9]{1,9}")


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    levels: int


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        _require_small(str(path), len(content))
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from None


def _require_small(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: is larger than the limit of {_LARGEST}.")


class Document:
    def __init__(self, name: str, text: str) -> None:
        _require_small(name, len(text))
        self.name, self.text = name, text
        self.unevenly_spaced: set[Location] = set()
        """Lists like [0,5, 1,5], in which YAML sees four values."""
        self._lines: dict[Location, int] = {(): 1}
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0
        # Pasted from a page, these look like indents, and YAML would put their lines elsewhere.
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        try:
            self.data = self._only_document(parse(text, CBaseLoader))
        except MarkedYAMLError as error:
            raise InputError(self._syntax_message(error)) from None
        except (YAMLError, UnicodeError) as error:
            line = text.encode(errors="replace")[: getattr(error, "position", 0)].count(b"\n") + 1
            problem = str(error).splitlines()[0]
            raise InputError(f"{name}:{line}: this is not valid YAML: {problem}.") from None

    @classmethod
    def load(cls, path: Path) -> "Document":
        return cls(str(path), read_text(path))

    def where(self, location: Location) -> str:
        """`file:line` of a value or, if it is not there, of the nearest thing that holds it."""
        return f"{self.name}:{self._number(location)}"

    def require_few(self, key: str, most: int) -> None:
        """Of a map at the top, before any time is spent on its entries."""
        entries = self.data.get(key) if isinstance(self.data, dict) else None
        if isinstance(entries, dict) and len(entries) > most:
            raise self.error((key,), f"more than the limit of {most:,} {key}.")

    def error(self, location: Location, message: str) -> InputError:
        # Between brackets YAML parts 1,5 A into 1 and 5 A, and the fault shows far from its cause.
        split = _COMMA_IN_NUMBER.search(self._source(self._number(location)))
        if split and "decimal" not in message:
            message += f" If {split[0]} is one number, write it with a decimal point."
        if len(message) > 2 * _KEPT_ENDS:
            message = f"{message[:_KEPT_ENDS]}…{message[-_KEPT_ENDS:]}"
        return InputError(f"{self.where(location)}: {message}")

    @contextmanager
    def at(self, location: Location, subject: str) -> Iterator[None]:
        """Give an `InputError` its place in the file."""
        try:
            yield
        except InputError as error:
            raise self.error(location, f"{subject}: {error}") from None

    def _number(self, location: Location) -> int:
        while location not in self._lines:
            location = location[:-1]
        return self._lines[location]

    def _source(self, number: int) -> str:
        return "".join(self.text.splitlines()[number - 1 : number])

    def _only_document(self, stream: Iterator[Any]) -> Any:
        found: list[Any] = []
        for event in stream:
            if isinstance(event, events.NodeEvent) and (data := self._value(event, stream, ())):
                if found:
                    raise self._error_at(event, "a second YAML document. Remove the '---'.")
                found.append(data)
        return found[0] if found else {}

    def _value(self, event: Any, stream: Iterator[Any], location: Location) -> Any:
        depth = len(location)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                hint = "Put a value that starts with '*' in quotes."
                raise self._error_at(event, f"'*{event.anchor}' refers to no anchor. {hint}")
            value, values, characters, levels = self._anchors[event.anchor]
            self._count(event, values, characters, depth + levels)
            return value
        if event.tag:
            raise self._error_at(
                event, "tags mean nothing here. Quote a value that starts with '!'."
            )
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = 0
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, events.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        elif isinstance(event, events.SequenceStartEvent):
            value = self._list(stream, location)
        else:
            value = self._mapping(stream, location)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                value, self._values - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return value

    def _list(self, stream: Iterator[Any], location: Location) -> list[Any]:
        items: list[Any] = []
        end, is_tight = None, set()
        while not isinstance(item := next(stream), events.SequenceEndEvent):
            if end and end.line == item.start_mark.line:
                is_tight.add(item.start_mark.column == end.column + 1)
            inner, end = (*location, len(items)), item.end_mark
            self._lines[inner] = _line(item)
            items.append(self._value(item, stream, inner))
        if len(is_tight) > 1:
            self.unevenly_spaced.add(location)
        return items

    def _mapping(self, stream: Iterator[Any], location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(stream), events.MappingEndEvent):
            if not isinstance(key, events.ScalarEvent):
                raise self._error_at(key, "a key must be a name. Quote text that starts with '{'.")
            # Names that differ only in spaces are one name, so neither can hide the other.
            inner = (*location, name := " ".join(key.value.split()))
            if name in mapping:
                first = self._lines[inner]
                raise self._error_at(
                    key, f"duplicate '{name}', first on line {first}. Rename or remove one."
                )
            self._lines[inner] = _line(key)
            self._characters += len(name)
            mapping[name] = self._value(next(stream), stream, inner)
        if isinstance(mapping.get("<<"), dict):
            return mapping.pop("<<") | mapping  # type: ignore[no-any-return]
        return mapping

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(depth, self._deepest)
        if depth > MAX_NESTING:
            raise self._error_at(event, f"nested deeper than the limit of {MAX_NESTING}.")
        if self._characters > MAX_BYTES:
            raise self._error_at(event, f"its aliases take it past the limit of {_LARGEST}.")
        if self._values > MAX_VALUES:
            raise self._error_at(event, f"more than the limit of {MAX_VALUES:,} values.")

    def _error_at(self, event: Any, message: str) -> InputError:
        return InputError(f"{self.name}:{_line(event)}: {message}")

    def _syntax_message(self, error: MarkedYAMLError) -> str:
        mark = error.problem_mark or error.context_mark
        number = mark.line + 1 if mark else 1
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and gives up first
            return f"{self.name}:{number}: nested deeper than the limit of {MAX_NESTING}."
        hint = "Check indents and brackets, and quote text that holds ': ' or starts with a sign."
        if "\t" in self._source(number):
            hint = "Use spaces, not tabs."
        return f"{self.name}:{number}: this is not valid YAML: {error.problem}. {hint}"


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
