"""A recording on disk, whose messages look to the ROS driver's code like live ones."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection, Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.interfaces import load_type
from cognizer_ros.replay.ros1 import ChunkReader

Unpack = Callable[[bytes], Any]
_SUFFIXES = (".mcap", ".db3", ".bag")
_MEND = "If its recorder was cut off, mend it with `mcap recover` or a `reindex`."


class _Humble:
    """The types of a bag that does not define its own. Later recorders all write them."""

    @property
    def fielddefs(self) -> Any:
        return get_typestore(Stores.ROS2_HUMBLE).fielddefs  # slow, and seldom needed


class Bag:
    """Times are in nanoseconds, on the recorder's clock."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, os.fsencode(path.absolute()).decode(errors="replace")
        files = _files(path)
        with self._reporting():
            self._reader = reader = AnyReader(files, default_typestore=cast(Typestore, _Humble()))
            if not reader.is2:
                reader.readers = [ChunkReader(file) for file in files]
            reader.open()
        self.start, self.end, self.count = reader.start_time, reader.end_time, reader.message_count
        self.is_ros1 = not reader.is2
        self._connections: dict[str, list[Connection]] = {}
        for connection in reader.connections:
            self._connections.setdefault(f"/{connection.topic.lstrip('/')}", []).append(connection)
        if not self.count:
            self.close()
            raise InputError(f"{path}: holds no messages.")
        for name, kind in reader.typestore.types.items():
            _as_if_live(kind, name, reader.typestore.fielddefs[name][1], is_ros2=reader.is2)

    def close(self) -> None:
        self._reader.close()

    def __contains__(self, topic: str) -> bool:
        return topic in self._connections

    def __str__(self) -> str:
        began = datetime.fromtimestamp(self.start // 10**9, timezone.utc).isoformat()
        length = f"{self.count:,} messages over {self.seconds(self.end):.2f} s"
        return f"the recording {self.name}: {length} from {began}"

    def seconds(self, time: int) -> float:
        return (time - self.start) / 1e9

    def types_on(self, topic: str) -> set[str]:
        return {each.msgtype for each in self._connections.get(topic, ())}

    def carrying(self, topic: str, type_name: str | None) -> list[Connection]:
        """Raises `RefusedError` unless the topic has that type, or else just one."""
        if topic not in self:
            raise RefusedError(f"{topic} was not recorded. {suggest(topic, self._connections)}")
        connections = self._connections[topic]
        types = " and ".join(sorted(self.types_on(topic)))
        if not (found := [each for each in connections if type_name in (None, each.msgtype)]):
            raise RefusedError(f"{topic} carries {types}, not {type_name}")
        if len({each.msgtype for each in found}) > 1:
            raise RefusedError(f"ambiguous: {topic} carries {types}; name a 'type'")
        return found

    def describe(self, type_name: str) -> str:
        """How the bytes of a message are to be read."""
        return f"{type_name} as in ROS 1" if self.is_ros1 else type_name

    def unpacker(self, type_name: str) -> Unpack:
        store = self._reader.typestore
        read: Callable[[bytes, Any], Any]
        if type_name in store.types:
            read = store.deserialize_ros1 if self.is_ros1 else store.deserialize_cdr
            kind: Any = type_name
        else:
            from rclpy.serialization import deserialize_message

            read, kind = deserialize_message, load_type(type_name)

        def unpack(raw: bytes) -> Any:
            try:
                return read(raw, kind)
            except (
                SerdeError,
                KeyError,
                RuntimeError,
                ValueError,
            ) as error:  # KeyError: no such type
                raise RefusedError(f"malformed {type_name}: {error}") from None

        return unpack

    def messages(self, wanted: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        """In the order of their times. Raises `InputError` rather than leave one out."""
        listed, found = sum(connection.msgcount for connection in wanted), 0
        with self._reporting():
            for message in self._reader.messages(wanted) if wanted else ():
                found += 1
                yield message
        if found < listed:
            raise InputError(
                f"{self.path}: lists {listed:,} messages on the task's topics, but holds only "
                f"{found:,}. {_MEND}"
            )

    def disorder(self, back_ns: int) -> InputError:
        back = f"{back_ns / 1e9:.3g} s"
        return InputError(
            f"{self.path}: its times go back by {back}. Reindex it, or name one part."
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror or error}.") from None
        except Exception as error:  # damaged bytes fail in whichever library meets them
            cause = " ".join(str(error).split()).rstrip(".")[:300] or type(error).__name__
            raise InputError(f"{self.path}: is damaged or no recording: {cause}. {_MEND}") from None


def _files(path: Path) -> list[Path]:
    """A folder is a ROS 2 bag, or holds the parts of one from ROS 1."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    logs = path.glob("*.db3-wal") if path.is_dir() else [Path(f"{path}-wal")]
    if any(log.exists() and log.stat().st_size for log in logs):  # rosbags does not look there
        raise InputError(f"{path}: its last messages are still in a -wal file. {_MEND}")
    if not path.is_dir():
        if path.suffix not in _SUFFIXES:
            raise InputError(f"{path}: a recording is a bag's folder, or {', '.join(_SUFFIXES)}.")
        return [path]
    if (path / "metadata.yaml").exists():
        return [path]
    if parts := sorted(path.glob("*.bag")):
        return parts
    raise InputError(f"{path}: has neither a metadata.yaml nor .bag files. {_MEND}")


def _as_if_live(kind: Any, name: str, fields: list[Any], *, is_ros2: bool) -> None:
    if kind.__module__ == "rosbags.usertypes":  # made for this reader, and shared with no other
        package, _, kind.__name__ = name.rpartition("/")
        kind.__module__ = package.replace("/", ".")
    spelled = {"float32": "float", "byte": "octet" if is_ros2 else "int8"}
    declared = {}
    for field, (node, detail) in fields:
        if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            node, detail = detail[0]
        declared[field] = spelled.get(detail[0], "") if node == Nodetype.BASE else ""
        if not field.islower() and name == "sensor_msgs/msg/CameraInfo":  # K is k since ROS 2
            setattr(kind, field.lower(), property(attrgetter(field)))
    kind.get_fields_and_field_types = staticmethod(declared.copy)
