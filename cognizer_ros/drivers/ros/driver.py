"""A device made of topics, services and actions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cognizer_ros.core.devices import Description
from cognizer_ros.core.settings import Setting
from cognizer_ros.drivers.base import Deadline, Identity, Occasion, Progress, Sample
from cognizer_ros.drivers.live.schema import USUAL_WAIT_S
from cognizer_ros.drivers.ros.act_schema import RosAct
from cognizer_ros.drivers.ros.observe_schema import RosObserve

if TYPE_CHECKING:
    from cognizer_ros.drivers.ros.graph import Graph
    from cognizer_ros.drivers.ros.outlets import Outlet
    from cognizer_ros.drivers.ros.sources import Source


class RosDriver:
    """Loads ROS when first used, so that checking a rig does not."""

    graph: Callable[[], "Graph"]
    """Set by the process that hosts it. All its ROS devices share one."""

    def __init__(
        self, observe: Mapping[str, RosObserve], act: Mapping[str, RosAct], description: Description
    ) -> None:
        self.observe, self._act, self._description = observe, act, description
        self._sources: dict[str, Source] = {}
        self._outlets: dict[str, Outlet] = {}

    @property
    def commanded(self) -> set[str]:
        """The topics, services and actions of its controls, as the rig names them."""
        acts = self._act.values()
        return {n for k in acts for n in (k.topic, k.service, k.action, *k.services.values()) if n}

    def open(self, deadline: Deadline) -> Identity:
        """A topic that is missing is no fault of the device: finding that out may be the task."""
        from cognizer_ros.drivers.ros.sources import make_source

        graph, timeout_s = self.graph(), self._description.timeout_s
        topics = (
            *(keys.topic for keys in self.observe.values()),
            *(keys.topic for keys in self._act.values()),
        )
        graph.settle({graph.resolve(topic) for topic in topics if topic}, deadline)
        graph.clock.renew(deadline)
        for control in self._act:
            self._outlet(control).known_at_rest()
        for quantity, keys in self.observe.items():
            if quantity not in self._sources:
                self._sources[quantity] = make_source(keys, graph, timeout_s)
            self._sources[quantity].forget()
        graph.await_baselines(deadline)
        return Identity(f"the ROS graph in {graph.namespace}", graph.clock.standing(), USUAL_WAIT_S)

    def read(self, quantity: str, deadline: Deadline) -> Sample:
        return self.sense(quantity, Occasion(), deadline)

    def sense(self, quantity: str, occasion: Occasion, deadline: Deadline) -> Sample:
        sample = self._sources[quantity].sense(occasion, deadline)
        if not occasion.watch:  # its source may have been found only now
            self.graph().await_clock(deadline)
        return replace(sample, standing=min(sample.standing, self.graph().clock.standing()))

    def write(self, setting: Setting, deadline: Deadline) -> bytes:
        from cognizer_ros.drivers.ros.commands import UnstoppableError

        try:
            return self._outlet(setting.control).write(setting, deadline)
        except UnstoppableError:
            if any(
                setting == Setting(c.name, c.safe)
                for c in self._description.controls
                if c.safe is not None
            ):
                return b"nothing is ever sent for this control, so there is nothing to take back"
            raise

    def progress(self, control: str) -> Progress:
        return self._outlet(control).progress()

    def close(self) -> None:
        for source in self._sources.values():
            source.forget()

    def _outlet(self, control: str) -> "Outlet":
        if not self._outlets:  # all at once, since those of one topic make one message
            from cognizer_ros.drivers.ros.outlets import make_outlet

            self._outlets = {
                each.name: make_outlet(each, self._act[each.name], self.graph(), self._description)
                for each in self._description.controls
            }
        return self._outlets[control]
