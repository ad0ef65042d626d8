"""Timers for nodes."""

from collections.abc import Callable

from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def every(node: Node, period_s: float, work: Callable[[], None]) -> Timer:
    """By the steady clock. A node's own timers stall when the time of day is set back."""
    return node.create_timer(period_s, work, clock=Clock(clock_type=ClockType.STEADY_TIME))
