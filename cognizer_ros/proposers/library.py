"""Proposes backbones from patterns, node by node, given what was seen there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.checks.substitution import names_in
from cognizer_ros.core.devices import Channel
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.permission import forbidden, unpermitted
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.core.unit import Backbone, Unit
from cognizer_ros.proposers.casting import Cast
from cognizer_ros.proposers.pattern import SUBJECT, Pattern, Template, promoted
from cognizer_ros.proposers.roles import Player, Roles, has_unit, name_of, role_of
from cognizer_ros.proposers.situation import Situation


@dataclass(frozen=True)
class _Match:
    pattern: Pattern
    lead: Player | None
    players: dict[str, Player]
    by_analogy: bool

    @property
    def is_declared(self) -> bool:
        """No role in it was read from a name, and all lie in one group."""
        players = [*self.players.values(), *([self.lead] if self.lead else [])]
        lead_needs_none = not self.pattern.when.roles
        return len({player.group for player in players}) == 1 and all(
            player.role or (player is self.lead and lead_needs_none) for player in players
        )


class Library:
    """For one run. Patterns that a claim is `like` are tried first, then its `favourites`."""

    def __init__(
        self,
        patterns: Sequence[Pattern],
        task: Task,
        rig: Rig,
        favourites: Callable[[str], Sequence[str]] = lambda claim: (),
    ) -> None:
        self._favourites = favourites
        allowed = task.patterns
        self._patterns = [p for p in patterns if allowed is None or p.name in allowed]
        self._task, self._rig = task, rig

    def needs(self, anchor: Anchor, rig: Rig) -> tuple[str, ...]:
        return tuple(
            name_of(match.players[name])
            for _, match in self._matches(anchor)
            for name in match.pattern.needs
            if name in match.players
        )

    def propose(self, anchor: Anchor, rig: Rig) -> Backbone | None:
        return next(self.window(anchor), None)

    def window(self, anchor: Anchor) -> Iterator[Backbone]:
        """All that apply here, and have not been tried."""
        backbones = (self._backbone(situation, match) for situation, match in self._matches(anchor))
        return filter(None, backbones)

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self._rig, self._task.named)

    def _matches(self, anchor: Anchor) -> Iterator[tuple[Situation, _Match]]:
        if not (question := anchor.question) or (anchor.objection and is_a_cause(question)):
            return
        if question.unit.check.totals:  # a pattern speaks of one point
            return
        situation, liked = Situation(anchor, self._rig), question.unit.analogies
        ordered = promoted(self._patterns, self._favourites(question.unit.name))
        for pattern in sorted(ordered, key=lambda pattern: pattern.name not in liked):
            if pattern.name not in anchor.tried and (match := self._match(pattern, situation)):
                yield situation, match

    def _match(self, pattern: Pattern, situation: Situation) -> _Match | None:
        when, leads = pattern.when, situation.leads
        if when.shapes.isdisjoint(situation.shapes) or (
            when.objective_only and situation.question.parent
        ):
            return None
        fitting = [
            lead
            for lead in leads
            if (not when.roles or role_of(lead) in when.roles)
            and (when.unit is None or has_unit(lead, when.unit))
        ]
        in_its_field = bool(fitting) or (not when.roles and when.unit is None)
        applies = in_its_field and not when.objections.isdisjoint(situation.objections)
        has_q = situation.anchor.unknown or pattern.name in situation.unit.analogies
        if not applies and not (pattern.transfers and has_q):
            return None
        lead = next(iter(fitting or leads), None)
        players = {}
        for name, use in pattern.uses.items():
            unit = (lead.unit if lead else "") if use.unit == SUBJECT else use.unit
            if player := self._roles.find(use, unit, lead.group if lead else ""):
                players[name] = player
        return _Match(pattern, lead, players, by_analogy=not applies)

    def _backbone(self, situation: Situation, match: _Match) -> Backbone | None:
        pattern, anchor, question = match.pattern, situation.anchor, situation.question
        names = situation.names() | {
            name: name_of(player)
            for name, player in match.players.items()
            if name not in pattern.needs or name_of(player) in anchor.established
        }
        cast = Cast(
            self._rig,
            pattern.uses,
            names,
            situation.operands,
            situation.claim_on,
            situation.links(),
            situation.unit.do,
            question.timing,
        )
        name = _name(match, names)
        if name in anchor.tried or name in (backbone for _, backbone, _ in question.key):
            return None
        provided, unless = pattern.when.provided, pattern.when.unless
        if (provided and not _holds(provided, cast)) or (unless and _holds(unless, cast)):
            return None
        omitted: list[Template] = []
        if not (units := self._units(pattern.units, cast, question, situation, omitted)):
            return None
        if any(unit.do and unit.do == question.unit.do for unit in units):
            witnesses = self._witnesses(situation)
            units = tuple(replace(unit, witnesses=witnesses) for unit in units)
        if match.by_analogy:
            units = tuple(replace(unit, analogies=(pattern.name,)) for unit in units)
        if pattern.candidate:
            try:
                units = (replace(units[0], remedy=cast.settings(pattern.candidate)), *units[1:])
            except InputError:
                return None
        is_whole = match.is_declared and not match.by_analogy and not omitted
        return Backbone(name, units, pattern.entails and is_whole, bool(pattern.candidate))

    def _witnesses(self, situation: Situation) -> tuple[str, ...]:
        """Return what any pattern would read around a repeat of the claim's action."""
        names: dict[str, None] = {}
        for pattern in self._patterns:
            templates = [template for template in pattern.units if template.repeats_action]
            if templates and (match := self._match(pattern, situation)):
                used = (name for template in templates for name in names_in(template.check))
                players = (match.players[name] for name in used if name in match.players)
                names |= {p.quantity: None for p in players if isinstance(p, Channel)}
        return tuple(names)

    def _units(
        self,
        templates: Sequence[Template],
        cast: Cast,
        parent: Obligation,
        situation: Situation,
        omitted: list[Template],
    ) -> tuple[Unit, ...]:
        """Those that can be checked here. The templates of the others go into `omitted`."""
        units: dict[str, Unit] = {}
        for template in templates:
            if template.per_link and len(cast.links) != int(cast.names.get("links", -1)):
                omitted.append(template)
            for each in cast.for_each(template):
                unit = None
                with suppress(InputError):
                    unit = each.unit(template)
                if (
                    not unit
                    or not {*unit.after} <= {*units}
                    or self._is_futile(unit, parent, situation)
                ):
                    omitted.append(template)
                    continue
                claim = parent.child(unit, 0, situation.question.backbone, argued=False)
                assumes = self._units(template.assumes, each, claim, situation, [])
                units[unit.name] = replace(unit, assumes=assumes)
        return tuple(units.values())

    def _is_futile(self, unit: Unit, parent: Obligation, situation: Situation) -> bool:
        """It may not be run, or is an experiment that would change nothing."""
        arranged = {*unit.given, *(setting for axis in unit.sweep for setting in axis)}
        if unit.do and (parent.gated or not situation.anchor.objection):
            return True
        if arranged and not unit.do and (parent.gated or arranged <= {*situation.settings}):
            return True
        bounds = unit, parent, self._task, self._rig, situation.settings
        if is_forbidden := bool(forbidden(*bounds)):
            situation.anchor.want_permit(unpermitted(*bounds))
        return is_forbidden


def is_a_cause(question: Obligation) -> bool:
    """An assumption that the task's author wrote, or an experiment, is an answer as it stands."""
    unit = question.unit
    if question.is_proposed:
        return bool(unit.given or unit.sweep or unit.do)
    return question.parent is not None and not unit.analogies


def _name(match: _Match, names: dict[str, str]) -> str:
    """A pattern is tried once at a node and never beneath itself, but once for each half."""
    pattern = match.pattern
    halves = any("middle" in names_in(template.check) for template in pattern.units)
    place = f" at {names['middle']}" if halves and "middle" in names else ""
    analogy = f" (by analogy with {pattern.field})" * match.by_analogy
    return pattern.name + place + analogy


def pattern_of(backbone: str, patterns: Iterable[Pattern]) -> Pattern | None:
    """The one that a backbone was named after."""
    named = (
        p
        for p in patterns
        if backbone.startswith((f"{p.name} at ", f"{p.name} (by ")) or p.name == backbone
    )
    return max(named, key=lambda pattern: len(pattern.name), default=None)


def _holds(condition: str, cast: Cast) -> bool:
    try:
        return bool(cast.check(condition).truth(cast.operands))
    except InputError:
        return False
