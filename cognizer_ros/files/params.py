"""The `params` of a task: named values that its checks, settings and times may use."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cognizer_ros.core.checks.binding import ANY_TEXT
from cognizer_ros.core.checks.substitution import substitute
from cognizer_ros.core.checks.syntax import FUNCTIONS, KEYWORDS
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings
from cognizer_ros.core.si import NUMBER, normalise, parse_amount
from cognizer_ros.files.document import Document

_AMOUNT = re.compile(rf"[-+]?{NUMBER}\s*(?P<unit>.*)")


@dataclass(frozen=True)
class Params:
    texts: Mapping[str, str] = field(default_factory=dict)
    text_quantities: frozenset[str] = frozenset()

    @property
    def settings(self) -> Settings:
        return tuple(Setting(name, text) for name, text in self.texts.items())

    def value(self, text: str) -> str:
        """Of a setting or a time, which is a param or has none in it."""
        return self.texts.get(text, text)

    def within(self, check: str) -> str:
        """The check with their values written in, so that the report shows what was compared."""

        def written(name: str, before: str, after: str) -> str | None:
            if (text := self.texts.get(name)) is None:
                return None
            # A serial number is text, though it may be all digits.
            sides = (
                re.search(r"(\w+)\s*[=!]=\s*$", before[-200:]),
                re.match(r"\s*[=!]=\s*(\w+)", after),
            )
            if not _is_amount(text) or any(s and s[1] in self.text_quantities for s in sides):
                return f'"{text}"'
            return text

        return substitute(check, written) if self.texts else check


def read_params(
    document: Document, defaults: Mapping[str, str | None], settings: Sequence[str], rig: Rig | None
) -> Params:
    chosen: dict[str, str] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not text:
            raise InputError(f"cannot set '{setting}'. Write it like 'limit=12 V'.")
        if name not in defaults:
            hint = suggest(name, defaults) if defaults else "It has no 'params'."
            raise InputError(f"{document.name} has no param '{name}'. {hint}")
        if chosen.setdefault(name, text) != text:
            raise InputError(f"'{name}' is set twice. Keep one.")
    texts = {}
    for name, default in defaults.items():
        with document.at(("params", name), f"param '{name}'"):
            require_free(name, rig)
            texts[name] = _text(default, chosen.get(name))
    channels = rig.channels.items() if rig and texts else ()
    return Params(texts, frozenset(name for name, (c, *_) in channels if ANY_TEXT in c.choices))


def require_free(name: str, rig: Rig | None) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise InputError("use letters, digits and '_', starting with a letter.")
    taken = {*KEYWORDS, *FUNCTIONS}
    if rig:
        taken |= {*rig.quantities, *rig.controls}
        taken |= {word for group in rig.channels.values() for word in group[0].choices}
        taken |= {word for control in rig.controls.values() for word in control.choices}
    if name in taken:
        raise InputError("that name means something else in a check. Rename it.")


def _text(default: str | None, chosen: str | None) -> str:
    if (text := default if chosen is None else chosen) is None:
        raise InputError("has no value. Give it one, here or with --set.")
    if not text.isprintable() or {*'"“”'} & {*normalise(text)}:
        raise InputError(f"{text!r} holds a quote or a control character. Use plain text.")
    if default and (amount := _is_amount(default)):
        parse_amount(text, amount["unit"])
    return text


def _is_amount(text: str) -> re.Match[str] | None:
    if amount := _AMOUNT.fullmatch(normalise(text)):
        try:
            parse_amount(text, amount["unit"])
        except InputError:
            return None
    return amount
