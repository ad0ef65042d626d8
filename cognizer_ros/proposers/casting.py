"""From a pattern's templates to units in the names of one rig."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Context

from cognizer_ros.core.action_limits import bounded, followable
from cognizer_ros.core.checks.binding import is_condition
from cognizer_ros.core.checks.check import Check, Operands
from cognizer_ros.core.checks.substitution import substitute
from cognizer_ros.core.checks.syntax import parse
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.si import from_float, parse_unit
from cognizer_ros.core.unit import Action, Timing, Unit
from cognizer_ros.proposers.pattern import BUILT_IN, LINK, Template

_CLAIM_ON = re.compile(r"\bclaim\s*\(([^()]*)\)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SETTING_DIGITS = Context(prec=4)


class UncastError(InputError):
    """Something that a template names has no counterpart here."""


@dataclass(frozen=True)
class Cast:
    rig: Rig
    declared: Collection[str]
    names: Mapping[str, str]
    """For each of the pattern's names that has a counterpart, its text in a check."""
    operands: Operands
    claim_on: Callable[[str], str | None]
    links: Sequence[tuple[str, str]] = ()
    action: Action | None = None
    timing: Timing = Timing()  # noqa: RUF009  # it is frozen
    """Of the claim, as is `action`."""

    def for_each(self, template: Template) -> Iterator["Cast"]:
        if not template.per_link:
            yield self
        for link in self.links if template.per_link else ():
            yield replace(self, names={**self.names, **dict(zip(LINK, link, strict=True))})

    def unit(self, template: Template) -> Unit:
        """Without its assumptions. Raises `InputError` if it makes no sense on this rig."""
        check = self.check(template.check)
        if not check.measured:
            raise InputError("measures nothing. Name a quantity.")
        restates = bool(_CLAIM_ON.search(template.check))
        # A remedy would override a `given`, and the experiment would no longer be the one meant.
        axes = {control: [text] for control, text in template.given.items()} | {**template.sweep}
        sweep = (
            tuple({self.setting(control, text): None for text in texts})
            for control, texts in axes.items()
        )
        return Unit(
            name=self.label(template.name),
            check=check,
            valid_if=self.check(template.valid_if) if template.valid_if else None,
            sweep=tuple(sweep),
            do=self._action(template),
            timing=template.timing or (self.timing if restates else Timing()),
            meaning=self.label(template.meaning),
            remedy=self.settings(template.remedy),
            after=tuple(map(self.label, template.after)),
        )

    def check(self, text: str) -> Check:
        """Text outside `claim(…)` and inside it are renamed apart, so no name is renamed twice."""
        parts = [self._renamed(part) for part in _CLAIM_ON.split(text)]
        for index in range(1, len(parts), 2):
            if (restated := self.claim_on(parts[index].strip())) is None:
                raise UncastError("the claim speaks of more than its subject.")
            is_alone = len(parts) == 3 and not (parts[0] + parts[2]).strip()
            parts[index] = restated if is_alone else f"({restated})"
        return self.rig.check("".join(parts))

    def settings(self, texts: Mapping[str, str]) -> Settings:
        return tuple(self.setting(control, text) for control, text in texts.items())

    def setting(self, name: str, text: str) -> Setting:
        control = self.rig.control(self._counterpart(name) or name)
        if text == "safe" and control.safe_setting:
            return control.safe_setting
        if control.choices:
            return control.parse(text)
        if is_condition(parse(text)):
            raise InputError(f"'{text}' is a comparison. Give {name} a value.")
        amount = self.check(f"{name} == {text}").right_side(self.operands)
        if not isinstance(amount, Interval):
            raise InputError(f"'{text}' has no value. List the quantities in it under 'needs'.")
        value = (amount.low + amount.high) / 2 / parse_unit(control.unit).factor
        value = _SETTING_DIGITS.plus(value)
        if control.resolution:
            value = (value / control.resolution).to_integral_value() * control.resolution
        return control.setting(from_float(float(value)))

    def label(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._counterpart(found[1]) or found[0], text)

    def _action(self, template: Template) -> Action | None:
        if template.repeats_action:
            if not self.action:
                raise UncastError("'do: again' needs 'shape: action'. Add that under 'when'.")
            return self.action
        if not template.do:
            return None
        until = followable(self.check(template.until), self.rig) if template.until else None
        return bounded(Action(self.settings(template.do), template.do_s, until), self.rig)

    def _renamed(self, text: str) -> str:
        return substitute(text, lambda name, *_: self._counterpart(name))

    def _counterpart(self, name: str) -> str | None:
        if name not in self.names and (name in self.declared or name in BUILT_IN):
            hint = " Add 'each: link'." * (name in LINK)
            raise UncastError(f"'{name}' has no meaning here.{hint}")
        return self.names.get(name)
