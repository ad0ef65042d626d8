"""Gets backbones from the proposers, and waits for a language model where one is consulted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cognizer_ros.core.anchor import Proposer
from cognizer_ros.core.consultation import Completion, Consultation
from cognizer_ros.core.needs import Propose
from cognizer_ros.core.report import Consulted
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Policy
from cognizer_ros.core.unit import Backbone
from cognizer_ros.proposers.written import Written
from cognizer_ros.runtime.protocol import Call
from cognizer_ros.runtime.requests import Consult


class Proposals:
    def __init__(
        self,
        proposers: Sequence[Proposer],
        rig: Rig,
        policy: Policy,
        note: Callable[[Consulted], None],
    ) -> None:
        self.proposers = proposers
        self._rig, self._policy, self._note = rig, policy, note
        self._under_way: dict[Call, tuple[Propose, Consultation]] = {}

    @property
    def is_consulting(self) -> bool:
        return bool(self._under_way)

    def offer(self, need: Propose, now: float, remaining_s: float) -> Backbone | Call | None:
        """With no time left, only what is written. After a call, `hear` gives the need back."""
        anchor = need.anchor
        if (written := Written().propose(anchor, self._rig)) or remaining_s <= 0:
            return written
        for proposer in self.proposers:
            if isinstance(offered := proposer.propose(anchor, self._rig), Consultation):
                allowed_s, prompt = offered.share * remaining_s, offered.prompt
                affordable = 1 + int(allowed_s / self._policy.seconds_per_token)
                prompt = replace(prompt, most_tokens=min(prompt.most_tokens, affordable))
                self._under_way[call := Call("", Consult(prompt, allowed_s), now)] = need, offered
                return call
            if offered and offered.name not in anchor.tried:
                return offered
        return None

    def hear(self, call: Call, completion: Completion, now: float) -> Propose | None:
        if (entry := self._under_way.pop(call, None)) is None:
            return None
        need, consultation = entry
        problem = consultation.hear(completion)
        self._note(completion.on_record(consultation.prompt, now - call.sent_at, problem))
        return need

    def abandon(self, now: float) -> list[Propose]:
        cut_short = Completion(problem="the run ended first")
        return [*filter(None, [self.hear(call, cut_short, now) for call in [*self._under_way]])]
