"""The keys of `driver: person` in a rig file."""

from collections.abc import Callable, Mapping
from functools import partial

from pydantic import Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.settings import Value
from cognizer_ros.core.si import parse_amount_or_bare
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.person.driver import PersonDriver
from cognizer_ros.drivers.person.question import Question, choice
from cognizer_ros.files.device_schema import DeviceSection, Identifier, TextualObserve, parse_range
from cognizer_ros.files.schema import Label, PositiveSeconds


class _Observe(TextualObserve):
    ask: Label
    """The question."""
    range: tuple[str, str] | None = None
    """[low, high]. An answer outside it is asked for again."""

    def meaning(self) -> Callable[[str], Value]:
        if self.choices:
            return str if self.text else partial(choice, tuple(self.choices))
        if not (ends := self.range):
            return partial(parse_amount_or_bare, unit=self.unit)
        low, high = parse_range(ends, self.unit)

        def plausible(answer: str) -> Value:
            if not low <= (value := parse_amount_or_bare(answer, self.unit)) <= high:
                raise InputError(f"'{answer}' is not between {ends[0]} and {ends[1]}.")
            return value

        return plausible


class PersonSection(DeviceSection):
    timeout: PositiveSeconds = 60.0
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)

    def best_standing(self) -> Standing:
        return Standing.ATTESTED

    def link_timeout_s(self) -> float:
        return 1.0

    def make_driver(self, description: Description) -> Driver:
        if self.act:
            raise InputError("a person has no controls. Use 'remedy: {ask: …}' in the task.")
        questions = {}
        for name, keys in self.observe.items():
            choices = () if keys.text else tuple(keys.choices)
            with about(f"quantity '{name}'"):
                questions[name] = (
                    Question(keys.ask, choices, keys.unit, self.timeout),
                    keys.meaning(),
                )
        return PersonDriver(questions)
