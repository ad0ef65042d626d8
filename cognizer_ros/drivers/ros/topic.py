"""One subscription, which exists only while somebody reads it, with the publisher's QoS."""

import struct
import threading
import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from cognizer_ros.core.text import count
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.live.inbox import Readers
from cognizer_ros.drivers.ros.carriers import BULKY_BYTES
from cognizer_ros.drivers.ros.interfaces import load_type

_LINGER_S = 1.0
_HISTORY_PERIOD_S, _HISTORY = 0.1, 1200
_DEPTH, _BULKY_DEPTH = 4000, 60
"""Enough for a stall of seconds. KEEP_ALL would make a reliable publisher wait for us."""


@dataclass(frozen=True)
class Arrival:
    raw: bytes
    kind: Any
    at: float
    """When DDS received it, on the steady clock."""
    sequence: int | None
    went_back_s: float
    """By how much its stamp is older than that of the message before."""
    sent_at: float | None
    """When it was published, on its publisher's clock."""
    sender: bytes | None
    """Identifies its publisher. Jazzy does not tell."""

    @cached_property
    def message(self) -> Any:
        try:
            return deserialize_message(self.raw, self.kind)
        except (RuntimeError, ValueError) as error:
            raise RefusedError(f"malformed {self.kind.__name__}: {error}", self.raw) from None


class Topic:
    def __init__(self, node: Node, name: str, *, latched: bool) -> None:
        """`latched` is for constants, such as a calibration: old messages go into its history."""
        self.name = name
        self.type_name = ""
        self.readers: Readers[Arrival] = Readers()
        self.history: deque[Arrival] = deque(maxlen=_HISTORY)
        self._node, self._latched = node, latched
        self._keeps_history = latched
        self._lock = threading.Lock()
        self._subscription: Any = None
        self._terms: object = None
        self._kind: Any = None
        self._used_at = 0.0
        self._is_stamped = False
        self._last_stamp: float | None = None
        self._due_at: dict[int, float] = {}

    def keep_history(self) -> None:
        """Go on listening while the rig may act, to tell later whether anything changed."""
        self._keeps_history = True

    def awaits_baseline(self) -> bool:
        return self._keeps_history and bool(self._subscription) and not self.history

    def connect(self, type_name: str | None = None) -> list[Any]:
        """Subscribe as its publishers require, if it has any, and return them."""
        publishers: list[Any] = self._node.get_publishers_info_by_topic(self.name)
        types = sorted({publisher.topic_type for publisher in publishers})
        if type_name and types and type_name not in types:
            raise RefusedError(f"{self.name} carries {' and '.join(types)}, not {type_name}")
        if not type_name and len(types) > 1:
            raise RefusedError(
                f"ambiguous: {self.name} carries {' and '.join(types)}; name a 'type'"
            )
        publishers = [each for each in publishers if type_name in (None, each.topic_type)]
        with self._lock:
            self._used_at = time.monotonic()
            if publishers:
                reliable = all(map(is_reliable, publishers))
                durable = self._latched and all(map(is_latched, publishers))
                self._subscribe(publishers[0].topic_type, reliable=reliable, durable=durable)
        return publishers

    def is_matched(self) -> bool:
        with self._lock:
            return bool(self._subscription and self._subscription.get_publisher_count())

    def drop_if_idle(self, *, may_act: bool) -> None:
        with self._lock:
            idle_s = min(self.readers.idle_s(), time.monotonic() - self._used_at)
            if idle_s > _LINGER_S and not (may_act and self._keeps_history):
                self._drop()

    def _subscribe(self, type_name: str, *, reliable: bool, durable: bool) -> None:
        if self._terms == (terms := (type_name, reliable, durable)):
            return
        self._drop()
        self._kind, self.type_name = load_type(type_name), type_name
        qos = QoSProfile(
            depth=_BULKY_DEPTH if is_bulky(type_name) else _DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if durable else DurabilityPolicy.VOLATILE,
        )
        first_field = next(iter(self._kind.get_fields_and_field_types().values()), "")
        self._is_stamped = first_field == "std_msgs/Header"
        # Raw, so that a message that nobody asks about is never unpacked.
        self._subscription = self._node.create_subscription(
            self._kind, self.name, self._hear, qos, raw=True
        )
        self._terms = terms

    def _drop(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._terms = self._last_stamp = None
            self.history.clear()
            self._due_at.clear()

    def _hear(self, raw: bytes, info: Any) -> None:
        received_ns = info["received_timestamp"]
        queued_s = max(0.0, time.time() - received_ns / 1e9) if received_ns else 0.0
        went_back_s = 0.0
        if self._is_stamped and len(raw) >= 12:
            whole, nano = struct.unpack_from("<iI" if raw[1] & 1 else ">iI", raw, 4)
            stamp = whole + nano / 1e9
            went_back_s, self._last_stamp = max(0.0, (self._last_stamp or stamp) - stamp), stamp
        arrival = Arrival(
            raw,
            self._kind,
            time.monotonic() - queued_s,
            info.get("publication_sequence_number"),
            went_back_s,
            sent_at=info["source_timestamp"] / 1e9 or None,
            sender=(info.get("publisher_gid") or {}).get("data"),
        )
        self.readers.deliver(arrival, len(raw))
        is_small = len(raw) <= BULKY_BYTES
        if self._latched or (self._keeps_history and is_small and self._is_due(arrival)):
            self.history.append(arrival)

    def _is_due(self, arrival: Arrival) -> bool:
        """Messages of another size may be another publisher's, about other joints or frames."""
        if arrival.at < self._due_at.get(len(arrival.raw), 0.0):
            return False
        self._due_at[len(arrival.raw)] = arrival.at + _HISTORY_PERIOD_S
        return True


def is_reliable(endpoint: Any) -> bool:
    return bool(endpoint.qos_profile.reliability == ReliabilityPolicy.RELIABLE)


def is_latched(endpoint: Any) -> bool:
    return bool(endpoint.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL)


def is_bulky(type_name: str) -> bool:
    return type_name.endswith(("Image", "PointCloud2", "OccupancyGrid"))


def describe(name: str, publishers: list[Any]) -> str:
    """Who publishes, and how: what someone needs to know about a topic that is silent."""
    if not publishers:
        return f"{name} has 0 publishers"
    qos = {
        ("reliable" if is_reliable(each) else "best effort") + ", latched" * is_latched(each)
        for each in publishers
    }
    return f"{name} has {count(len(publishers), 'publisher')} ({'; '.join(sorted(qos))})"
