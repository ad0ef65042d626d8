"""The `until` of a `do`, ready to be followed while the action runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from cognizer_ros.core.checks.check import Check, Operand
from cognizer_ros.core.checks.spans import Spans, truth_over
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.evidence import Moment


@dataclass(frozen=True, eq=False)
class Guard:
    check: Check
    channels: tuple[Channel, ...]
    """Those that answered just ahead of the action. Stopping needs no standing."""
    operands: Mapping[str, Operand]
    """What was read then."""
    moment: Moment
    polled: frozenset[str] = frozenset()
    """The names of the channels whose drivers do not notice by themselves that they fell silent."""

    def trips(self, spans: Spans) -> bool:
        """Whether it may hold, given the latest values. In doubt, the action ends."""
        return truth_over(self.check, dict(self.operands), spans, sought=True)[0] is not False
