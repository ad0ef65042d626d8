"""The backbone that the task's author wrote: its claims, and under each claim its `assumes`."""

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.obligation import WRITTEN
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.unit import Backbone


class Written:
    def needs(self, anchor: Anchor, rig: Rig) -> tuple[str, ...]:
        return ()

    def propose(self, anchor: Anchor, rig: Rig) -> Backbone | None:
        # At the root even no claims are a backbone: the task's own check follows at once.
        if WRITTEN in anchor.tried or (anchor.question and not anchor.open):
            return None
        return Backbone(WRITTEN, anchor.open)
