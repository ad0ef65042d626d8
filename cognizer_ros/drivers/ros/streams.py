"""The controls that share one command topic, and the stream of messages that they make."""

import threading
import time
from contextlib import suppress
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from rclpy.time import Time

from cognizer_ros.core.devices import Control
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.drivers.base import POLL_S, Deadline, Progress, RefusedError
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.commands import fill_in
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.interfaces import load_type
from cognizer_ros.drivers.ros.timers import every
from cognizer_ros.drivers.ros.topic import is_latched, is_reliable

_REPEATS, _REPEAT_S = 3, 0.03
"""For a best-effort subscriber, which acknowledges nothing."""
_MATCHING_S = 0.15
"""A subscriber hears of a new publisher later than that hears of it, and drops what came before."""


class TopicOutlet:
    def __init__(self, name: str, graph: Graph, timeout_s: float) -> None:
        self._name, self._graph, self._timeout_s = name, graph, timeout_s
        self._controls: dict[str, tuple[Control, RosAct]] = {}
        self._away: dict[str, Value] = {}
        """The values that are not safe."""
        self._may_be_running: bool | None = None
        """`None` until its device starts. A write before that follows a crash."""
        self._lock = threading.RLock()
        """Held from making a message to sending it, so that none overtakes a stop."""
        self._publisher: Any = None
        self._terms: object = None
        self._heard_of_at = 0.0
        self._timer: Any = None

    def add(self, control: Control, keys: RosAct) -> None:
        self._controls[control.name] = control, keys

    def known_at_rest(self) -> None:
        self._may_be_running = bool(self._may_be_running)
        for _, keys in self._controls.values():  # early, so that the first command need not wait
            if subscribers := self._subscribers(keys.type):
                with suppress(RefusedError):  # the command will say so
                    self._advertise(subscribers)

    def progress(self) -> Progress:
        with self._lock:
            if self._away and not self._publisher.get_subscription_count():
                raise RefusedError(f"the subscriber of {self._name} has gone")
        return Progress.STEADY

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        control, keys = self._controls[setting.control]
        if self._may_be_running is None:
            self._may_be_running = True
        raw, stopped_on = b"", None
        if is_safe := setting.value == control.safe:
            with self._lock:  # first of all, whatever cannot be confirmed afterwards
                if self._away.pop(control.name, None) is not None:
                    raw = self._publish()
                    stopped_on = (
                        self._publisher if self._publisher.get_subscription_count() else None
                    )
            is_standstill = keys.rate and setting.value == 0 and not self._may_be_running
            if is_standstill and not self._subscribers(keys.type):
                return b"no subscriber, and nothing had been set going"
        # The wait counts towards its max_time, which would otherwise pass for the reason.
        patience_s = min(self._timeout_s, control.max_time_s / 2 or self._timeout_s)
        subscribers = self._connect(keys, self._timeout_s if is_safe else patience_s, deadline)
        with self._lock:
            if not is_safe:
                self._message(self._away | {control.name: setting.value})  # may refuse
                self._away[control.name], self._may_be_running = setting.value, True
            if stopped_on is not self._publisher:
                raw = self._publish()
        if keys.rate and not all(map(is_reliable, subscribers)):
            for _ in range(_REPEATS - 1):
                deadline.sleep(_REPEAT_S)
                self._publish()
        self._await_receipt(deadline)
        self._may_be_running = bool(self._away)
        return raw

    def _subscribers(self, type_name: str | None) -> list[Any]:
        found = self._graph.others(self._graph.node.get_subscriptions_info_by_topic(self._name))
        return [each for each in found if type_name in (None, each.topic_type)]

    def _connect(self, keys: RosAct, patience_s: float, deadline: Deadline) -> list[Any]:
        graph = self._graph
        subscribers: list[Any] = graph.wait(
            lambda: self._subscribers(keys.type), patience_s, deadline
        )
        if not subscribers:
            others = {each.topic_type for each in self._subscribers(None)}
            wants = f" for {keys.type}; it wants {' or '.join(sorted(others))}" * bool(others)
            raise RefusedError(f"{self._name} has no subscriber{wants}")
        self._advertise(subscribers)
        if not graph.wait(self._publisher.get_subscription_count, patience_s, deadline):
            raise RefusedError(f"{self._name} has no subscriber that matches its QoS")
        deadline.sleep(self._heard_of_at - time.monotonic())
        return subscribers

    def _advertise(self, subscribers: list[Any]) -> None:
        node, types = self._graph.node, sorted({each.topic_type for each in subscribers})
        with self._lock:
            if (
                self._may_be_running
                and self._publisher
                and self._publisher.get_subscription_count()
            ):
                return  # whoever has come since must not get in the way of a stop
            if len(types) > 1:
                wanted = " and ".join(types)
                raise RefusedError(f"ambiguous: {self._name} is wanted as {wanted}; name a 'type'")
            if self._terms == (terms := (types[0], any(map(is_latched, subscribers)))):
                return
            kind = load_type(types[0])
            if self._publisher:
                node.destroy_publisher(self._publisher)
            durability = DurabilityPolicy.TRANSIENT_LOCAL if terms[1] else DurabilityPolicy.VOLATILE
            qos = QoSProfile(depth=1, durability=durability)
            self._publisher, self._terms = node.create_publisher(kind, self._name, qos), terms
            self._heard_of_at = time.monotonic() + _MATCHING_S

    def _await_receipt(self, deadline: Deadline) -> None:
        give_up_at = time.monotonic() + self._timeout_s
        while not self._publisher.wait_for_all_acked(Duration(seconds=POLL_S / 10)):
            deadline.sleep(0.001)
            if time.monotonic() > give_up_at:
                raise RefusedError(f"a subscriber of {self._name} did not acknowledge the message")

    def _message(self, away: dict[str, Value]) -> Any:
        message = self._publisher.msg_type()
        for name, (control, keys) in self._controls.items():
            if control.safe is None and (
                len(self._controls) > 1 or "Twist" in type(message).__name__
            ):
                raise RefusedError(
                    f"{name} needs a 'safe' value, since it is a velocity or shares {self._name}"
                )
            if (value := away.get(name, control.safe)) is not None:
                fill_in(message, keys, value)
        if hasattr(getattr(message, "header", None), "stamp"):
            now = self._graph.clock.simulated_now() or time.time()
            message.header.stamp = Time(seconds=now).to_msg()
        return message

    def _publish(self) -> bytes:
        with self._lock:
            raw: bytes = serialize_message(self._message(self._away))
            self._publisher.publish(raw)
            rates = [keys.rate for _, keys in self._controls.values() if keys.rate]
            if ((rates and self._away) or self._graph.is_recovering) and not self._timer:
                period_s = 1 / max(rates) if rates else _REPEAT_S
                self._timer = every(self._graph.node, period_s, self._repeat)
            return raw

    def _repeat(self) -> None:
        with self._lock:
            if self._away or self._graph.is_recovering:
                self._publish()
            elif self._timer:
                self._graph.node.destroy_timer(self._timer)
                self._timer = None
