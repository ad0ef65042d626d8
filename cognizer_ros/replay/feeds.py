"""A recording's topics, each with those who listen to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cognizer_ros.drivers.ros.names import resolve
from cognizer_ros.replay.bag import Bag, Unpack

Hear = Callable[[int, int, bytes, Any], None]
"""Given a moment, its time, and a message both packed and unpacked. If it could not be unpacked,
the latter is a `RefusedError`."""


@dataclass
class Feed:
    """The messages of one topic and type, and who hears them."""

    connections: list[Any]
    unpack: Unpack | None = None
    """Unless none of them looks inside."""
    listeners: list[Hear] = field(default_factory=list)


@dataclass
class Feeds:
    bag: Bag
    namespace: str
    by_topic: dict[tuple[str, str], Feed] = field(default_factory=dict)

    def resolve(self, name: str) -> str:
        return resolve(name, self.namespace)

    def listen(self, topic: str, type_name: str | None, hear: Hear, *, inside: bool = True) -> str:
        """Gives the topic's type, or raises `RefusedError`."""
        connections = self.bag.carrying(topic := self.resolve(topic), type_name)
        kind = connections[0].msgtype
        unpack = self.bag.unpacker(kind) if inside else None
        feed = self.by_topic.setdefault((topic, kind), Feed(connections))
        feed.unpack = feed.unpack or unpack
        feed.listeners.append(hear)
        return kind
