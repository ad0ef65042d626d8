"""Putting something to a language model. What comes back is never evidence."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cognizer_ros.core.report import Consulted


@dataclass(frozen=True)
class Prompt:
    purpose: str
    instructions: str
    """Ours alone. No text of a device, a store or a person goes here."""
    data: str
    schema: Mapping[str, Any]
    most_tokens: int = 1000


@dataclass(frozen=True)
class Completion:
    text: str = ""
    tokens: int = 0
    problem: str = ""
    """Why there is no text."""
    is_cut_off: bool = False

    def on_record(self, prompt: Prompt, seconds: float, problem: str) -> Consulted:
        return Consulted(prompt.purpose, prompt.data, self.text, self.tokens, seconds, problem)


@dataclass(frozen=True)
class Consultation:
    """What a proposer gives in place of a backbone. It is asked again once it has heard."""

    prompt: Prompt
    share: float
    """Of the budget that is left, the most that the reply may take."""
    hear: Callable[[Completion], str]
    """Says what was wrong with it, if anything."""
