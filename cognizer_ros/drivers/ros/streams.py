"""The controls that share one command topic, and the stream of messages that they make."""

import math
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, qos_check_compatible
from rclpy.serialization import serialize_message
from rclpy.time import Time

from cognizer_ros.core.devices import Control
from cognizer_ros.core.settings import Setting, Value
from cognizer_ros.drivers.base import POLL_S, Deadline, Progress, RefusedError
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.commands import UnstoppableError, fill_in, require_stoppable
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.interfaces import load_type
from cognizer_ros.drivers.ros.liveness import require_alive
from cognizer_ros.drivers.ros.sharing import conflict_on_topic
from cognizer_ros.drivers.ros.subscribers import active, node_of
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
        self._takers: dict[bytes, str] = {}
        """By subscription: the nodes that were sent such a value, and have yet to take a stop."""
        self._is_interlocked = False
        self._may_be_running: bool | None = None
        """`None` until its device starts. A write before that follows a crash."""
        self._lock = threading.RLock()
        """Held from making a message to sending it, so that none overtakes a stop."""
        self._publisher: Any = None
        self._type_name, self._is_latched = "", False
        self._heard_of_at = 0.0
        self._timer: Any = None

    def add(self, control: Control, keys: RosAct, *, is_interlocked: bool) -> None:
        self._controls[control.name] = control, keys
        self._is_interlocked |= is_interlocked

    def known_at_rest(self) -> None:
        self._may_be_running = bool(self._may_be_running)
        for _, keys in self._controls.values():  # early, so that the first command need not wait
            if subscribers := self._subscribers(keys.type):
                with suppress(RefusedError):  # the command will say so
                    self._advertise(subscribers)
            if self._publisher:
                require_stoppable(self._publisher.msg_type(), keys, self._name)

    def progress(self) -> Progress:
        with self._lock:
            if self._away:
                present = {bytes(each.endpoint_gid) for each in self._listeners(None)}
                if gone := [node for gid, node in self._takers.items() if gid not in present]:
                    raise RefusedError(f"the subscriber of {self._name} has gone ({gone[0]})")
        return Progress.STEADY

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        control, keys = self._controls[setting.control]
        if self._may_be_running is None:
            self._may_be_running = True
        raw, reached = b"", set[bytes]()
        if is_safe := setting.value == control.safe:
            with self._lock:  # first of all, whatever cannot be confirmed afterwards
                if self._take_back(control.name):
                    raw, reached = self._publish(), set(self._takers)
            is_standstill = keys.rate and setting.value == 0 and not self._may_be_running
            if is_standstill and not self._subscribers(keys.type):
                return b"no subscriber, and nothing had been set going"
        # The wait counts towards its max_time, which would otherwise pass for the reason.
        patience_s = min(self._timeout_s, control.max_time_s / 2 or self._timeout_s)
        try:
            subscribers = self._connect(keys, self._timeout_s if is_safe else patience_s, deadline)
        except RefusedError as error:
            is_due = is_safe and self._may_be_running and not raw
            if is_due and self._publisher and not isinstance(error, UnstoppableError):
                self._publish()  # a stop that cannot be confirmed may still be heard
            raise
        takers = {bytes(each.endpoint_gid): node_of(each) for each in subscribers}
        with self._lock:
            if not is_safe:
                self._message(self._away | {control.name: setting.value})  # may refuse
                self._away[control.name], self._may_be_running = setting.value, True
                absent = {gid: n for gid, n in self._takers.items() if n not in takers.values()}
                self._takers = {} if control.safe is None else absent | takers
            if not takers.keys() <= reached:
                raw = self._publish()
        if keys.rate and not all(map(is_reliable, subscribers)):
            for _ in range(_REPEATS - 1):
                deadline.sleep(_REPEAT_S)
                self._publish()
        self._await_receipt(deadline)
        if is_safe:
            self._confirm_stop(subscribers, deadline)
        self._may_be_running = bool(self._away)
        return raw

    def _take_back(self, control: str) -> bool:
        """Return whether the control was away from safe, so that a message is due.

        When the rig is being made safe, one message stops all the topic's controls. Taken back in
        turn they would pass through a mixture that nobody wrote, such as a turn with no speed.
        """
        was_away = self._away.pop(control, None) is not None
        if was_away and not self._graph.host.is_leased() and not self._is_interlocked:
            self._away.clear()
        return was_away

    def _confirm_stop(self, subscribers: list[Any], deadline: Deadline) -> None:
        """Raise unless each node that was sent a command is there to take the stop.

        A node that has restarted under the same name has taken it too.
        """
        if gone := Counter(self._takers.values()) - Counter(map(node_of, subscribers)):
            raise RefusedError(f"{min(gone)} left {self._name}, so it did not take the stop")
        for each in subscribers:
            if not is_reliable(each) and node_of(each) in self._takers.values():
                require_alive(self._graph, node_of(each), self._timeout_s, deadline)
        with self._lock:
            if not self._away:
                self._takers.clear()

    def _listeners(self, type_name: str | None) -> list[Any]:
        """Return all subscribers, recorders and viewers included."""
        found = self._graph.node.get_subscriptions_info_by_topic(self._name)
        return [each for each in found if type_name in (None, each.topic_type)]

    def _subscribers(self, type_name: str | None) -> list[Any]:
        """Return the subscribers that may act on a command."""
        return active(self._graph.node, self._graph.others(self._listeners(type_name)))

    def _connect(self, keys: RosAct, patience_s: float, deadline: Deadline) -> list[Any]:
        """Return the subscribers that may act on a command, once a message would reach them."""
        graph = self._graph
        subscribers = graph.wait(lambda: self._subscribers(keys.type), patience_s, deadline)
        if not subscribers:
            raise RefusedError(f"{self._name} has no subscriber{self._near_misses(keys)}")
        self._advertise(subscribers)
        require_stoppable(self._publisher.msg_type(), keys, self._name)
        matched: list[Any] = graph.wait(self._matched, patience_s, deadline)
        if not matched:
            raise RefusedError(f"{self._name} has no subscriber that matches its QoS")
        deadline.sleep(self._heard_of_at - time.monotonic())
        return matched

    def _near_misses(self, keys: RosAct) -> str:
        if types := {each.topic_type for each in self._subscribers(None)}:
            return f" for {keys.type}; it wants {' or '.join(sorted(types))}"
        passive = sorted({each.node_name for each in self._graph.others(self._listeners(None))})
        return f" that could act on it, only {', '.join(passive)}" * bool(passive)

    def _matched(self) -> list[Any]:
        """DDS gives only a count of matches, so a drive is known to be one once all are."""
        node = self._graph.node
        # Only the graph has our QoS with its defaults filled in.
        publishers = node.get_publishers_info_by_topic(self._name)
        offers = [each.qos_profile for each in publishers if each.node_name == node.get_name()]
        compatible = [
            each
            for each in self._listeners(self._type_name)
            for offer in offers[:1]
            if qos_check_compatible(offer, each.qos_profile)[0] != QoSCompatibility.ERROR
        ]
        if self._publisher.get_subscription_count() < len(compatible):
            return []
        return active(node, self._graph.others(compatible))

    def _advertise(self, subscribers: list[Any]) -> None:
        node, types = self._graph.node, sorted({each.topic_type for each in subscribers})
        with self._lock:
            if self._may_be_running and self._publisher and self._matched():
                return  # whoever has come since must not get in the way of a stop
            if len(types) > 1:
                wanted = " and ".join(types)
                raise RefusedError(f"ambiguous: {self._name} is wanted as {wanted}; name a 'type'")
            terms = types[0], any(map(is_latched, subscribers))
            if terms == (self._type_name, self._is_latched):
                return
            kind = load_type(types[0])
            if self._publisher:
                node.destroy_publisher(self._publisher)
            durability = DurabilityPolicy.TRANSIENT_LOCAL if terms[1] else DurabilityPolicy.VOLATILE
            qos = QoSProfile(depth=1, durability=durability)
            self._publisher = node.create_publisher(kind, self._name, qos)
            self._type_name, self._is_latched = terms
            self._heard_of_at = time.monotonic() + _MATCHING_S

    def _await_receipt(self, deadline: Deadline) -> None:
        give_up_at = time.monotonic() + self._timeout_s
        while not self._publisher.wait_for_all_acked(Duration(seconds=POLL_S / 10)):
            deadline.sleep(0.001)
            if time.monotonic() > give_up_at:
                raise RefusedError(f"a subscriber of {self._name} did not acknowledge the message")

    def _message(self, away: dict[str, Value]) -> Any:
        message = self._publisher.msg_type()
        if conflict := conflict_on_topic({name: k for name, (_, k) in self._controls.items()}):
            raise RefusedError(conflict)  # between devices, which checking the rig does not see
        for name, (control, keys) in self._controls.items():
            if control.safe is None and "Twist" in type(message).__name__:
                raise RefusedError(f"{name} needs a 'safe' value, since it is a velocity")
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
            self._note_driving()
            rates = [keys.rate for _, keys in self._controls.values() if keys.rate]
            if ((rates and self._away) or self._graph.is_recovering) and not self._timer:
                period_s = 1 / max(rates) if rates else _REPEAT_S
                self._timer = every(self._graph.node, period_s, self._repeat)
            return raw

    def _note_driving(self) -> None:
        driven_until = self._graph.driven_until
        if any(self._controls[name][1].is_velocity and value for name, value in self._away.items()):
            driven_until[self._name] = math.inf
        elif driven_until.get(self._name) == math.inf:
            driven_until[self._name] = time.monotonic()

    def _repeat(self) -> None:
        with self._lock:
            if self._away or self._graph.is_recovering:
                self._publish()
            elif self._timer:
                self._graph.node.destroy_timer(self._timer)
                self._timer = None
