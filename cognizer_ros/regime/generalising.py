"""From a descent that ended in a confirmed cause to a pattern, in roles instead of names."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cognizer_ros.core.checks.check import Check
from cognizer_ros.core.checks.substitution import substitute
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Settings
from cognizer_ros.core.solve import child_of
from cognizer_ros.core.tree import Branch, Tree
from cognizer_ros.core.unit import Unit
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import read_patterns
from cognizer_ros.proposers.library import pattern_of
from cognizer_ros.proposers.pattern import SUBJECT, Objection, Pattern, Shape
from cognizer_ros.proposers.roles import Player, role_of
from cognizer_ros.proposers.situation import Situation

Keys = dict[str, Any]
"""A pattern as its file would give it, with every scalar as text."""
LEARNED = "learned"
_LAST_RESORT = "method"
"""The field of the patterns that fit any failure, and so name a cause least well."""


class Generalised(NamedTuple):
    name: str
    keys: Keys
    explains: str
    """The claim whose failure it was made from."""


def generalise(
    tree: Tree, rig: Rig, patterns: Sequence[Pattern], task: str
) -> Iterator[Generalised]:
    """`task` is the task's digest. Two tasks that teach the same thing each get a pattern."""
    confirmed = [branch for branch in tree.branches.values() if branch.confirmed]
    for cause in confirmed:
        path = _descent(cause, tree, is_alone=len(confirmed) == 1)
        used = [p for b in path[1:] if (p := pattern_of(b.claim.key[-1][1], patterns))]
        if len(path) == 2 and used:
            continue  # the library has it
        try:
            keys = _keys(path[0], cause.claim.unit, rig)
            keys["presumes"] = _presumed(used, patterns)
            digest = hashlib.sha256(json.dumps([task, keys]).encode()).hexdigest()[:6]
            parsed(name := f"{LEARNED} {digest}: {cause.claim.unit.name}", keys)
        except InputError:
            continue  # it cannot be said as a pattern
        yield Generalised(name, keys, path[0].claim.unit.name)


def parsed(name: str, keys: Keys) -> Pattern:
    return _parsed(json.dumps({"patterns": {name: keys}}, ensure_ascii=False))


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Pattern:
    return read_patterns(Document("a learned pattern", text))[0]


def fits(keys: Keys, rig: Rig) -> bool:
    """Whether `rig` has each role that it names."""
    needed = {keys["when"]["role"], *(use["role"] for use in keys["uses"].values())}
    return needed <= _roles(rig)


@lru_cache(maxsize=2)
def _roles(rig: Rig) -> set[str]:
    players: list[Player] = [*rig.quantities.values(), *rig.controls.values()]
    return {*map(role_of, players)}


def with_learned(patterns: Sequence[Pattern], learned: Sequence[Pattern]) -> Sequence[Pattern]:
    """Behind those that somebody wrote for the field. Only its record moves one further up."""
    place = next((n for n, p in enumerate(patterns) if p.field == _LAST_RESORT), len(patterns))
    return (*patterns[:place], *learned, *patterns[place:])


def _descent(cause: Branch, tree: Tree, *, is_alone: bool) -> list[Branch]:
    """Down to `cause`, from the highest claim that its remedy is known to have mended."""
    path = [cause]
    for claim in cause.claim.ancestors():
        above, unit = tree.branches[claim.key], path[0].claim.unit
        is_plain = not (unit.given or unit.sweep or unit.do or unit.timing)
        if len(path) > 1 and not (is_alone and is_plain and above.outcome.passed):
            break
        path.insert(0, above)
    return path


def _presumed(used: Sequence[Pattern], patterns: Sequence[Pattern]) -> list[str]:
    """A short cut is right only where each step that it skips would have been."""
    names = [pattern.name for pattern in patterns if pattern.field != LEARNED]
    above = {name: names[:place] for place, name in enumerate(names)}
    presumed = (above[p.name] if p.presumes is None else p.presumes for p in used)
    return sorted({name for each in presumed for name in each})


def _keys(symptom: Branch, cause: Unit, rig: Rig) -> Keys:
    objection = symptom.failure or symptom.first
    if not (objection and objection.failed) or cause.do or cause.gate:
        raise InputError("no plain cause of a failure")
    situation = Situation(child_of(symptom.claim, objection), rig)
    if not situation.leads:
        raise InputError("nothing to tell such a claim by")
    lead, names = situation.leads[0], situation.names()
    uses: dict[str, Keys] = {}

    def used(name: str) -> str | None:
        player: Player | None = rig.quantities.get(name) or rig.controls.get(name)
        if player is None or name == names.get(SUBJECT):
            return None if player is None else SUBJECT
        uses[name] = {"role": role_of(player)}
        uses[name] |= {"words": "true"} if player.choices else {"unit": player.unit}
        uses[name] |= {"control": "true"} if name in rig.controls else {}
        return name

    def said(check: Check) -> str:
        return substitute(check.spelled_out or check.text, lambda name, *_: used(name))

    def settings(group: Settings) -> Keys:
        return {used(setting.control) or "": setting.shown for setting in group}

    timing = cause.timing
    times = {"hold": timing.hold_s, "for": timing.for_s, "eventually": timing.eventually_s}
    unit = {
        "check": said(cause.check),
        "valid_if": cause.valid_if and said(cause.valid_if),
        "means": cause.meaning or (cause.ask and f"it was mended by hand: {cause.ask}"),
        "given": settings(cause.given),
        "sweep": {used(axis[0].control): [s.shown for s in axis] for axis in cause.sweep},
        "remedy": None if cause.ask else settings(cause.remedy),
        **{key: f"{seconds} s" for key, seconds in times.items() if seconds},
    }
    # Its numbers are those of one design, so it speaks only where that design's do.
    alike = [f"limit within 10 % of {names['limit']}"] if "limit" in names else []
    mended = {setting.control for setting in cause.remedy}
    for setting in (s for s in situation.settings if s.control in mended):
        shown = json.dumps(setting.shown) if isinstance(setting.value, str) else setting.shown
        alike.append(f"{used(setting.control)} == {shown}")
    when = {
        "shape": (Shape.ACTION if symptom.claim.unit.do else Shape.ANY).value,
        "objection": min(situation.objections, key=lambda o: o is Objection.FAILED).value,
        "role": role_of(lead),
        "unit": not lead.choices and lead.unit,
        "if": " and ".join(alike),
    }
    units = {cause.name: _filled(unit)}
    return {"field": LEARNED, "when": _filled(when), "uses": uses, "units": units}


def _filled(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if value}
