"""What a finished run leaves for later ones to learn from."""

from dataclasses import dataclass

from cognizer_ros.core.tree import Tree
from cognizer_ros.planning.experience import ClaimLesson, PriceLesson
from cognizer_ros.runtime.facts import Fact


@dataclass(frozen=True)
class Findings:
    prices: PriceLesson
    claims: ClaimLesson
    tree: Tree
    facts: list[Fact]
