"""What one message or frame says about one quantity."""

from collections.abc import Callable
from dataclasses import dataclass

from cognizer_ros.core.settings import Value
from cognizer_ros.drivers.base import RefusedError, Sample
from cognizer_ros.drivers.live.inbox import Item
from cognizer_ros.drivers.live.rhythm import Timestamp


@dataclass(frozen=True)
class Finding:
    value: Value
    raw: Callable[[], bytes]
    note: str = ""
    doubt: str = ""
    bulky: bool = False
    timestamps: tuple[Timestamp, ...] = ()
    """One for each stream that the value rests on."""

    def sample(self, *, with_frame: bool = True) -> Sample:
        raw = b"" if self.bulky else self.raw()
        frame = self.raw if self.bulky and with_frame else None
        return Sample(self.value, raw, note=self.note, doubt=self.doubt, frame=frame)


class IrrelevantError(RefusedError):
    """The message is about something else, such as another joint, so no value was missed."""


Interpreter = Callable[[Item], Finding | RefusedError]
"""Returns the error where a later item may do, and raises it where the source is at fault."""
