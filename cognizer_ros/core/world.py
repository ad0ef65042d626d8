"""What one run has found and done. The run writes it; the rules only read it."""

from collections.abc import Iterable, Mapping, Sequence

from cognizer_ros.core.evidence import ANY_MOMENT, Moment, Reading, Refusal, Subject
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings, State, joined
from cognizer_ros.core.unit import Unit


class World:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._answers: dict[Subject, dict[str, Reading | Refusal]] = {}
        self._latest_epoch = 0
        self._epoch_of_all = 0
        self._epoch_of: dict[str, int] = {}
        self.remedies: list[Settings] = []
        self.overrides: Settings = ()
        self.handled_at = 0
        """The revision that a person's latest remedy brought."""

    @property
    def revision(self) -> int:
        """Changes with each remedy."""
        return len(self.remedies)

    @property
    def has_changed(self) -> bool:
        """Whether any epoch has ended."""
        return bool(self._latest_epoch)

    def subject(self, quantity: str, state: State, moment: Moment = ANY_MOMENT) -> Subject:
        """What a reading taken now would be of."""
        epoch = max(self._epoch_of_all, self._epoch_of.get(quantity, 0))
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

    def apply(self, unit: Unit, given: Settings = ()) -> None:
        """Its remedy. A person's hands may have changed anything."""
        self.remedies.append(unit.whole_remedy)
        self.overrides = joined(self.overrides, unit.remedy, given)
        self.advance(setting.control for setting in unit.remedy)
        if unit.ask:
            self._epoch_of_all, self.handled_at = self._latest_epoch, self.revision
