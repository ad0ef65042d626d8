"""A goal, with the propositions around it split three ways."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from cognizer_ros.core.consultation import Consultation
from cognizer_ros.core.evidence import Reading
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.outcome import Outcome
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.unit import Backbone, Unit


@dataclass(frozen=True)
class Anchor:
    goal: str
    open: tuple[Unit, ...]
    """To be settled by checking: the written claims, or the K of the question."""
    established: Mapping[str, Reading] = field(default_factory=dict)
    unobserved: tuple[str, ...] = ()
    open_facts: tuple[str, ...] = ()
    """Facts that were unobserved and could not be fetched."""
    question: Obligation | None = None
    """The claim that this node is about, narrowed to the points in question. None at the root."""
    objection: Outcome | None = None
    """The failure to be explained. None when the question could not be measured."""
    unknown: bool = False
    """Nothing could measure the question at any price."""
    seen: Callable[[str], Reading | None] = lambda quantity: None
    """What is on record of a quantity in the question's state, whoever asked for it."""
    want_permit: Callable[[Settings], None] = lambda settings: None
    """Notes settings that an experiment here would need, and the task does not permit."""
    tried: tuple[str, ...] = ()
    """Backbones that were discarded here."""


class Proposer(Protocol):
    """A source of backbones. It is asked at every node, and shown no device."""

    def needs(self, anchor: Anchor, rig: Rig) -> tuple[str, ...]:
        """Quantities that it must know to choose a backbone for this anchor."""

    def propose(self, anchor: Anchor, rig: Rig) -> Backbone | Consultation | None:
        """A backbone that is not in `anchor.tried`, if it has one."""
