"""What one run has found and done. The run writes it; the rules only read it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cognizer_ros.core.evidence import ANY_MOMENT, Moment, Reading, Refusal, Subject
from cognizer_ros.core.obligation import Key
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, State, joined

TASK: Key = ()
"""Stands for the task where a key says whose `given` a setting comes from."""


class Remedy(NamedTuple):
    ask: str
    settings: tuple[tuple[Key, Settings], ...]
    """Grouped by the claim, or the task, whose `given` they replace."""


class Stay(NamedTuple):
    """Where the bench is, in a run that keeps the written order."""

    visit: int | None
    """Its number in the procedure. Diagnosis has none."""
    state: State
    began_s: float


class World:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._answers: dict[Subject, dict[str, Reading | Refusal]] = {}
        self._latest_epoch = 0
        self._epoch_of_all = 0
        self._epoch_of: dict[str, int] = {}
        self._epoch_of_visit = 0
        self.stay: Stay | None = None
        self.remedies: list[Remedy] = []
        self.overrides: Settings = ()
        """What remedies have put in place of the task's `given`."""
        self.claim_overrides: Mapping[Key, Settings] = {}
        """The same for the `given` of single claims."""
        self.handled_at = 0
        """The revision that a person's latest remedy brought."""
        self.read_back_s: dict[tuple[str, State], float] = {}
        """By control and state, when the latest read-back that agreed was asked for."""

    @property
    def revision(self) -> int:
        """Changes with each remedy."""
        return len(self.remedies)

    @property
    def has_changed(self) -> bool:
        """Whether anything has been done that outdates readings."""
        return bool(self._epoch_of_all or self._epoch_of)

    def changed_in(self, quantity: str) -> int:
        """Return the epoch that began with the latest action or remedy that affects `quantity`."""
        return max(self._epoch_of_all, self._epoch_of.get(quantity, 0))

    def subject(self, quantity: str, state: State, moment: Moment = ANY_MOMENT) -> Subject:
        """What a reading taken now would be of."""
        epoch = max(self._epoch_of_visit, self._epoch_of_all, self._epoch_of.get(quantity, 0))
        return Subject(quantity, state, epoch, moment)

    def is_current(self, subject: Subject) -> bool:
        """Once its epoch is over, nothing more can be read of it."""
        return subject == self.subject(subject.quantity, subject.state, subject.moment)

    def answers(self, subject: Subject) -> Mapping[str, Reading | Refusal]:
        """By channel name."""
        return self._answers.get(subject, {})

    def readings(self, subject: Subject) -> list[Reading]:
        return [answer for answer in self.answers(subject).values() if isinstance(answer, Reading)]

    def add(self, answer: Reading | Refusal) -> None:
        answers = self._answers.setdefault(answer.subject, {})
        if answers.setdefault(answer.channel.name, answer) is not answer:
            raise ValueError(f"{answer.channel.name} was read twice in one state and epoch")

    def enter(self, stay: Stay, *, anew: bool) -> None:
        """Each visit has an epoch of its own, so that no reading serves another visit."""
        if self._answers and (anew or not self.stay or self.stay.state != stay.state):
            self._epoch_of_visit = self._latest_epoch = self._latest_epoch + 1
        self.stay = stay

    def advance(self, controls: Iterable[str]) -> None:
        """Outdate whatever acting on `controls` may have changed."""
        self._latest_epoch += 1
        for control in controls:
            if affected := self._rig.controls[control].affects:
                self._epoch_of.update(dict.fromkeys(affected, self._latest_epoch))
            else:
                self._epoch_of_all = self._latest_epoch

    def inherit(self, readings: Sequence[Reading]) -> None:
        """Those of an interrupted run. None of them speaks of the world as it is now."""
        passed_over = {other for reading in readings for other in reading.passed_over}
        for reading in readings:
            if reading not in passed_over:
                self.add(reading)
            self._latest_epoch = max(self._latest_epoch, reading.subject.epoch + 1)
        self._epoch_of_all = self._latest_epoch

    def apply(self, remedy: Remedy, given: Settings = ()) -> None:
        """Put a remedy in force. A person's hands may have changed anything."""
        self.remedies.append(remedy)
        self.overrides, self.claim_overrides = self.overrides_with(remedy, given)
        self.advance(setting.control for _, settings in remedy.settings for setting in settings)
        self.stay = None
        if remedy.ask:
            self._epoch_of_all, self.handled_at = self._latest_epoch, self.revision

    def overrides_with(
        self, remedy: Remedy, given: Settings
    ) -> tuple[Settings, Mapping[Key, Settings]]:
        """Return what `overrides` and `claim_overrides` would be under one more remedy."""
        by_key = {TASK: self.overrides, **self.claim_overrides}
        for key, settings in remedy.settings:
            by_key[key] = joined(by_key.get(key, ()), settings, given)
        return by_key.pop(TASK), by_key
